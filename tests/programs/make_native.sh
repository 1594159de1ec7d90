#!/bin/bash
# Remakes the examples of native tools. TORCH is the folder of the Python package, for the c10 example.
source "$(dirname "$0")/record.sh"
ulimit -c 0
export ASAN_SYMBOLIZER_PATH=/usr/bin/llvm-symbolizer-16
fixed() { setarch -R "$@"; } # old sanitizers cannot cope with wide address randomisation
debug() { gdb -q -batch -ex 'set debuginfod enabled off' "$@"; }

project ring asan tsan ubsan glibc shell
gcc -g -w -fsanitize=address ring.c -o ring
record asan/gcc-heap-overflow fixed ./ring overflow
record asan/gcc-null fixed ./ring null
record asan/passing fixed ./ring
record asan/no-symbols fixed env ASAN_OPTIONS=symbolize=0 ./ring twice
record asan/not-first fixed env LD_PRELOAD=libm.so.6 ./ring
record lsan/gcc-leak fixed ./ring leak
record lsan/under-debugger debug -ex run ./ring
clang-16 -g -fsanitize=address ring.c -o ring
record asan/clang-use-after-free fixed ./ring freed
record asan/clang-stack-overflow fixed ./ring stack
clang-16 -g -fsanitize=memory -fsanitize-memory-track-origins ring.c -o ring
record msan/origins fixed ./ring unset
gcc -g -fsanitize=thread tally.c -o tally && record tsan/gcc-race fixed ./tally race
clang-16 -g -fsanitize=thread tally.c -o tally && record tsan/clang-lock-order fixed ./tally order
g++ -g -fsanitize=undefined meter.cpp -o meter
record ubsan/gcc-carries-on ./meter overflow
record ubsan/gcc-misaligned env UBSAN_OPTIONS=print_stacktrace=1 ./meter misaligned
clang++-16 -std=c++17 -g -fsanitize=undefined meter.cpp -o meter
record ubsan/clang-function-type env UBSAN_OPTIONS=print_stacktrace=1 ./meter callback
record ubsan/clang-no-symbols env UBSAN_OPTIONS=print_stacktrace=1:symbolize=0 ./meter callback

gcc -g -w -rdynamic -fstack-protector-all ring.c -o ring
gcc -g tally.c -o tally
g++ -g meter.cpp -o meter
record ucx/symbols env LD_PRELOAD=libucs.so.0 ./ring null
sed -i -E 's/^\[[^:]+:/[ci:/' "$examples/ucx/symbols.log"
record gdb/null debug -ex run -ex bt --args ./ring null
record gdb/full debug -ex run -ex 'bt full' --args ./ring assert
record gdb/wrapped gdb -q -ex 'set debuginfod enabled off' -ex 'set confirm off' -ex 'set width 60' \
    -ex run -ex bt -ex quit --args ./meter throw
record gdb/all-threads debug -ex run -ex 'thread apply all bt' --args ./tally crash
record gdb/passing debug -ex run -ex bt ./ring
debug -ex run -ex 'generate-core-file core' --args ./tally crash >/dev/null 2>&1
record gdb/core debug -ex bt -ex 'thread apply all bt' ./tally core
sed -n '/^#0/,$p' "$examples/gdb/wrapped.log" >"$examples/gdb/pasted.log"
record lldb/null lldb-16 -b -o run -k bt -k quit -- ./ring null
record lldb/all-threads lldb-16 -b -o run -k 'bt all' -k quit -- ./tally crash
for bug in freed null leak; do record valgrind/$bug valgrind --leak-check=full ./ring $bug; done
record valgrind/unset valgrind -q --track-origins=yes --time-stamp=yes ./ring unset
record valgrind/passing valgrind --leak-check=full ./ring
record valgrind/helgrind-race valgrind --tool=helgrind ./tally race
record valgrind/helgrind-order valgrind --tool=helgrind ./tally order
record valgrind/drd-race valgrind --tool=drd ./tally race

record glibc/double-free bash deploy.sh twice
record glibc/stack-protector bash deploy.sh stack
record assert/glibc bash deploy.sh assert
record shell/bash-crash bash deploy.sh null
record shell/dash-killed dash deploy.sh killed
record shell/bash-unset bash deploy.sh unset
for shell in bash dash zsh; do record shell/$shell-missing $shell deploy.sh missing; done
record libstdc++/uncaught ./meter throw
clang++-16 -std=c++17 -stdlib=libc++ meter.cpp -o meter && record libstdc++/libc++abi ./meter throw
musl-gcc -w ring.c -o ring && record assert/musl ./ring assert
gcc -w -rdynamic ring.c handler.c -o ring && record glibc/own-handler ./ring null

echo 'int ring_version(void) { return 2; }' | gcc -xc -shared - -o libring.so
echo 'int ring_version(void); int main(void) { return ring_version(); }' | gcc -xc - -L. -lring -o version
record loader/missing-library ./version
gcc -xc -shared /dev/null -o libring.so && record loader/missing-symbol env LD_LIBRARY_PATH=. ./version

project shard glog
g++ -g shard.cpp -o shard -lglog -labsl_failure_signal_handler -labsl_symbolize
for bug in check fatal crash abseil passing; do record glog/$bug ./shard $bug; done

project price gtest
cmake -B build -DCMAKE_BUILD_TYPE=Debug >/dev/null && cmake --build build >/dev/null
record gtest/failures build/price_test --gtest_filter='Price.*:Rounding.*:Parsing.*'
record gtest/passing build/price_test --gtest_filter='Price.*'
record gtest/crash bash -c 'build/price_test --gtest_filter=Crash.*; exit'
record ctest/quiet ctest --test-dir build
record ctest/output-on-failure ctest --test-dir build --output-on-failure
record ctest/verbose ctest --test-dir build -V -R 'Price|Rounding'
record ctest/passing ctest --test-dir build -R Price

project tide gfortran
gfortran -g -fcheck=bounds tide.f90 -o tide
for bug in bounds file null stop; do record gfortran/$bug ./tide $bug; done

project codec jvm llvm c10
gcc -shared -fPIC codec.c -o libcodec.so && javac Codec.java
record jvm/console java -Djava.library.path=. -XX:ErrorFile=hs_err.log -XX:-CreateCoredumpOnCrash Codec
record jvm/error-file sed -n '/^Host:/d; /^Command Line:/d; 1,/^siginfo/p' hs_err.log
sed -i '/^# Core dump/d' "$examples"/jvm/*.log
record llvm/symbols clang-16 -fno-crash-diagnostics -c crash.c
record llvm/no-symbols env LLVM_DISABLE_SYMBOLIZATION=1 clang-16 -fno-crash-diagnostics -c crash.c
if [ -n "$TORCH" ]; then
    g++ -std=c++20 -rdynamic blend.cpp -o blend -I"$TORCH/include" -L"$TORCH/lib" -ltorch_cpu -lc10 -Wl,-rpath,"$TORCH/lib"
    TOOLS=${TORCH%/lib/python*} record c10/uncaught ./blend
fi

project dates catch2 doctest-cpp boost-test
g++ dates_catch.cpp -o catch && g++ dates_doctest.cpp -o doctest
g++ dates_boost.cpp -lboost_unit_test_framework -o boost
record catch2/failures ./catch
record catch2/crash ./catch '[crash]'
record catch2/passing ./catch 'Jan*,leap*'
record doctest-cpp/failures ./doctest
record doctest-cpp/passing ./doctest '-tc=Jan*,leap*'
record boost-test/failures ./boost
record boost-test/passing ./boost -t january

project header libfuzzer
clang-16 -g -fsanitize=fuzzer header.c -o header && echo P6 >input
record libfuzzer/abort ./header input
