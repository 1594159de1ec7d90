#!/bin/bash
# Remakes the examples of compilers and build tools. TOOLS is a folder to hide from the logs.
source "$(dirname "$0")/record.sh"

project player gcc ld nvcc make cmake configure meson bazel
for compiler in gcc:gcc clang:clang-16; do
    record "${compiler%:*}/template" "${compiler#*:}" -std=c++17 -c shapes.cpp
    record "${compiler%:*}/missing-header" "${compiler#*:}" -c player.c
    record "${compiler%:*}/undeclared" "${compiler#*:}" -Wall -c typo.c
done
record gcc/gfortran gfortran -c heat.f90
record gcc/unknown-option gcc -fno-such-pass -c warning.c
record nvcc/template nvcc -c scale.cu
record nvcc/architecture nvcc -arch=sm_12 -c scale.cu
gcc -g -c report.c
for linker in bfd gold lld; do record "ld/undefined-$linker" gcc -fuse-ld=$linker report.o; done
record ld/missing-library gcc report.o -lframes
record ld/duplicate gcc warning.c warning.c
record make/compile-error make typo
record make/no-rule make missing
record make/ignored-passing make ignored
record cmake/missing-config cmake -B one -DNEEDS=Frames -DSOURCE=warning.c
record cmake/missing-module cmake -B two -DNEEDS=ALSA -DSOURCE=warning.c
record cmake/passing sh -c 'cmake -B three -DSOURCE=warning.c && cmake --build three'
cmake -G Ninja -B four -DSOURCE=report.c >/dev/null && record ninja/link-error ninja -C four
autoconf && record configure/missing-library ./configure
record meson/missing-dependency meson setup five
touch WORKSPACE
bazel=(bazel --batch build --color=no --nosandbox_debug --noverbose_failures)
record bazel/compile-error "${bazel[@]}" //:typo
record bazel/missing-package "${bazel[@]}" //:tables
record bazel/passing "${bazel[@]}" //:stamp

project shelf java
record maven/passing mvn -B -o test '-Dtest=StockTest#readsZero'
record maven/missing-artifact mvn -B -o test -Djupiter=5.99
record gradle/passing gradle --offline --no-daemon --console=plain classes
record gradle/missing-artifact gradle --offline --no-daemon --console=plain classes -Pmissing
cp Shelf.java src/main/java/shop
record maven/compile-error mvn -B -o compile
record gradle/compile-error gradle --offline --no-daemon --console=plain classes

project basket npm
record npm/missing-script npm run deploy
record npm/missing-version npm install is-number@99
# The registry is a port that this program holds and does not listen on.
record npm/refused python3 -c 'import socket, subprocess
held = socket.socket()
held.bind(("127.0.0.1", 0))
registry = f"http://127.0.0.1:{held.getsockname()[1]}"
subprocess.run(["npm", "install", "--registry", registry, "--fetch-retries", "0", "is-number"])'
record yarn/script yarn --offline build
record apt/unknown-package apt-get install --simulate libframes-dev
record apt/unmet apt-get install --simulate libcurl4-openssl-dev libcurl4-gnutls-dev
record conda/missing-version conda create --dry-run -q -n old --override-channels -c conda-forge zlib=99
record conda/mamba-missing-version micromamba create --dry-run -y -n old -c conda-forge zlib=99

project till
printf 'struct Sale { strng item; };\nint size(Sale sale) { return sale.item.size(); }\n' >sale.cpp
record gcc/unknown-type-cascade g++ -c sale.cpp
printf 'int open_till(int);\nint main() { return open_till(1); }\n' >till.cpp
record ld/mold g++ -g -fuse-ld=mold till.cpp
printf 'cmake_minimum_required(VERSION 3.16)\nproject(till CXX)\n' >CMakeLists.txt
echo 'add_custom_target(tables ALL COMMAND tablegen-9 prices.td)' >>CMakeLists.txt
cmake -G Ninja -B one >/dev/null && record ninja/missing-tool ninja -C one
cmake -B two >/dev/null && record make/missing-tool-keep-going make -k -C two
echo 'add_library(till gone.cpp)' >>CMakeLists.txt
record cmake/missing-source cmake -B two

# YARN4 is the `yarn` of the package @yarnpkg/cli-dist.
project shop
export YARN_ENABLE_TELEMETRY=0 YARN_ENABLE_NETWORK=0
echo '{"name": "shop", "dependencies": {"cart": "workspace:^2.0.0"}}' >package.json
record yarn/pnpm-workspace pnpm install --offline
echo '{"name": "shop", "scripts": {"postinstall": "node build.js"}}' >package.json
echo 'JSON.parse("{");' >build.js && touch yarn.lock
record yarn/pnpm-script pnpm run postinstall
record yarn/immutable-lockfile "${YARN4:-yarn}" install --immutable
record yarn/failed-build "${YARN4:-yarn}" install --no-immutable
