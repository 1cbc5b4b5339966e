"""The tarball and the .deb of scripts/package."""

import os
import re
import subprocess
from pathlib import Path

import pexpect
import pytest
from install.ways import AWKWARD_NAME, check_emulation, check_main_job, need, run

from harness import BUILD, ROOT

GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}


@pytest.fixture(scope="module")
def packages():
    run(ROOT / "scripts/package")
    (tarball,), (deb,) = (BUILD.glob(f"packages/*.{suffix}") for suffix in ("tar.gz", "deb"))
    return tarball, deb


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run("tar", "-C", folder, "-xf", packages[0])
    (top,) = folder.iterdir()
    assert f"{top.name}.tar.gz" == packages[0].name
    return top.rename(folder / AWKWARD_NAME)


@pytest.fixture(scope="module")
def old_tools():
    return Path(need("need_packages bubblewrap; need_old_host")["OLD_HOST"])


@pytest.fixture(scope="module")
def old_nvcc():
    return Path(need("need_nvcc_12")["NVCC_12"])


@pytest.fixture
def old_host(old_tools, old_nvcc, unpacked, tmp_path):
    """Runs a command on a bare glibc 2.28, with no locales, converters or checkout."""
    trial = subprocess.run(["bwrap", "--bind", "/", "/", "true"], capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"this machine allows no mount namespace: {trial.stderr}")
    command = ["bwrap", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    command += ["--ro-bind", old_tools / "x86_64-conda-linux-gnu/sysroot/lib64", "/lib64"]
    # libelf itself needs zlib, and the last two are for nvcc and its programs.
    for library in ("libelf.so.1", "libz.so.1", "libedit.so.0", "libgcc_s.so.1", "libstdc++.so.6"):
        command += ["--symlink", old_tools / "lib" / library, f"/usr/lib64/{library}"]
    for folder in (old_tools, old_nvcc.parent.parent, unpacked):
        command += ["--ro-bind", folder, folder]
    command += ["--bind", tmp_path, tmp_path, "--symlink", old_tools / "bin/bash", "/bin/sh"]
    path = f"{old_tools}/bin:{old_tools}/x86_64-conda-linux-gnu/bin:{old_nvcc.parent}"
    command += ["--clearenv", "--setenv", "PATH", path, "--setenv", "HOME", "/tmp"]
    return [*command, "--setenv", "CXX", "x86_64-conda-linux-gnu-g++", "--setenv", "TERM", "xterm"]


def files_starting(folder, magic):
    paths = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in paths if path.read_bytes().startswith(magic)]


def needed_by(path):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", path)))


def symbols(*arguments):
    return set(re.findall(r"(?m) [A-Zi] ([^\s@]+)(?:@@\S+)?$", run("nm", *arguments)))


def test_every_elf_file_needs_only_glibc_2_28_and_libelf(unpacked):
    files = files_starting(unpacked, b"\x7fELF")
    expected = {"tilescope", "_core.abi3.so", "libtilescope-agent.so", "libtilescope-emulator.so"}
    assert expected <= {path.name for path in files}
    for path in files:
        assert needed_by(path) <= GLIBC | {"libelf.so.1"}
        listing = run("readelf", "-d", "-V", path)
        assert "RPATH" not in listing and "RUNPATH" not in listing
        assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", listing))) <= 28
        # A library may be linked with symbols missing, and only the debugger's Python may be.
        unversioned = symbols("-D", "--undefined-only", path)
        assert not [name for name in unversioned if not re.match("_?Py", name)]


def test_the_runtime_needs_only_glibc_2_28(unpacked, old_tools):
    (archive,) = files_starting(unpacked, b"!<arch>")
    wanted = symbols("--undefined-only", archive) - symbols("--defined-only", archive)
    assert "malloc" in wanted
    libraries = old_tools / "x86_64-conda-linux-gnu/sysroot/lib64"
    # Only what `tilescope cc` links with.
    for name in GLIBC:
        wanted -= symbols("-D", "--defined-only", libraries / name)
    wanted -= symbols("--defined-only", libraries / "../usr/lib64/libc_nonshared.a")
    wanted -= symbols("--defined-only", next(old_tools.glob("lib/gcc/*/*/libgcc.a")))
    from_the_link = "_GLOBAL_OFFSET_TABLE_|tilescope_|__(start|stop)_"
    assert not [name for name in wanted if not re.match(from_the_link, name)]


def test_the_tarball_does_the_main_job_with_glibc_2_28(unpacked, old_tools, old_host, tmp_path):
    assert "version 2.28" in run(*old_host, "/lib64/libc.so.6")
    debuggers = old_tools / "bin/cuda-gdb", old_tools / "bin/gdb"
    check_main_job(unpacked / "bin/tilescope", tmp_path / "work", *debuggers, host=old_host)
    check_emulation(unpacked / "bin/tilescope", tmp_path, host=old_host)


def test_the_agent_loads_with_glibc_2_28(unpacked, old_tools, old_host):
    init = run(unpacked / "bin/tilescope", "init", "gdb").strip()
    script = 'echo "preload=$LD_PRELOAD."; while read -r line; do echo "$line"; done </proc/$$/maps'
    command = [old_tools / "bin/cuda-gdb", "-nx", "-q", "-batch", "-ex", init, "-ex", "run"]
    output = run(*old_host, *command, "--args", old_tools / "bin/bash", "-c", script)
    assert "libtilescope-agent.so" in output and "memfd:tilescope" in output
    assert "preload=.\n" in output and "exited normally" in output


def test_the_console_opens_with_glibc_2_28(unpacked, old_host):
    init = run(unpacked / "bin/tilescope", "init", "gdb").strip()
    command = [*map(str, old_host), "gdb", "-nx", "-q", "-ex", init]
    with pexpect.spawn(command[0], command[1:], encoding="utf-8", timeout=60) as terminal:
        terminal.expect(r"\(gdb\)")
        terminal.sendline("tile console")
        terminal.expect("no program>")
        terminal.sendline("help run-to")
        terminal.expect("Usage: tile run-to")


def test_what_is_linked_statically_has_its_notice(unpacked):
    links = re.findall(r"LINK_ARGS = .*", (BUILD / "portable/build.ninja").read_text())
    libraries = set(re.findall(r"/lib([\w-]+)\.a\b", " ".join(links))) - {
        "core",
        "tilescope-emulator",
    }
    assert "json-c" in libraries
    for library in libraries | {"stb"}:
        assert "Copyright" in (unpacked / "share/doc/tilescope/licences" / library).read_text()


def test_the_deb_depends_on_what_it_loads(packages, unpacked):
    assert "Inst tilescope" in run("apt-get", "install", "--simulate", "--reinstall", packages[1])
    depends = run("dpkg-deb", "--field", packages[1], "Depends").strip().split(", ")
    libraries = {"libedit.so.2"}.union(*map(needed_by, files_starting(unpacked, b"\x7fELF")))
    patterns = [f"*/lib/x86_64-linux-gnu/{library}" for library in libraries]
    owners = set(re.findall(r"(?m)^([^: ]+):", run("dpkg-query", "--search", *patterns)))
    assert {each.split()[0] for each in depends} == owners and "libc6 (>= 2.28)" in depends


def test_the_deb_installs_does_the_main_job_and_leaves_nothing(packages, tmp_path):
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log"]
    dpkg += ["--force-depends,script-chrootless,not-root,bad-path"]
    run(*dpkg, "--install", packages[1])
    assert run(*dpkg, "--verify", "tilescope") == ""
    assert (root / "usr/share/man/man1/tilescope.1.gz").exists()
    assert (root / "usr/share/zsh/vendor-completions/_tilescope").exists()
    with_caches = ["env", "-u", "PYTHONDONTWRITEBYTECODE", "-u", "PYTHONPYCACHEPREFIX"]
    check_main_job(root / "usr/bin/tilescope", tmp_path / "work", host=with_caches)
    assert list(root.rglob("__pycache__"))
    run(*dpkg, "--purge", "tilescope")
    assert os.listdir(root) == ["var"]
