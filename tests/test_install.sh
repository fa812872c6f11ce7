#!/usr/bin/env bash
# Installs to a scratch prefix and uses it from outside the checkout, as each kind of client would.
set -euo pipefail
source=$1 build=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$build" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$scratch/moved"
cp -r "$source/tests/clients" "$source/examples/snake" "$scratch"
cd "$scratch"
. moved/set_env.sh
prefix=$ASCEND_HOME_PATH
includes=(-I"$prefix/include" -I"$prefix/include/aclnn" -I"$prefix/include/aclnnop")
compilers=("cc -std=c11 -x c" "c++ -std=c++11 -x c++")
strict=(-Wall -Wextra -Wpedantic -Werror)

echo "Clients, with CANN's library names and with pkg-config"
for compiler in "${compilers[@]}"; do
    $compiler "${strict[@]}" clients/client.c "${includes[@]}" -L"$prefix/lib64" -lopapi_math -lascendcl -lnnopbase -ldl
    ./a.out
    $compiler "${strict[@]}" clients/client.c $(pkg-config --cflags --libs lanewise) -ldl
    ./a.out
    $compiler "${strict[@]}" "$source/examples/sine.c" $(pkg-config --cflags --libs lanewise)
    grep -qxF 'sin(1) = 0.841470957' <<<"$(./a.out)"
done

echo "Clients and the Snake example, with find_package"
for project in clients snake; do
    cmake -S $project -B $project/build >/dev/null
    cmake --build $project/build >/dev/null
done
clients/build/from_c
clients/build/from_cpp
snake/build/snake_demo

echo "The examples get no finding in check mode, and give the same results"
cc "$source/examples/demo.c" $(pkg-config --cflags --libs lanewise) -o demo
for program in ./demo snake/build/snake_demo; do
    LANEWISE_CHECK=1 $program 2>&1 | cut -c -64 | diff <($program | cut -c -64) -
done

echo "Every header by itself"
for compiler in "${compilers[@]}"; do
    find "$prefix/include" -name '*.h' ! -path '*/level2/*' ! -name l0_ops.h -print0 |
        xargs -0 $compiler -Wall -Wextra -Werror -Wno-unused-const-variable -fsyntax-only -I"$prefix/include" -I"$prefix/include/aclnnop"
done

echo "CANN's other names for headers"
for pair in aclnn_ops_math:Sin aclnn_all:All aclnn_log_add_exp:LogAddExp level2/aclnn_log_add_exp:LogAddExp \
    aclnn_is_pos_inf:IsPosInf aclnn_is_neg_inf:IsNegInf aclnn_exp_masked_scale:MaskedScale; do
    printf '#include "aclnnop/%s.h"\nint size = sizeof &aclnn%s;\n' "${pair%:*}" "${pair#*:}" |
        cc -fsyntax-only "${includes[@]}" -x c -
done

echo "The headers, the exported symbols and the tables agree"
nm -D --defined-only "$prefix/lib64/liblanewise.so" | awk '{print $3}' | sort >exported
find "$prefix/include" -name '*.h' -printf '#include "%p"\n' | cc -E -P "${includes[@]}" -x c - |
    grep -v '^static inline' | grep -oE '\b([aA]cl|lw)[A-Za-z0-9]*\(' | tr -d '(' | sort -u >declared
diff declared exported
{
    sed -nE 's/^LW_ENTRY\((\w+),.*/aclnn\1\naclnn\1GetWorkspaceSize/p' "$source"/src/aclnn/families/*.def
    printf 'aclnn%s\n' Init Finalize CalculateMatmulWeightSize{,V2} {Get,Set}PytorchRandom
} | sort | diff - <(grep ^aclnn exported)
diff "$build/generated/operators.md" "$source/docs/operators.md" || { echo "Run make docs."; exit 1; }
