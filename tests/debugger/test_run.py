"""`tilescope run`, on a mock driver whose GPU fails when told to and hands out real dumps."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pexpect
import pytest

from harness import BUILD, line_of, unpacked
from supervised import FOLDER, build_driver, build_job, python_job

TILESCOPE = BUILD / "tilescope"
FOUND = 99
FAULT = {"FATE": "fault", "AT": "4", "DUMP": "misaligned"}
HANG = {"FATE": "hang", "AT": "4", "DUMP": "missing_warps_lineinfo"}
# The debuggers' environments hold further versions.
DEBUGGERS = [os.environ.get(name) for name in ("CUDA_GDB_13_2", "NEWEST_GDB")]
PYTHONS = [sys.executable, *(str(Path(each).with_name("python3")) for each in DEBUGGERS if each)]
PYTHONS += os.environ.get("TILESCOPE_PYTHONS", "").split()


def mark(name, file="job.cu"):
    lines = (FOLDER / file).read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if re.search(f"(//|#) {name}$", text))


@pytest.fixture(autouse=True)
def no_emulator(monkeypatch):
    """Only the job itself finds the mock driver."""
    monkeypatch.setenv("TILESCOPE_EMULATE", "0")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    build_driver(folder)
    return folder


@pytest.fixture(scope="module")
def job(driver):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    build_job(driver)
    return driver / "job"


@pytest.fixture
def run(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def run(*words, launcher=(), stdin="", **variables):
        if "DUMP" in variables:
            variables["DUMP"] = str(unpacked(variables["DUMP"]))
        own = {"TMPDIR": str(scratch), "XDG_CACHE_HOME": str(tmp_path), "CUDA_GDB": "/nowhere"}
        ran = subprocess.run(
            [*launcher, TILESCOPE, "run", *words],
            env={**os.environ, **own, **variables},
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )
        print(ran.stdout, ran.stderr)
        assert "driver error" not in ran.stdout and not list(scratch.glob("tilescope-*"))
        ran.words = " ".join(ran.stderr.split())
        ran.json = json.loads(ran.stdout.splitlines()[-1]) if "--json" in words else None
        return ran

    return run


@pytest.fixture(scope="module")
def bad_address():
    report = [TILESCOPE, "report", "--json", unpacked(FAULT["DUMP"])]
    return int(json.loads(subprocess.check_output(report))["findings"][0]["address"], 16)


def addresses(*numbers):
    return ",".join(map(hex, numbers))


def test_the_program_keeps_its_input_output_and_status(run):
    ran = run("sh", "-c", 'cat; echo "$0" >&2; exit 7', "--nan", stdin="é\r\n")
    assert (ran.returncode, ran.stdout) == (7, "é\n")
    assert ran.words.startswith("--nan tilescope: No process on this machine was seen to use CUDA")


def test_with_nothing_wrong_it_says_nothing(run, job):
    ran = run("--hang", "5", job, "divide", "fails", FATE="none")
    assert (ran.returncode, ran.stdout, ran.stderr) == (7, "result: 0\n", "")
    result = run("--json", job, "divide", FATE="none").json
    assert (result["reason"], result["status"], result["findings"]) == (None, 0, [])
    assert [(each["launches"], each["report"]) for each in result["processes"]] == [(6, None)]


def test_it_dies_of_the_programs_signal(run):
    assert run("sh", "-c", "kill -SEGV $$").returncode == -signal.SIGSEGV


def start_waiting(trap):
    script = f"{trap}; echo $$; while :; do sleep 0.05; done"
    process = subprocess.Popen([TILESCOPE, "run", "sh", "-c", script], stdout=subprocess.PIPE)
    return process, int(process.stdout.readline())


@pytest.mark.parametrize("name", ["TERM", "USR1", "INT"])
def test_signals_are_passed_on(name):
    process, _ = start_waiting(f"trap 'exit 5' {name}")
    process.send_signal(signal.Signals[f"SIG{name}"])
    assert process.wait(20) == 5


def test_killing_it_kills_the_program(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    process, _ = start_waiting(":")
    process.kill()
    assert process.communicate(timeout=20)[0] == b""


def test_ctrl_c_reaches_the_program_once():
    code = """import os, signal
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"heard\\n"))
print("ready", flush=True)
print("got", input())"""
    terminal = pexpect.spawn(str(TILESCOPE), ["run", sys.executable, "-c", code], timeout=20)
    terminal.expect("ready")
    time.sleep(0.2)  # Python misses a signal that comes just before it reads.
    terminal.sendintr()
    terminal.expect("heard")
    time.sleep(0.2)
    terminal.sendline("typed")
    terminal.expect("got typed")
    assert b"heard" not in terminal.before


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 2, "Name the program to run."),
        (["--hang", "soon", "true"], 2, "--hang needs a number of seconds above 0"),
        (["--hang", "0", "true"], 2, "--hang needs a number of seconds above 0"),
        (["--nans", "true"], 2, "There is no option --nans."),
        (["--html", "nowhere/page.html", "true"], 2, "nowhere"),
        (["--keep", "100%", "true"], 2, "The driver gives % a meaning"),
        (["no-such-program"], 127, "Cannot run no-such-program: No such file"),
        (["/dev/null"], 126, "Cannot run /dev/null: Permission denied"),
    ],
)
def test_bad_input(run, words, status, message):
    ran = run(*words)
    assert ran.returncode == status and message in ran.words and "nothing was" not in ran.words


def test_a_fault_has_its_launch_allocation_and_host_lines(run, job, bad_address):
    where = {"ADDRESSES": addresses(bad_address - (1 << 30), bad_address - 4096 - 12)}
    ran = run("--json", job, "misaligned", **FAULT, **where)
    assert ran.returncode == FOUND and ran.stdout.startswith("result: 700\n")
    assert (ran.json["reason"], ran.json["status"]) == ("fault", 0)
    (finding,) = ran.json["findings"]
    assert (finding["kernel_name"], finding["launch"]) == ("misaligned", 4)
    assert (finding["tile"], finding["thread"]) == ([0, 0, 0], [5, 0, 0])
    assert finding["frames"][0]["line"] == line_of("faults.cu", "MISALIGNED")
    assert (finding["launched_by"]["function"], finding["launched_by"]["line"]) == (
        "step",
        mark("MISALIGNED"),
    )
    allocation = finding["allocation"]
    assert (allocation["size"], allocation["offset"], allocation["freed"]) == (4096, 4108, False)
    assert allocation["made_by"]["line"] == mark("ALLOCATION")

    words = run(job, "misaligned", **FAULT, **where).words
    assert words.startswith("tilescope: A kernel has failed.")
    assert (
        "The address lies 12 bytes past the end of the nearest allocation, of 4096 bytes, made by "
        f"allocate at job.cu:{mark('ALLOCATION')}, called by main at job.cu:{mark('ALLOCATIONS')}. "
        f"This is launch 4 of misaligned, made by step at job.cu:{mark('MISALIGNED')}, "
        f"called by main at job.cu:{mark('LOOP')}."
    ) in words


def test_an_address_of_shared_memory_is_near_no_allocation(run, job):
    (finding,) = run("--json", job, "misaligned", **{**FAULT, "DUMP": "past_shared"}).json[
        "findings"
    ]
    assert finding["space"] == "shared" and "allocation" not in finding["message"]


def test_callers_that_differ_only_in_their_line_are_told_apart(run, job):
    words = run(job, "misaligned", **{**FAULT, "AT": "2"}).words
    assert f"called by main at job.cu:{mark('WARM_UP')}." in words


@pytest.mark.parametrize(
    "offsets, habit, expected",
    [
        ((-256, 1 << 30), "", "lies just past the end of an allocation, of 256 bytes"),
        ((8, -(1 << 30)), "", "lies 8 bytes before the nearest allocation, of 256 bytes"),
        ((-(3 << 30), 1 << 40), "", "3.0 GiB past the end .* may have come from any allocation"),
        ((-300, -8), "frees", "at byte 8 of an .* had been freed by main at job.cu:{EARLY_FREE}"),
        ((-300, -4100), "frees", "44 bytes past the end of the nearest allocation, of 256"),
    ],
)
def test_where_the_address_lies(run, job, bad_address, offsets, habit, expected):
    where = addresses(*(bad_address + offset for offset in offsets))
    words = run(job, "misaligned", habit, **FAULT, ADDRESSES=where).words
    assert re.search(expected.format(EARLY_FREE=mark("EARLY_FREE")), words)


def test_a_host_with_no_lines_gives_its_function(run, job):
    words = run(job.with_name("bare_job"), "misaligned", **FAULT).words
    assert "launch 4 of misaligned, made by step in bare_job." in words
    assert "Build with -g to see the host's lines." in words


def test_a_program_that_was_rebuilt_meanwhile_gives_no_lines(run, job, tmp_path):
    copy = shutil.copy(job, tmp_path)
    words = run("sh", "-c", f"{copy} misaligned; touch -d '1 min' {copy}", **FAULT).words
    assert "made by code in job." in words and "job has changed during the run" in words


def test_the_launch_of_a_template_is_not_nvccs_own_code(run, job):
    words = run(job, "template", FATE="silent").words
    assert f"made by launch<float> at job.cu:{mark('TEMPLATE')}, called by step at" in words


@pytest.mark.parametrize("python", PYTHONS)
def test_the_python_line_is_the_users_own(run, driver, tmp_path, python):
    command = python_job(driver, python, tmp_path / "mes modèles 模型")
    ran = run("--json", *command, **FAULT)
    assert ran.returncode == FOUND and "RuntimeError: 700" in ran.stderr
    (finding,) = ran.json["findings"]
    launcher = finding["launched_by"]
    assert (launcher["function"], launcher["file"]) == ("étape", command[1])
    lines = [each["line"] for each in launcher["python"]]
    assert lines == [2, mark("LAUNCH", "job.py"), mark("LOOP", "job.py")]
    assert finding["allocation"]["made_by"]["line"] == mark("ALLOCATION", "job.py")


def test_a_replay_names_the_line_that_replayed(run, driver, tmp_path):
    words = run(*python_job(driver, sys.executable, tmp_path), "graph", **FAULT).words
    replay = f"in a graph that was replayed by <module> at job.py:{mark('REPLAY', 'job.py')}."
    assert f"This is launch 4 of misaligned, {replay}" in words


def test_the_program_hears_of_an_assert_that_the_driver_keeps_quiet_about(run, job):
    ran = run(job, "divide", FATE="assert", DUMP="causes_asserts")
    assert ran.returncode == FOUND and "result: 710" in ran.stdout
    assert "failed the assertion `row < rows" in ran.words


def test_a_fault_with_no_dump_or_a_damaged_one_is_still_reported(run, job, tmp_path):
    ran = run(job, "divide", FATE="silent", AT="1")
    assert ran.returncode == FOUND and "The GPU has stopped at a failed assert." in ran.words
    assert "launch 1 of divide" in ran.words and "The driver wrote no dump." in ran.words
    (tmp_path / "empty.core.xz").write_bytes(subprocess.check_output("xz", input=b"\x7fELF"))
    ran = run(job, "divide", **{**FAULT, "DUMP": tmp_path / "empty.core.xz"})
    assert ran.returncode == FOUND and "The driver's dump cannot be read." in ran.words


def test_a_hang_is_explained_and_ended(run, job, tmp_path):
    options = ["--hang", "0.2", "--json", "--keep", "kept", "--html", "hang.html"]
    ran = run(*options, job, "missing_warps", **HANG)
    result = ran.json
    assert ran.returncode == FOUND and (result["reason"], result["signal"]) == ("hang", 15)
    first, *causes = result["findings"]
    assert (first["kind"], first["launch"]) == ("hang", 4) and result["ended_by_tilescope"]
    assert first["launched_by"]["line"] == mark("MISSING_WARPS")
    assert {each["kind"] for each in causes} == {"barrier-wait", "polling-loop"}
    assert all(each["launch"] == 4 for each in causes)
    (dump,) = tmp_path.glob("kept/*/*")
    assert dump.suffix == ".core" and str(dump) in first["next"]
    assert "has not finished launch 4 of missing_warps" in (tmp_path / "hang.html").read_text()


def test_a_hang_with_no_dump(run, job):
    ran = run("--hang", "0.2", job, "missing_warps", FATE="hang", AT="5")
    assert ran.returncode == FOUND
    seconds = re.search(r"After (\S+) s, the GPU has not finished launch 5 of missing", ran.words)
    assert float(seconds[1]) >= 0.2
    assert "Its threads and lines are not known." in ran.words


def test_the_first_nan(run, job):
    # The gate's trap is a fault, whose dump must not take the NaN's place.
    ran = run("--nan", "--json", job, "divide", **{**FAULT, "FATE": "nan"}, PTXAS="ptxas")
    (finding,) = ran.json["findings"]
    assert (ran.returncode, ran.json["reason"], ran.json["notes"]) == (FOUND, "nan", [])
    assert (finding["tile"], finding["thread"], finding["threads"]) == ([2, 0, 0], [37, 0, 0], 2)
    assert finding["message"] == (
        f"Thread 37 has made a NaN at job.cu:{mark('DIVISION')}, in a division (float): 0 / 0. "
        f"This is launch 4 of divide, made by step at job.cu:{mark('DIVIDE')}, "
        f"called by main at job.cu:{mark('LOOP')}."
    )


def test_nans_are_looked_for_only_when_asked_and_blindness_is_told(run, job):
    assert run(job, "divide", FATE="nan", PTXAS="ptxas").returncode == 0
    ran = run("--nan", job, "divide", FATE="nan")
    assert ran.returncode == 0
    assert "It cannot see into divide (PTX that the driver rejected)." in ran.words


def test_child_processes(run, job):
    ran = run("--json", "sh", "-c", f"FATE=none {job} divide; {job} misaligned forks", **FAULT)
    healthy, failed = ran.json["processes"]
    assert healthy["report"] is None and failed["report"]["findings"][0]["launch"] == 4
    assert failed["report"]["origin"]["pid"] == failed["origin"]["pid"] != healthy["origin"]["pid"]


def as_ranks(count, command):
    ranks = " ".join(map(str, range(count)))
    return ["sh", "-c", f"for r in {ranks}; do RANK=$r WORLD_SIZE={count} {command} & done; wait"]


def test_the_ranks_of_a_launcher_are_merged(run, job, tmp_path):
    ran = run("--json", "--html", "rank-%r.html", *as_ranks(3, f"{job} misaligned"), **FAULT)
    assert [each["ranks"] for each in ran.json["findings"]] == ["ranks 0-2"]
    assert sorted(each["report"]["origin"]["rank"] for each in ran.json["processes"]) == [0, 1, 2]
    assert len(list(tmp_path.glob("rank-[012].html"))) == 3
    words = run(*as_ranks(3, f"{job} misaligned"), **FAULT, ON_RANK="1").words
    assert "A kernel has failed in rank 1. Known, in tile 0" in words


def test_a_hang_names_the_rank_that_has_not_launched(run, job):
    ranks = as_ranks(2, f"{job} missing_warps lingers")
    words = run("--hang", "0.5", *ranks, **HANG, ON_RANK="0").words
    assert (
        "has not finished in time in rank 0." in words
        and "No kernel was running in rank 1." in words
    )


@pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")
def test_under_mpirun_each_rank_has_its_own_page(run, job, tmp_path):
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    ran = run("--html", "job.html", job, "misaligned", launcher=launcher, **FAULT)
    assert ran.returncode == FOUND and all(f"failed in rank {n}." in ran.words for n in (0, 1))
    assert {each.name for each in tmp_path.glob("*.html")} == {"job-rank0.html", "job-rank1.html"}


def test_a_process_that_cannot_reach_it_says_so(run, job):
    ran = run("env", "TILESCOPE_SUPERVISOR=tilescope-test-none", job, "divide", FATE="none")
    assert ran.returncode == 0 and "cannot reach `tilescope run`, so it is not watched" in ran.words


def test_the_dump_of_a_process_with_no_agent_is_kept(run, job, tmp_path):
    ran = run("--keep", "kept", "env", "-u", "LD_PRELOAD", job, "misaligned", **FAULT)
    (dump,) = tmp_path.glob("kept/*/*.core")
    assert ran.returncode == FOUND and f"`tilescope report {dump}`" in ran.words


def test_a_program_with_asan_starts(run, tmp_path):
    source = tmp_path / "empty.c"
    source.write_text("int main(void) { return 4; }")
    subprocess.run(["cc", "-fsanitize=address", source, "-o", tmp_path / "empty"], check=True)
    assert run("./empty").returncode == 4
