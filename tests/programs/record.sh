# Shared by make_builds.sh and make_languages.sh.
programs=$(cd "$(dirname "$0")" && pwd)
examples=$programs/../examples
export LC_ALL=C.UTF-8 NO_COLOR=1

project() { # NAME FOLDER...: work in a fresh copy of these folders of programs
    local work=${WORK:-/home/ci}/$1
    rm -rf "$work" && mkdir -p "$work" && cd "$work" || exit
    for folder in "${@:2}"; do cp -r "$programs/$folder/." .; done
}

record() { # FORMAT/CASE COMMAND...
    mkdir -p "$examples/${1%/*}"
    "${@:2}" 2>&1 | sed -E "s|$HOME/|/home/ci/|g; s|${TOOLS:-/no/such/folder}|/opt|g" |
        sed -E 's|https?://[^/ ]*|https://host.example|g; s/\x1b\[[0-9;]*m//g' >"$examples/$1.log"
}
