#!/bin/sh
# Remakes the examples of what `firstfault run` adds to a log. It needs gdb, PyStack and Debian's python3.
set -u
programs=$(cd "$(dirname "$0")" && pwd)
examples=$programs/../examples/captured
work=/home/ci/ledger
rm -rf $work && mkdir -p "$examples" /home/ci && cp -r "$programs/capture" $work && cd $work || exit
cc -g -w -pthread faults.c -o faults && cc -g -shared -fPIC store.c -o libstore.so || exit

keep() {
    name=$1
    shift
    firstfault run --log "$examples/$name.log" "$@" >/dev/null 2>&1
}

keep python-and-c -- /usr/bin/python3 call_store.py ./libstore.so
keep child -- sh -c 'echo starting; ./faults thread; exit 1'
keep deadlock --inactivity 2s -- ./faults deadlock
keep survived -- sh -c './faults null; echo the crash was expected'
keep status-only -- sh -c 'echo working; exit 3'
