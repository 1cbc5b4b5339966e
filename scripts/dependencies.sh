# Sourced by the other scripts: installs what is missing, and only that.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${TILESCOPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tilescope}

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# need_packages PACKAGE...
need_packages() {
    command -v dpkg-query >/dev/null || return 0 # Elsewhere, meson names what is missing.
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# from_conda_forge FOLDER SPEC...: makes an environment in $tools/FOLDER.
from_conda_forge() {
    local prefix=$tools/$1 installer
    shift
    [[ -e $prefix/.complete ]] && return 0
    installer=$(command -v micromamba || command -v conda) ||
        fail "$1 is needed from conda-forge. Install micromamba or conda, and run this again."
    echo "Installing $* from conda-forge into $prefix"
    rm -rf "$prefix"
    "$installer" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" ||
        fail "conda-forge could not supply $*"
    touch "$prefix/.complete"
}

has_python() { "$1" -nx -batch -ex 'python pass' >/dev/null 2>&1; }

# Sets CUDA_GDB. The build is pinned because not all of conda-forge's have Python.
need_cuda_gdb() {
    CUDA_GDB=${CUDA_GDB:-$(command -v cuda-gdb || true)}
    if [[ -z $CUDA_GDB ]] || ! has_python "$CUDA_GDB"; then
        from_conda_forge cuda-gdb-13.1 'cuda-gdb=13.1.115=py311*' cuda-nvdisasm cuda-cuobjdump
        CUDA_GDB=$tools/cuda-gdb-13.1/bin/cuda-gdb
        PATH=$PATH:$tools/cuda-gdb-13.1/bin
    fi
    export CUDA_GDB
}

# Sets a variable for each further debugger that the tests use. 13.2 is stripped of its symbols.
need_other_debuggers() {
    from_conda_forge cuda-gdb-12.9 'cuda-gdb=12.9.79=py311*'
    from_conda_forge cuda-gdb-13.2 'cuda-gdb=13.2.20=py312*'
    from_conda_forge cuda-gdb-13.2-no-python 'cuda-gdb=13.2.20=hba53cbc_2'
    from_conda_forge gdb-18 gdb=18.1
    from_conda_forge lldb-21 lldb=21.1.8
    export CUDA_GDB_12_9=$tools/cuda-gdb-12.9/bin/cuda-gdb \
        CUDA_GDB_13_2=$tools/cuda-gdb-13.2/bin/cuda-gdb-stripped \
        CUDA_GDB_WITHOUT_PYTHON=$tools/cuda-gdb-13.2-no-python/bin/cuda-gdb \
        NEWEST_GDB=$tools/gdb-18/bin/gdb NEWEST_LLDB=$tools/lldb-21/bin/lldb
    [[ -e $CUDA_GDB_13_2 ]] || strip "${CUDA_GDB_13_2%-stripped}" -o "$CUDA_GDB_13_2"
}

# Sets RUFF.
need_ruff() {
    RUFF=$(command -v ruff) && return 0
    from_conda_forge ruff ruff
    RUFF=$tools/ruff/bin/ruff
}

# Sets CUDA_INCLUDE, the folder of CUDA's headers. The tests compile them with the host's compiler.
need_cuda_headers() {
    CUDA_INCLUDE=${CUDA_INCLUDE:-/usr/local/cuda/include}
    if [[ ! -e $CUDA_INCLUDE/cuda_fp4.h ]]; then
        from_conda_forge cuda-headers-13.0 'cuda-cudart-dev_linux-64=13.0' 'cuda-crt-dev_linux-64=13.0'
        CUDA_INCLUDE=$tools/cuda-headers-13.0/targets/x86_64-linux/include
    fi
    export CUDA_INCLUDE
}

# nvcc_from_conda_forge VERSION: without conda's own g++, since the host's will do.
nvcc_from_conda_forge() {
    from_conda_forge "nvcc-$1" --no-deps cuda-{nvcc-tools,nvvm-tools,nvvm-impl,crt-tools}="$1" \
        cuda-{nvcc-dev,crt-dev,cccl,cudart,cudart-dev,cudart-static}_linux-64="$1"
    ln -sfn ../../nvvm "$tools/nvcc-$1/targets/x86_64-linux/nvvm"
}

# Puts an nvcc on the PATH, unless there is one.
need_nvcc() {
    command -v nvcc >/dev/null && return 0
    need_packages g++
    nvcc_from_conda_forge 13.0
    PATH=$PATH:$tools/nvcc-13.0/bin
}

# Sets NVCC_12. The emulator must also run what that release builds.
need_nvcc_12() {
    nvcc_from_conda_forge 12.9
    export NVCC_12=$tools/nvcc-12.9/bin/nvcc
}

# Sets OLD_HOST, which has glibc 2.28, the libelf of its day, and debuggers and a g++ that run on it.
need_old_host() {
    from_conda_forge old-host sysroot_linux-64=2.28 elfutils=0.176 libedit bash \
        gxx_impl_linux-64=12 'cuda-gdb=13.1.115=py311*' cuda-nvdisasm cuda-cuobjdump
    export OLD_HOST=$tools/old-host
}

# Sets up build/unit, which has the unit tests, and all of Tilescope with ASan and UBSan.
need_sanitized_folder() {
    need_packages libcmocka-dev
    [[ -e $root/build/unit/build.ninja ]] ||
        meson setup "$root/build/unit" "$root" -Dunit_tests=true -Dwerror=true -Dbuildtype=debug \
            -Db_sanitize=address,undefined -Db_lundef=false >/dev/null
}
