set -eu
echo "packing the release"
case $1 in
missing) pack-release --all ;;
unset) echo "$RELEASE" ;;
killed) sh -c 'kill -KILL $$' ;;
*) ./ring "$1" ;;
esac
echo "packed"
