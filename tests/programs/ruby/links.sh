echo "checked 41 links"
echo "docs/index.md links to a page that does not exist"
exit 3
