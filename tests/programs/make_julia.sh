#!/bin/bash
# Remakes the Julia examples with one Julia: make_julia.sh JULIA. The version ends each log's name.
# Old versions remake only the examples that exist for them.
set -u
julia=${1:-julia}
programs=$(cd "$(dirname "$0")" && pwd)
examples=$programs/../examples
work=${WORK:-/home/ci/julia}
version=$("$julia" -e 'print(VERSION.major, ".", VERSION.minor)')
prefix=$("$julia" -e 'print(dirname(Sys.BINDIR))')
mkdir -p "$work/depot/registries/Empty" && cd "$work" || exit
export JULIA_DEPOT_PATH=$work/depot: JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=
printf 'name = "Empty"\nuuid = "7d0e3a55-0c3b-4f6e-9d57-0e6f0c1a2b3c"\nrepo = ""\n[packages]\n' \
    >depot/registries/Empty/Registry.toml

record() { # FORMAT NAME ARGUMENTS...
    local log=$examples/$1/$2-$version.log
    [[ $version == 1.12 || -e $log ]] || return
    # conda-forge's Julia 1.0 complains about its CHOLMOD at every start.
    "$julia" --startup-file=no "${@:3}" 2>&1 | sed "s|$prefix|/opt/julia|g; /^┌ .*CHOLMOD/,/^└/d" >"$log"
}

package() { # NAME SOURCE TESTS
    rm -rf "$1" && mkdir -p "$1/src" "$1/test"
    cat >"$1/Project.toml" <<TOML
name = "$1"
uuid = "3f1c9a52-6b7d-4e08-a1f4-5d2c8e9b7a60"
version = "0.3.1"

[deps]
Test = "8dfed614-e22c-5e08-85e1-65c5234f0b40"
TOML
    printf 'module %s\n%s\nend\n' "$1" "$2" >"$1/src/$1.jl"
    printf 'using %s, Test\n%s\n' "$1" "$3" >"$1/test/runtests.jl"
}

for program in "$programs"/julia{,-test,-signal}/*.jl; do
    cp "$program" .
    name=$(basename "$program" .jl)
    record "$(basename "$(dirname "$program")")" "${name//_/-}" "$name.jl"
done

package Ledger 'total(rows) = sum(rows)' '@testset "total" begin @test Ledger.total([1, 2]) == 3 end'
record julia-pkg passing --project=Ledger -e 'using Pkg; Pkg.test()'
package Ledger 'const RATE = default_rate()' ''
record julia-pkg precompile --project=Ledger -e 'using Pkg; Pkg.test()'
package Ledger '__init__() = ccall((:open_books, "libledger"), Cint, ())' ''
record julia-pkg init --project=Ledger -e 'using Ledger'
package Ledger '' ''
mkdir Ledger/deps && echo 'run(`ledger-config --libs`)' >Ledger/deps/build.jl
record julia-pkg build --project=Ledger -e 'using Pkg; Pkg.build()'
package Ledger '' ''
sed -i '/^Test =/i Coins = "9b2e4d17-83a5-4c6f-b0d9-1e7f3a5c8d24"' Ledger/Project.toml
record julia-pkg resolver --project=Ledger -e 'using Pkg; Pkg.resolve()'
