# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing on Debian or Ubuntu, and sets the environment.
# System packages come through apt. Everything else goes into .tools in the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
tools=$PWD/.tools
mkdir -p "$tools/bin"
export PATH=$tools/bin:$PATH
export WARPCHECK_LLVM=${WARPCHECK_LLVM:-14,19,22}

has() { command -v "$1" > /dev/null; }

has cargo || { echo "cargo is not on PATH; install Rust 1.89 or later first" >&2 && exit 1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2> /dev/null)" = installed ]; }

is_packaged() {
    if [ -z "${apt_is_updated-}" ]; then
        as_root apt-get update -qq
        apt_is_updated=1
    fi
    [ -n "$(apt-cache madison "$1")" ]
}

# Fails, with nothing installed, if this release lacks one of the packages.
apt_install() {
    local package missing=()
    for package; do
        is_installed "$package" && continue
        is_packaged "$package" || return
        missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "installing with apt: ${missing[*]}"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null || exit
}

install_micromamba() {
    local version=2.9.0-0 platform checksum
    case $(uname -m) in
        x86_64) platform=linux-64 checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
        aarch64) platform=linux-aarch64 checksum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
        *) echo "no micromamba is pinned for $(uname -m); put one on PATH" >&2 && exit 1 ;;
    esac
    echo "installing micromamba $version into .tools"
    apt_install curl
    curl -fsSL -o "$tools/micromamba" \
        "https://github.com/mamba-org/micromamba-releases/releases/download/$version/micromamba-$platform" || exit
    sha256sum --check --quiet <<< "$checksum  $tools/micromamba" || exit
    install "$tools/micromamba" "$tools/bin/micromamba"
}

# conda_install FOLDER PACKAGE...
conda_install() {
    apt_install ca-certificates
    has micromamba || install_micromamba
    echo "installing from conda-forge into .tools: ${*:2}"
    # With --quiet it would fail without a word.
    micromamba create -y -p "$1" --override-channels -c conda-forge "${@:2}" > /dev/null
}

# pip_install PROGRAM PACKAGE...
pip_install() {
    [ -e "$tools/python/bin/$1" ] && return
    if [ ! -e "$tools/python/bin/pip" ]; then
        python3 -c 'import ensurepip' 2> /dev/null || apt_install python3 python3-venv
        python3 -m venv "$tools/python"
    fi
    echo "installing from PyPI into .tools: ${*:2}"
    "$tools/python/bin/pip" install -q --disable-pip-version-check "${@:2}"
}

install_llvm() {
    local version=$1 tool
    has "clang-$version" && has "llc-$version" && has "FileCheck-$version" && return
    apt_install "clang-$version" "llvm-$version" "llvm-$version-tools" && return
    conda_install "$tools/llvm-$version" "clang=$version" "llvmdev=$version"
    for tool in "$tools/llvm-$version"/bin/{clang,llc,opt,llvm-*} "$tools/llvm-$version"/libexec/llvm/*; do
        ln -sf "$tool" "$tools/bin/$(basename "$tool")-$version"
    done
}

# Only one libclc can be installed at a time, and no LLVM reads a newer one's, so they are only unpacked.
unpack_libclc() {
    local folder=$tools/libclc/$1
    [ -e "$folder" ] && return
    mkdir -p "$folder.new"
    if is_packaged "libclc-$1"; then
        echo "unpacking libclc-$1 into .tools"
        (cd "$folder.new" && apt-get download -qq "libclc-$1" 2> /dev/null && dpkg -x ./*.deb . && mv usr/*/clc/{nvptx64,amdgcn}-*.bc . && rm -r usr ./*.deb)
    fi
    mv "$folder.new" "$folder"
}

install_ptxas() {
    [ -e "$tools/bin/ptxas" ] || pip_install ptxas 'nvidia-cuda-nvcc-cu12==12.9.*'
    CUDA_PATH=$(echo "$tools"/python/lib/python3*/site-packages/nvidia/cuda_nvcc)
    export CUDA_PATH
    ln -sf "$CUDA_PATH/bin/ptxas" "$tools/bin/ptxas"
}

use_cuda() {
    export CUDA_PATH=$tools/cuda
    ln -sf "$CUDA_PATH"/bin/{ptxas,nvdisasm,cuobjdump} "$tools/bin"
    # nvcc finds its parts from where it is, so a link would not do.
    PATH=$PATH:$CUDA_PATH/bin
}

# The packages are only unpacked, as they bring in a GPU's whole runtime. conda-forge has no HIP headers.
install_rocm() {
    local folder=$tools/rocm
    [ -e "$folder/include" ] && return
    if ! is_packaged libamdhip64-dev || ! is_packaged rocm-device-libs; then
        echo "this release has no ROCm packages; the hip cells will be skips"
        return
    fi
    echo "unpacking libamdhip64-dev and rocm-device-libs into .tools"
    mkdir -p "$folder"
    (
        cd "$folder" && apt-get download -qq libamdhip64-dev rocm-device-libs 2> /dev/null || exit
        for package in ./*.deb; do dpkg -x "$package" .; done
        mv usr/lib usr/include . && rm -r usr ./*.deb
    )
}

# For the backends cuda, nvcc and hip, for SASS, for device code inside host files, and for MLIR.
install_toolkits() {
    apt_install g++ clang-tools-19 lld-19 || apt_install g++
    [ -e "$tools/cuda/bin/nvcc" ] || conda_install "$tools/cuda" cuda-version=12.9 cuda-nvcc-tools \
        "cuda-nvcc-dev_linux-$(uname -m | sed s/x86_//)" cuda-nvvm-tools cuda-nvvm-impl cuda-crt-tools cuda-cudart-dev \
        cuda-cccl libcurand-dev cuda-cuobjdump cuda-nvdisasm
    install_rocm
    has mlir-opt-19 || apt_install mlir-19-tools
}

install_compilers_and_devices() {
    local version
    has cc || apt_install gcc libc6-dev
    for version in ${WARPCHECK_LLVM//,/ }; do
        [[ $version == *[!0-9]* ]] || install_llvm "$version"
    done
    apt_install spirv-tools ocl-icd-libopencl1
    has llvm-spirv-14 || apt_install llvm-spirv-14 || conda_install "$tools/llvm-spirv" llvm-spirv=14
    has llvm-spirv-14 || ln -sf "$tools/llvm-spirv/bin/llvm-spirv" "$tools/bin/llvm-spirv-14"
    unpack_libclc 14
    unpack_libclc 19
    export WARPCHECK_LIBCLC=$tools/libclc

    if [ -e "$tools/cuda/bin/nvcc" ]; then use_cuda; else install_ptxas; fi
    [ ! -e "$tools/rocm/include" ] || export ROCM_PATH=$tools/rocm

    [ -e "$tools/pocl/etc/OpenCL/vendors" ] || conda_install "$tools/pocl" 'pocl-cpu=7.1'
    export OCL_ICD_VENDORS=$tools/pocl/etc/OpenCL/vendors
}
