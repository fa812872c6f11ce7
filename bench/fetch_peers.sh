#!/usr/bin/env bash
# Makes a Python environment that holds the peers. One that cannot be had is skipped: the benchmark
# says which are missing and goes on without them.
set -u
peers=$1
[ -e "$peers/complete" ] && exit 0
complete=true
# numba holds NumPy to the newest version that it takes.
packages=(numpy numba matplotlib torch numexpr scipy pandas xarray jax transformers)

if [ ! -x "$peers/bin/python" ]; then
    if command -v micromamba >/dev/null; then
        micromamba create -y -q -p "$peers" -c conda-forge python=3.13 pip sleef intel-cmplr-lib-rt
    else
        echo "There is no micromamba, so SLEEF is the system's, if it has one (libsleef-dev)." >&2
    fi
fi
[ -x "$peers/bin/python" ] || python3 -m venv "$peers" || exit 1
[ -e "$peers/lib/libsvml.so" ] || packages+=(intel-cmplr-lib-rt)

for package in "${packages[@]}"; do
    echo "Fetching $package" >&2
    "$peers/bin/python" -m pip install -q "$package" || { echo "$package cannot be had." >&2; complete=false; }
done
if $complete; then touch "$peers/complete"; fi
