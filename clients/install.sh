#!/usr/bin/env bash
# Installs llama-cpp-python, unmodified, into FOLDER/venv, against the toolkit in FOLDER/toolkit.
# It links the toolkit's library by name, so it is compiled once and then runs on any later build.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "$1"
version=0.3.38
release=llama_cpp_python-$version
[ ! -e $release.installed ] || exit 0

python3 -m venv venv
venv/bin/pip install -q gguf==0.19.0 huggingface_hub ml_dtypes safetensors scikit-build-core
[ -e $release.tar.gz ] ||
    venv/bin/pip download -q --no-deps --no-build-isolation --no-binary llama-cpp-python llama-cpp-python==$version
sha256sum --check --quiet <<<"0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f  $release.tar.gz"
tar xf $release.tar.gz

echo "Compiling llama.cpp, which takes some minutes" >&2
ASCEND_TOOLKIT_HOME=$PWD/toolkit \
    CMAKE_ARGS="-DGGML_CANN=ON -DSOC_TYPE=Ascend910B3" \
    venv/bin/pip install -q --no-build-isolation -Cbuild-dir="$PWD/llama" \
    -Ccmake.define.CMAKE_PROJECT_llama_cpp_INCLUDE="$here/only_libraries.cmake" ./$release
# Its build misspells this library when it gathers the others.
packages=$(echo venv/lib/python*/site-packages)
cp -P "$packages"/lib*/libggml-cann.so* "$packages"/llama_cpp/lib
touch $release.installed
