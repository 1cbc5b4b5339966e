"""The agent under the real cuda-gdb, in programs that use a mock of the driver."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, CUDA_GDB, ROOT, init_line
from supervised import FLAGS, FOLDER, build_driver

PTXAS = shutil.which("ptxas")
needs_ptxas = pytest.mark.skipif(not PTXAS, reason="there is no ptxas to compile gates")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    build_driver(folder)
    for arguments in (
        [FOLDER / "program.c", "libcuda.so.1", f"-Wl,-rpath,{folder}", "-o", "program"],
        [FOLDER / "plain.c", "-o", "plain"],
    ):
        subprocess.run(["cc", *FLAGS, *arguments, "-ldl", "-pthread"], cwd=folder, check=True)
    return folder


@pytest.fixture
def debug(built, tmp_path):
    def run(program, *commands, debugger=CUDA_GDB, init=None, options=(), **variables):
        name, *arguments = program.split()
        lines = [init or init_line(), "set breakpoint pending on", *commands]
        output = subprocess.run(
            [debugger, "-nx", "-q", "-batch", *options, *(f"-ex={each}" for each in lines)]
            + ["--args", built / name, *arguments],
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path), **variables},
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        ).stdout
        print(output)
        assert not re.search("Python Exception|Traceback|internal-error|Error in re-set", output)
        assert "driver error" not in output or "REFUSE_CUBINS" in variables
        return output

    return run


def line_of(mark):
    lines = (FOLDER / "program.c").read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))


UNDISTURBED = "page=1\nagent=1\nnext=1\ndriver=0 explained=1\n"


def test_a_program_without_cuda_sees_nothing_at_any_run(debug):
    output = debug("plain word", "run", "run", "tile set gates off", "run")
    assert output.count(f"last=word {UNDISTURBED}") == 2 and output.count("agent=0") == 1
    assert "PRELOAD" not in output and "TILESCOPE_AGENT" not in output


def test_the_users_environment_and_wrapper_are_kept(debug):
    commands = ["set environment LD_PRELOAD libm.so.6", "set exec-wrapper env MINE=1"]
    output = debug("plain", *commands, "break main", "run", "info sharedlibrary", "continue")
    assert re.findall(r"(?m)^\w+=.*", output)[:2] == ["LD_PRELOAD=libm.so.6", "MINE=1"]
    assert UNDISTURBED in output and re.search(r"(?s)/libm\.so.*/libtilescope-agent\.so", output)


def test_it_follows_exec(debug, built):
    output = debug(f"{shutil.which('env')} {built}/program routes", "tile set gates on", "run")
    assert "launches=7 calls=" in output and "calls=0" not in output


def test_a_folder_with_spaces_and_colons(debug, tmp_path):
    folder = tmp_path / "my tools: $5"
    shutil.copytree(BUILD / "python", folder, ignore=shutil.ignore_patterns("*.p"))
    output = debug(
        "program routes", "tile set gates on", "run", "run", init=f"source {folder}/load_gdb.py"
    )
    assert len(re.findall("launches=7 calls=[1-9].* lost=0", output)) == 2


@pytest.mark.parametrize("flag, has_agent", [("-fsanitize=address", 1), ("-static", 0)])
def test_other_builds_start(debug, tmp_path, flag, has_agent):
    subprocess.run(["cc", *FLAGS, flag, FOLDER / "plain.c", "-o", tmp_path / "other"], check=True)
    output = debug(f"{tmp_path}/other", "set environment ASAN_OPTIONS detect_leaks=0", "run")
    assert f"agent={has_agent}" in output and "exited normally" in output
    assert "PRELOAD" not in output


def test_plain_gdb_gets_no_agent(debug):
    assert "agent=0" in debug("plain", "run", debugger="gdb")


def test_every_way_to_a_launch_is_counted_with_no_call(debug):
    output = debug("program routes", "run")
    assert "log: first0@0 second0@0 first1@0 second1@0 second2@1 first2@0\n" in output
    assert "calls=0 lost=0 idle=1" in output


def test_an_unknown_version_of_a_launch_ends_the_counting(debug):
    assert "lost=1" in debug("program routes", "run", FROM_THE_FUTURE="1")


def test_replays_count_their_enabled_nodes_in_order(debug):
    output = debug("program graphs", "run")
    replays = "first0@0 second0@0 second1@0 first1@0", "first2@0 second2@0 first3@0"
    assert f"log: {' '.join(replays)}\n" in output and "lost=0 idle=1" in output


def test_nodes_that_look_alike_get_markers_that_the_program_never_sees(debug):
    output = debug("program markers", "tile set gates on", "run")
    replays = ["1 first 2 first", "1 first 2 second", "3 first second 4", "first first"]
    assert re.findall("ran: (.*)", output) == replays
    assert "nodes=2 edges=1\nmarkers: 1 2 1 2 3 0 4 4 0 0\n" in output
    assert not re.search(r"ran:.*\d", debug("program markers", "run"))


def test_conditional_nodes_end_the_counting(debug):
    assert "lost=1" in debug("program conditional", "run")


def test_threads_and_hundreds_of_streams(debug):
    assert "launches=4000 calls=0 lost=0 idle=1 streams=63" in debug("program threads", "run")


def test_a_forked_child_is_left_alone(debug):
    output = debug("program forks", "tile set gates on", "run")
    assert "child=2" in output and "log: first0@0\n" in output


def test_calls_disturb_no_command(debug):
    load = line_of("LOAD")
    output = debug(
        "program routes",
        "tile set gates on",
        f"break {load}",
        "run",
        "delete",
        "disable",
        "print load_module() + 40",
        "next",
        "info breakpoints",
        "tbreak put_with",
        "continue",
        "finish",
        "continue",
    )
    assert "$1 = 40" in output and f"\n{load + 1}\t" in output and "No breakpoints" in output
    assert "\nput (function=" in output
    assert "tilescope_call" not in output and re.search("calls=[3-9].* lost=0", output)


def test_mi_hears_of_no_call(debug):
    output = debug("program routes", "tile set gates on", "run", options=["-i=mi"])
    assert output.count("*stopped") == 1 and "=breakpoint" not in output
    assert re.search("calls=[1-9].* lost=0", output)


def test_a_detached_program_goes_on(debug):
    commands = [f"break {line_of('LOAD')}", "run", "detach"]
    output = debug("program routes", "tile set gates on", *commands)
    assert "detached" in output and "launches=0 " in output


@needs_ptxas
def test_instances_last_as_long_as_their_modules_and_contexts(debug):
    output = debug("program lives", "tile set gates on", "run", PTXAS=PTXAS)
    assert output.count("loaded a cubin") == 2
    listed = re.findall("instances:(.*)", output)
    assert listed == [" 1(1,3) 2(2,0)", " 2(2,0)", "", " 3(4,0)"]


@needs_ptxas
def test_code_that_loads_before_any_context_is_gated_and_leaves_none(debug):
    output = debug("program routes", "tile set gates on", "run", NO_CONTEXT_YET="1", PTXAS=PTXAS)
    assert output.count("loaded a cubin") == 2 and "context=0" in output


@needs_ptxas
def test_gates_are_set_up_beside_a_capture_and_for_a_replay(debug):
    output = debug("program graphs", "tile set gates on", "run", BESIDE="1", PTXAS=PTXAS)
    assert output.count("loaded a cubin") == 2 and "launches=10 " in output


@needs_ptxas
def test_the_plain_image_loads_when_the_gated_one_will_not(debug):
    output = debug("program routes", "tile set gates on", "run", REFUSE_CUBINS="1", PTXAS=PTXAS)
    assert output.count("driver error") == output.count("loaded PTX") == 2
    assert "launches=7 " in output


@needs_ptxas
def test_it_calls_only_where_a_kernel_becomes_wanted_or_unwanted(debug):
    catch = "tile catch nan --in-kernel first --launch 4-5"
    output = debug(
        "program loop", catch, 'dprintf tilescope_call_debugger,"call\\n"', "run", PTXAS=PTXAS
    )
    assert re.findall(r"round (\d)\ncall", output) == ["0", "4", "6"]


@needs_ptxas
def test_gates_that_follow_pointers_are_told_what_is_allocated(debug):
    catch = 'tile catch nan --where "*(int *)threadIdx.x == 1"'
    tables = re.findall("readable:(.*)", debug("program allocations", catch, "run", PTXAS=PTXAS))
    assert [sorted(each.split()) for each in tables] == [["64"], ["100", "64"], ["64"]]


def catch_writes(debug, arguments):
    commands = [f"tbreak {line_of('ROUND')}", "run", f"tile catch write {arguments}"]
    output = debug("program loop", *commands, *["continue"] * 4)
    assert "exited normally" in output
    return re.findall(r"(?m)^Tile catch 2[:,](.*)", output)


def test_a_write_catch_sees_launches_without_gates_and_fills(debug):
    """It reaches past the allocation, which is freed before the last launch."""
    stops = catch_writes(debug, "buffer --bytes 4000")
    assert len(stops) == 3 and "cuMemsetD8" in stops[2]
    assert "launch 4 of first" in stops[0] and "launch 8 of first" in stops[1]


def test_a_comparison_honours_the_launch_and_the_kernel(debug):
    assert catch_writes(debug, "buffer[2] --in-kernel second") == []
    (stop,) = catch_writes(debug, "buffer[2] --in-kernel first --launch 2-9:3")
    assert "launch 8 of first" in stop


def test_a_kernel_that_waits_for_the_host_is_given_up_on(debug):
    commands = [f"tbreak {line_of('HOLD')}", "run", "tile catch write buffer[2]"]
    output = debug("program holds", *commands, "continue", "continue")
    assert output.count("could not check") == output.count("check a launch of first") == 1
    (stop,) = re.findall(r"(?m)^Tile catch 2:(.*)", output)
    assert "launch 10 of second has changed buffer[2] from 1 to 7" in stop
    assert "exited normally" in output


@needs_ptxas
def test_launches_that_write_a_trace_do_not_overlap(debug):
    trace = 'tile trace kernels.cu:7 "%d", gridDim.x'
    assert "released=1 alone=1" in debug("program overlaps", trace, "run", PTXAS=PTXAS)


SIGNATURES = """
#include <cstddef>
#include <cstdint>
#include <type_traits>
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include "agent/driver.h"
template <class... Ours, class... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
    return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}
#define CHECK(name, ...) static_assert(agree((int (*)(__VA_ARGS__))0, (decltype(&name))0), #name);
CU_NEEDED(CHECK) CU_LATER(CHECK)
"""
CONSTANTS = """NOT_FOUND:CUDA_ERROR_NOT_FOUND NON_BLOCKING:CU_STREAM_NON_BLOCKING
FIRST_FAULT:CUDA_ERROR_ILLEGAL_ADDRESS LAST_FAULT:CUDA_ERROR_LAUNCH_FAILED
RELAXED_CAPTURE:CU_STREAM_CAPTURE_MODE_RELAXED WRITE_32_BITS:CU_STREAM_MEM_OP_WRITE_VALUE_32
PORTABLE_AND_MAPPED:CU_MEMHOSTREGISTER_PORTABLE|CU_MEMHOSTREGISTER_DEVICEMAP
MAJOR:CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR PTX_INPUT:CU_JIT_INPUT_PTX
MINOR:CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR HOST_MEMORY:CU_MEMORYTYPE_HOST
PARAMETER_BUFFER:CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT ON_DEVICE:CU_MEM_LOCATION_TYPE_DEVICE
FOR_DEVICE_LAUNCH:CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH OPTION_REGISTERS:CU_JIT_MAX_REGISTERS
OPTION_ERRORS:CU_JIT_ERROR_LOG_BUFFER OPTION_ERRORS_SIZE:CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
OPTION_OPTIMISATION:CU_JIT_OPTIMIZATION_LEVEL OPTION_DEBUG:CU_JIT_GENERATE_DEBUG_INFO
OPTION_LINES:CU_JIT_GENERATE_LINE_INFO OPTION_CACHE_MODE:CU_JIT_CACHE_MODE
ITS_MEMORY_TYPE:CU_POINTER_ATTRIBUTE_MEMORY_TYPE ITS_DEVICE:CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
ITS_DEVICE_POINTER:CU_POINTER_ATTRIBUTE_DEVICE_POINTER IT_IS_MANAGED:CU_POINTER_ATTRIBUTE_IS_MANAGED
ITS_RANGE_START:CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ITS_RANGE_SIZE:CU_POINTER_ATTRIBUTE_RANGE_SIZE
KERNEL_NODE:CU_GRAPH_NODE_TYPE_KERNEL COPY_NODE:CU_GRAPH_NODE_TYPE_MEMCPY
FILL_NODE:CU_GRAPH_NODE_TYPE_MEMSET GRAPH_NODE:CU_GRAPH_NODE_TYPE_GRAPH
ALLOCATION_NODE:CU_GRAPH_NODE_TYPE_MEM_ALLOC FREE_NODE:CU_GRAPH_NODE_TYPE_MEM_FREE
OPERATIONS_NODE:CU_GRAPH_NODE_TYPE_BATCH_MEM_OP CONDITIONAL_NODE:CU_GRAPH_NODE_TYPE_CONDITIONAL"""
MEMBERS = {
    ("cu_launch_config", "CUlaunchConfig"): "grid:gridDimX tile:blockDimX stream:hStream",
    ("cu_kernel_node", "CUDA_KERNEL_NODE_PARAMS_v2"): "function:func grid:gridDimX tile:blockDimX "
    "parameters:kernelParams extra:extra kernel:kern context:ctx",
    ("cu_node", "CUgraphNodeParams"): "type:type kernel:kernel graph:graph.graph",
    ("cu_operation", "CUstreamBatchMemOpParams"): "address:writeValue.address "
    "value:writeValue.value unused:writeValue.flags",
    ("cu_fill_node", "CUDA_MEMSET_NODE_PARAMS"): "address:dst pitch:pitch value:value "
    "element_size:elementSize width:width height:height",
    ("cu_update_outcome", "CUgraphExecUpdateResultInfo"): "culprits:errorNode",
    ("cu_access", "CUmemAccessDesc"): "place:location.type device:location.id flags:flags",
}


def test_declarations_agree_with_cuda_h():
    header = Path(os.environ.get("CUDA_INCLUDE", "/nowhere")) / "cuda.h"
    if not header.exists() or "cuLibraryLoadData" not in header.read_text(errors="replace"):
        pytest.skip("CUDA_INCLUDE has no cuda.h of the driver")
    sources = [each for each in (ROOT / "agent").glob("*.c") if "_HOOK" in each.read_text()]
    expanded = subprocess.check_output(["cc", "-E", "-P", *FLAGS, *sources], text=True)
    hooks = re.findall(r'"default"\)\)\) int (cu\w+)\(([^()]*)\);', expanded)
    every_version = ["cc", "-E", "-D__CUDA_API_VERSION_INTERNAL", header]
    declared = set(re.findall(r"(cu\w+)\(", subprocess.check_output(every_version, text=True)))
    lines = [SIGNATURES]
    lines += [f"CHECK({name}, {parameters})" for name, parameters in hooks if name in declared]
    assert len(lines) > 0.6 * len(hooks) > 60
    for ours, theirs in (each.split(":") for each in CONSTANTS.split()):
        lines.append(f"static_assert(CU_{ours} == int({theirs}));")
    for (ours, theirs), members in MEMBERS.items():
        for own, other in (each.split(":") for each in members.split()):
            lines.append(f"static_assert(offsetof({ours}, {own}) == offsetof({theirs}, {other}));")
    lines.append("static_assert(sizeof(cu_operation) == sizeof(CUstreamBatchMemOpParams));")
    command = ["c++", "-std=c++17", "-fsyntax-only", "-xc++", *FLAGS, "-isystem", header.parent]
    subprocess.run([*command, "-"], input="\n".join(lines), text=True, check=True)
