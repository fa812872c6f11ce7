# Source this file, from bash or zsh, to build and run ACLNN programs against this installation.
# Other shells cannot tell where a sourced file is: source it from its own folder.
lanewise_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE:-$0}")" && pwd)
[ -e "$lanewise_root/lib64/liblanewise.so" ] || lanewise_root=$PWD
if [ -e "$lanewise_root/lib64/liblanewise.so" ]; then
    export ASCEND_HOME_PATH="$lanewise_root"
    export ASCEND_TOOLKIT_HOME="$lanewise_root"
    export ASCEND_CUSTOM_PATH="$lanewise_root"
    export LD_LIBRARY_PATH="$lanewise_root/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    export PKG_CONFIG_PATH="$lanewise_root/lib64/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    export CMAKE_PREFIX_PATH="$lanewise_root${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"
    unset lanewise_root
else
    unset lanewise_root
    echo "set_env.sh: cannot find the installation; use bash, or source this file from its folder" >&2
    return 1
fi
