"""The command line of `tilescope cc`, and what it refuses."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from harness import BUILD

KERNEL = "__global__ void put(int *out) { *out = VALUE; }\n"
MAIN = """#include <cstdio>
int main() {
    int *out;
    cudaMallocManaged(&out, 4);
    CALL;
    cudaDeviceSynchronize();
    printf("%d", *out);
}
"""
LAUNCHER = KERNEL + "void launch(int *out) { put<<<1, 1>>>(out); }\n"
CALLER = "#include <cuda_runtime.h>\nvoid launch(int *);\n" + MAIN.replace("CALL", "launch(out)")
WHOLE = KERNEL + MAIN.replace("CALL", "put<<<1, 1>>>(out)")


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.temporary = folder / "temporary"
        self.temporary.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.temporary)}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def start(self, *words, **options):
        command = [BUILD / "tilescope", "cc", *words]
        options.update(cwd=self.folder, env=self.environment, stderr=subprocess.PIPE, text=True)
        return subprocess.Popen(command, **options)

    def cc(self, *words, status=0):
        process = self.start(*words)
        errors = process.communicate(timeout=120)[1]
        assert process.returncode == status, errors
        assert status or not errors
        assert not list(self.temporary.iterdir())
        return errors

    def run(self, *command):
        return subprocess.check_output(command, cwd=self.folder, text=True, timeout=30)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_everyday_flags(project):
    project.write("headers/value.h", "#define VALUE (A + B(1, 2))\n")
    project.write("main.cpp", '#include "value.h"\n' + WHOLE)
    flags = """-G -g -lineinfo -O3 -m64 -gencode arch=compute_80,code=sm_80 --std c++11 -x cu
        -Xcompiler -fPIC,-O2 -Xptxas=-v -Xlinker --as-needed --use_fast_math --extended-lambda
        --expt-relaxed-constexpr -rdc=true -L. -lcudart,m -MMD --include-path=headers
        -DA=4,B(x,y)=y main.cpp --output-file program"""
    project.cc(*flags.split())
    assert project.run("./program") == "6"
    rule = (project.folder / "program.d").read_text()
    assert rule.replace(" :", ":").startswith("program: main.cpp") and "headers/value.h" in rule


def test_separate_files_share_device_code(project):
    project.write("data.cu", "__device__ int base = 40;\n__device__ int more() { return 1; }\n")
    project.write("kernel.cu", "extern __device__ int base;\n__device__ int more();\n" + LAUNCHER)
    project.write(
        "main.cpp", 'extern "C" int one(void);\n' + CALLER.replace("*out)", "*out+one())")
    )
    project.write("one.c", "int one(void) { int class = 1; return class; }\n")
    project.cc("-dc", "--races", "-DVALUE=base+more()", "data.cu", "kernel.cu")
    project.cc("-dlink", "data.o", "kernel.o", "-o", "link.o")
    project.cc("-lib", "data.o", "kernel.o", "-o", "libkernels.a")
    project.cc("main.cpp", "one.c", "link.o", "-L.", "-lkernels")
    assert project.run("env", "PATH=", "./a.out") == "42"
    assert " V tilescope_races_wanted" in project.run("nm", "a.out")


def test_without_rdc_each_file_has_its_own_variables(project):
    project.write("kernel.cu", "__constant__ int base = 1;\n" + LAUNCHER)
    project.write("main.cu", "__constant__ int base = 2;\n" + CALLER)
    project.cc("-DVALUE=base", "main.cu", "kernel.cu")
    # It needs no Tilescope to run, and no cache from an earlier run.
    alone = ["env", "PATH=", f"XDG_CACHE_HOME={project.folder}/cache"]
    assert project.run(*alone, "./a.out") == "1"
    assert " V tilescope_races_wanted" not in project.run("nm", "a.out")


def test_a_shared_library_uses_the_programs_runtime(project):
    project.write("kernel.cu", "__device__ int base = 5;\n" + LAUNCHER)
    project.write("main.cpp", CALLER)
    project.cc("-shared", "-DVALUE=base+threadIdx.x", "kernel.cu", "-o", "libkernel.so")
    project.cc("main.cpp", "./libkernel.so")
    assert project.run("./a.out") == "5"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_source_as_people_save_it(project, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    name = "my café/a b.cu"
    text = (
        "\ufeff// é\n#ifdef __CUDA_ARCH__\n#define VALUE \\\n 7\n#else\n#define VALUE 0\n#endif\n"
    )
    project.write(name, (text + WHOLE).replace("\n", "\r\n"))
    project.cc("-ccbin", compiler, name, "-o", "a b")
    assert project.run("./a b") == "7"


def test_python_loads_a_shared_library(project):
    project.write("kernel.cu", WHOLE.replace("int main()", 'extern "C" void start()'))
    project.cc("-shared", "-DVALUE=9", "kernel.cu", "-o", "kernel.so")
    script = "import ctypes; ctypes.CDLL('./kernel.so').start()"
    assert project.run(sys.executable, "-c", script) == "9"


@pytest.mark.parametrize("name", ['say "a".cu', "$(touch made).cu", "`touch made`.cu"])
def test_a_path_that_nvcc_would_misread_is_refused(project, name):
    project.write(name, WHOLE)
    assert "nvcc cannot take the path" in project.cc(name, status=2)
    assert not (project.folder / "made").exists()


def test_without_nvcc_one_sentence_says_how_to_get_it(project):
    project.write("a.cu", WHOLE)
    project.environment["PATH"] = str(project.temporary)
    [sentence] = project.cc("a.cu", status=2).splitlines()
    assert "conda install -c conda-forge cuda-nvcc" in sentence


def test_compiler_errors_name_the_users_line(project):
    project.write("a.cu", "template <class T>\n__global__ void k(T) {\n  mistake;\n}\n")
    assert "a.cu(3):" in project.cc("-c", "a.cu", status=1)
    assert not (project.folder / "a.o").exists()


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "nothing to build"),
        ("a.cu --ptx", "no flag --ptx"),
        ("a.cu -o", "-o needs a value"),
        ("a.cu -arch=fast", "names no architecture"),
        ("a.cu -ccbin missing++", 'Cannot find the compiler "missing++"'),
        ("a.cu -o ./a.cu", "would overwrite the input"),
        ("-c a.cu a.cu -o a.o", "one source file only"),
        ("b.cu", "Cannot read b.cu"),
        ("a.txt", "add `-x cu`"),
    ],
)
def test_bad_command_lines(project, words, message):
    project.write("a.cu", WHOLE)
    assert message in project.cc(*words.split(), status=2)
    assert (project.folder / "a.cu").read_text() == WHOLE


@pytest.mark.parametrize("flags", ["-o", "-c -o", "-lib -o", "-E -o", "-M -o", "-c -MD -MF"])
def test_an_output_replaces_only_its_own_kind(project, flags):
    project.write("a.c", "int main(void) { return 0; }\n")
    project.write("b.cu", WHOLE)
    assert "would overwrite b.cu" in project.cc(*flags.split(), "b.cu", "a.c", status=2)
    assert (project.folder / "b.cu").read_text() == WHOLE
    for _ in range(2):
        project.cc(*flags.split(), "product", "a.c")


def test_ctrl_c_leaves_nothing_behind(project):
    os.mkfifo(project.folder / "never.h")
    project.write("a.cu", '#include "never.h"\n')
    process = project.start("a.cu", start_new_session=True)
    # This returns once the preprocessor waits at the other end.
    with open(project.folder / "never.h", "w"):
        assert list(project.temporary.iterdir())
        os.killpg(process.pid, signal.SIGINT)
        process.communicate(timeout=30)
    assert process.returncode == -signal.SIGINT
    assert not list(project.temporary.iterdir())
