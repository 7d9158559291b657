#!/usr/bin/env bash
# Adds the command `python-pysr` to the environment, and compiles PySR's Julia code once, so that
# searches start in seconds and never write to Julia's cache at the same time.
set -euo pipefail

cat > "$CONDA_PREFIX/bin/python-pysr" <<'LAUNCHER'
#!/usr/bin/env bash
# Python inside Julia: conda's own Python is linked statically and can't use compiled Julia code.
prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH="$prefix/bin:$PATH"
export JULIA_DEPOT_PATH="$prefix/share/julia:$prefix/share/pysr/depot"
export JULIA_PROJECT=@pysr-0.16.8 JULIA_LOAD_PATH=@:@stdlib JULIA_PKG_OFFLINE=true
export JULIA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONNOUSERSITE=1
if [[ $(uname -s) == Linux ]]; then
    export LD_PRELOAD="$prefix/lib/libstdc++.so.6"
fi
if [[ $(uname -m) == x86_64 ]]; then
    # Code compiled on a cluster's login node must also run on its other processors.
    export JULIA_CPU_TARGET="generic;haswell,-rdrnd,clone_all"
fi
exec python-jl "$@"
LAUNCHER
chmod +x "$CONDA_PREFIX/bin/python-pysr"

python-pysr -c 'from julia import Main; Main.eval("using SymbolicRegression")'
