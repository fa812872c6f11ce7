#!/usr/bin/env bash
# Builds an sdist, lets pip make a wheel of that, and uses the wheel outside the checkout with NumPy alone.
# Arguments after the first, a Python that has `build`, go to pip.
set -euo pipefail
python=$1
shift
unset PYTHONPATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$python" -m build --sdist --outdir "$scratch" "$(dirname "$0")/.." >/dev/null
cd "$scratch"
"$python" -m pip wheel -q --no-deps "$@" lanewise-*.tar.gz
"$python" -m venv --without-pip clean
"$python" -m pip --python clean/bin/python install -q lanewise-*.whl
clean/bin/python -m lanewise
clean/bin/python -c '
import importlib.metadata, lanewise
assert lanewise.fuse(lambda x: lanewise.sin(x) * 2)([1.0])[0] == 1.682941969615793
assert importlib.metadata.version("lanewise") == lanewise.__version__
files = {str(path) for path in importlib.metadata.files("lanewise")}
assert {"lanewise/py.typed", "lanewise/__init__.pyi"} <= files and all(f.startswith("lanewise") for f in files)'
# threadpoolctl knows the extension by the second of these.
nm -D --defined-only clean/lib/*/site-packages/lanewise/_core*.so | awk '{print $3}' | LC_ALL=C sort |
    diff - <(printf '%s\n' PyInit__core lanewise_version)
