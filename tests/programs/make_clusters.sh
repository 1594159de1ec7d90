#!/bin/bash
# Remakes the examples of Open MPI, MPICH, PETSc and torchrun, on loopback. Name the parts to make.
#   openmpi   needs Open MPI 4 on the path       openmpi5  needs OMPI5, the prefix of Open MPI 5
#   mpich     needs MPICH, the prefix of MPICH   petsc     needs PETSC, a prefix with PETSc and its MPI
#   torchrun  needs TORCH, a virtual environment with PyTorch
set -u
programs=$(cd "$(dirname "$0")" && pwd)
examples=$programs/../examples
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_CC=gcc MPICH_CC=gcc
export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_pml=ob1
export GLOO_SOCKET_IFNAME=lo UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo
ulimit -c 0

keep() {
    local log=$examples/$1.log
    shift
    mkdir -p "$(dirname "$log")"
    timeout 120 "$@" 2>&1 </dev/null | tr -d '\0' |
        sed -e "s|$work|/home/ci/ring|g" -e "s|${prefix:-/opt/env}|/opt/env|g" -e "s|\b$(hostname)\b|node01|g" \
            -e '/Configure options/s/options.*/options: --prefix=\/opt\/env/' >"$log"
}

openmpi() {
    local bin=${prefix:+$prefix/bin/} suffix=${1:-}
    "${bin}mpicc" -g -O0 -rdynamic "$programs/openmpi/ring.c" -o ring
    local run=("${bin}mpirun" --oversubscribe -n 4)
    for mode in segv truncate abort exit; do
        keep "openmpi/$mode-on-rank-2$suffix" "${run[@]}" ./ring $mode 2
    done
    keep "openmpi/every-rank-divides$suffix" "${run[@]}" ./ring divide
    if [ -z "$suffix" ]; then
        keep openmpi/kill-on-rank-2 "${run[@]}" ./ring kill 2
        keep openmpi/leave-on-rank-2 "${run[@]}" ./ring leave 2
        keep openmpi/no-slots mpirun -n 512 ./ring pass
        keep openmpi/no-program "${run[@]}" ./absent
        keep openmpi/tagged "${run[@]}" --tag-output ./ring segv 1
        keep openmpi/passes "${run[@]}" ./ring pass
    fi
}

for part in "$@"; do
    case $part in
    openmpi) prefix='' openmpi ;;
    openmpi5) prefix=$OMPI5 openmpi -v5 ;;
    mpich)
        prefix=$MPICH
        "$prefix/bin/mpicc" -g -O0 "$programs/openmpi/ring.c" -o ring -Wl,-rpath,"$prefix/lib"
        for mode in segv truncate abort kill; do
            keep "mpich/$mode-on-rank-2" "$prefix/bin/mpiexec" -iface lo -n 4 ./ring $mode 2
        done
        keep mpich/no-program "$prefix/bin/mpiexec" -iface lo -n 1 ./absent
        ;;
    petsc)
        prefix=$PETSC
        cp "$programs/petsc/fill.c" .
        "$prefix/bin/mpicc" -g -O0 fill.c -o fill -lpetsc -Wl,-rpath,"$prefix/lib"
        keep petsc/out-of-range ./fill range
        keep petsc/signal ./fill segv
        ;;
    torchrun)
        prefix=$TORCH
        cp "$programs/torchrun/train.py" .
        launch=("$prefix/bin/torchrun" --master-addr 127.0.0.1 --master-port 29731 --nproc-per-node 2 train.py)
        for mode in raise segv kill hangup; do
            keep "torchrun/$mode-on-rank-1" "${launch[@]}" $mode 1
        done
        keep torchrun/passes "${launch[@]}" pass 1
        ;;
    esac
done
