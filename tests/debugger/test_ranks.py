"""`tilescope report`."""

import json
import lzma
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, CUDA_GDB, ROOT, init_line, report_in, unpacked

STORED = ROOT / "tests/reports/format-1.json"
REPORT = [BUILD / "tilescope", "report"]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    done = subprocess.run([*REPORT, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def merged(*arguments, status=0):
    return json.loads(
        run("--json", *arguments, status=status).stdout, parse_constant=lambda _: 1 / 0
    )


def rank(number, change=None, name=None, ranks=None):
    report = json.loads(STORED.read_text())
    report["origin"].update(rank=number, ranks=ranks)
    if change:
        change(report)
    path = Path(name or f"saved-{number}.json")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(report))
    return path


def linked(name, dump):
    Path(name).symlink_to(unpacked(dump))
    return name


def idle(report):
    report.update(roots=[], findings=[])


def moved(report):
    report["roots"][0]["lines"][0]["line"] += 1


def thinned(report):
    report["roots"][0]["lines"][0]["count"] = report["roots"][0]["count"] = 32


def faulted(report):
    report["findings"][0]["kind"] = "fault"


def test_a_format_1_file_still_opens():
    job = merged(STORED)
    assert job["inputs"][0].pop("name") == "rank 2"
    assert job["inputs"] == [
        {"rank": 2, "rank_from": "PMI_RANK", "file": str(STORED), "host": None, "group": 0}
    ]
    assert [(root["function"], root["line"], root["count"]) for root in job["roots"]] == [
        ("data", 36, 64)
    ]
    assert [finding["kind"] for finding in job["findings"]] == ["polling-loop"]


@pytest.mark.parametrize("name", ["misaligned", "missing_warps_bare"])
def test_one_dump_gives_its_triage(dump, name):
    debugger, core = dump(name), linked("a 'dump'\n é.core", name)
    assert run(core).stdout == debugger("tile triage --all")
    findings = merged(core)["findings"]
    assert [finding.pop("ranks") for finding in findings] == [core] * len(findings)
    assert findings == debugger.json("triage")["findings"]


@pytest.mark.parametrize(
    "change, respect, has, lacks",
    [
        (idle, "calls", "no live GPU thread", "polling-loop in data at data.cu:36"),
        (faulted, "calls", "fault in data at data.cu:36", "polling-loop in data at data.cu:36"),
        (moved, "lines", "threads in data at data.cu:37", "threads in data at data.cu:36"),
        (thinned, "counts", "32 threads in data at data.cu:36", "64 threads in data at data.cu:36"),
    ],
)
def test_it_names_the_rank_that_differs_and_how(change, respect, has, lacks):
    files = [rank(number, change if number == 7 else None) for number in reversed(range(12))]
    job = merged(*files)
    assert [each["rank"] for each in job["differs"]] == [7] and job["differs_in"] == respect
    usual, odd = job["groups"]
    assert (usual["ranks"], odd["has"][0], odd["lacks"][0]) == ("ranks 0-6, 8-11", has, lacks)
    text = run(*files).stdout
    assert text.startswith("Rank 7 differs from the other 11") and f"has {has}\n" in text


def test_ranks_merge_although_nvcc_scoped_their_functions_differently():
    def scoped(digest):
        def change(report):
            for named in (*report["roots"], *report["findings"]):
                named["function"] = f"_INTERNAL_{digest}_8_hangs_cu_1a2b::{named['function']}"

        return change

    job = merged(rank(0, scoped("b7ed8abf")), rank(1, scoped("09c4e511")), rank(2))
    assert len(job["groups"]) == len(job["roots"]) == 1
    assert {each["ranks"] for each in job["findings"]} == {"ranks 0-2"}


def test_without_a_majority_only_a_fault_stands_out():
    assert merged(rank(0), rank(1))["verdict"] == "All 2 ranks are alike."
    tied = merged(rank(0), rank(1, idle))
    assert tied["differs"] == [] and "None is the largest" in tied["verdict"]
    assert merged(rank(0, faulted), rank(1))["verdict"] == "Rank 0 differs from the other."


def test_ranks_come_from_the_record_and_then_from_the_name():
    names = [
        "run2/j1-rank_004.json",
        "rank.5/out.77",
        "frank2/core.6",
        "core_1700_node3_88",
        "rank9.json",
    ]
    files = [rank(1 if name == "rank9.json" else None, name=name) for name in names]
    assert [each["rank"] for each in merged(*files)["inputs"]] == [1, 4, 5, None, None]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["frank2/core.6", "core.10.json"], ["rank 6", "rank 10"]),
        (["hang1", "fault1", "hang2"], ["fault1", "hang1", "hang2"]),
        (["hang1", "fault2"], ["fault2", "hang1"]),
        (["a/core.1", "b/core.1", "b/core.2"], ["a/core.1", "b/core.1", "b/core.2"]),
    ],
)
def test_a_bare_number_is_a_rank_only_in_a_series(files, names, tmp_path):
    job = merged(*(rank(None, name=tmp_path / file) for file in files))
    assert [each["name"] for each in job["inputs"]] == names


def test_a_long_name_keeps_its_end():
    names = [f"{'long' * 20}-{end}" for end in "abc"]
    text = run(
        rank(None, name=names[0]), rank(None, name=names[1]), rank(None, idle, names[2])
    ).stdout
    assert f"{names[0]}, …:\n" in text and f"{names[2]}, unlike " in text


def test_missing_and_repeated_ranks_are_noted():
    files = [rank(0, ranks=6), rank(2, ranks=6), rank(2, idle, "again.json", 6), rank(3, ranks=6)]
    job = merged(*files)
    assert job["missing"] == "1 4-5"
    assert job["verdict"] == "again.json differs from the other 3."
    assert "Several files claim rank 2" in job["notes"][0]


def test_the_only_report_of_a_job_says_whose_it_is():
    assert run(rank(4, faulted, ranks=8)).stdout.startswith("In rank 4:\n")


def test_a_reformatted_or_extended_report_reads_the_same():
    report = json.loads(rank(1).read_text())
    text = json.dumps({**report, "later": {"key": [1]}}, indent=2, sort_keys=True)
    Path("saved-1.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert merged(rank(0), "saved-1.json")["verdict"] == "All 2 ranks are alike."


def test_bad_files_are_reported_and_the_rest_merged():
    good, core = STORED.read_bytes(), unpacked("split_sync").read_bytes()
    bad = {
        "is empty": b"\n",
        "is cut short": good[: len(good) // 2],
        "zero bytes": good[:100] + bytes(100),
        "not valid JSON": good + good,
        "not a report": b'{"schema": 1, "command": "stacks"}',
        "newer release": good.replace(b'"format": 1', b'"format": 2'),
        "already a merge": run("--json", STORED).stdout.encode(),
        '"count" is missing or damaged': good.replace(b'"count": 64', b'"count": -1'),
        '"roots" is missing or damaged': good.replace(b'"roots"', b'"boots"'),
        "nested more than": b'{"a": ' * 1000000,
        "more than 2500000 values": b'{"a": [' + b"0," * 3000000 + b"0]}",
        "unpack it": lzma.compress(good),
        "dump is cut short": core[: len(core) // 2],
        "not a GPU core dump.": REPORT[0].read_bytes()[:4096],
    }
    files = {cause: Path(f"bad-{number}") for number, cause in enumerate(bad)}
    for cause, content in bad.items():
        files[cause].write_bytes(content)
    files.update({"at most 256 MB": Path("huge"), "No such": Path("gone"), "plain": Path("pipe")})
    with open("huge", "wb") as huge:
        huge.truncate(1 << 32)
    os.mkfifo("pipe")
    done = run("--json", rank(0), *files.values(), rank(1), status=1)
    job = json.loads(done.stdout)
    assert job["verdict"] == "All 2 ranks are alike." and len(job["failures"]) == len(files)
    errors = {failure["file"]: failure["error"] for failure in job["failures"]}
    for cause, file in files.items():
        assert cause in errors[str(file)]
        assert f"tilescope: {file}: {errors[str(file)]}\n" in done.stderr
    assert run(*files.values(), status=2).stdout == ""


def test_a_reports_text_cannot_drive_the_terminal():
    def escapes(report):
        report["roots"][0]["function"] = report["roots"][0]["lines"][0]["file"] = "\033[2J"
        report["notes"] = ["\033[2J"]
        for key in ("kind", "message", "next", "tiles", "kernel_name", "function", "file"):
            report["findings"][0][key] = "\033[2J"

    done = run(rank(0), rank(1), rank(None, escapes, "\033[J"), "\033[K", status=1)
    assert "\ufffd[2J" in done.stdout and "\033" not in done.stdout + done.stderr


def test_wrong_usage_is_refused_before_anything_is_lost():
    saved = rank(0)
    before = saved.read_bytes()
    assert "would overwrite" in run("--html", saved, rank(1), status=2).stderr
    assert saved.read_bytes() == before
    assert "no option --fast" in run("--fast", saved, status=2).stderr
    assert "from 1 to" in run("--jobs", "0", saved, status=2).stderr
    assert "needs a value" in run(saved, "--html", status=2).stderr
    assert "Name one or more" in run(status=2).stderr


def test_dumps_and_reports_mix_and_a_terminal_shows_progress(monkeypatch):
    monkeypatch.setenv("SLURM_PROCID", "0")  # The merger's own rank is not the dumps'.
    files = [rank(0), linked("rank1.core", "data"), linked("rank2.core", "past_shared")]
    ours, theirs = pty.openpty()
    done = subprocess.run([*REPORT, *files], stdout=subprocess.PIPE, stderr=theirs, timeout=120)
    assert b"] 0 of 2 dumps" in os.read(ours, 4096)
    assert done.stdout.startswith(b"Rank 2 differs from the other 2.")
    assert b"data.cu:36" in done.stdout and b"has fault in" in done.stdout
    assert run(*files).stderr == ""


def page_of(*arguments):
    run("--html", "page.html", *arguments)
    return report_in(Path("page.html"))


def test_the_page_of_one_dump_has_cuda_gdbs_tables(dump):
    page = page_of("--directory", ROOT / "tests/kernels", ROOT / "tests/cores/data.core.xz")
    report = dump("data").json("report")
    assert page["tables"] == report["tables"] != [] and page["left_out"] == []
    assert page["findings"] == report["findings"]


def use_debugger(monkeypatch, commands):
    script = Path("debugger").resolve()
    script.write_text(f"#!/bin/bash\n{commands}\n")
    script.chmod(0o755)
    monkeypatch.setenv("CUDA_GDB", str(script))


HANGS = "echo $$ >pid.new; mv pid.new pid; exec sleep 100"


def has_ended():
    return not Path("/proc", Path("pid").read_text().strip()).exists()


def test_a_debugger_that_aborts_or_hangs_costs_only_the_tables(monkeypatch):
    for commands, reason in (("kill -ABRT $$", "crashed (Aborted)"), (HANGS, "no answer in 1 s")):
        use_debugger(monkeypatch, commands)
        page = page_of("--timeout", "1", unpacked("split_sync"))
        assert page["findings"] and page["tables"] == [] and reason in page["left_out"][0]
    assert has_ended()


def test_a_signal_ends_the_debugger_too(monkeypatch):
    use_debugger(monkeypatch, HANGS)
    with subprocess.Popen([*REPORT, "--html", "page.html", unpacked("split_sync")]) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == -signal.SIGTERM
    assert has_ended()


def test_a_dump_that_the_real_debugger_refuses():
    core = bytearray(unpacked("split_sync").read_bytes())
    core[-2000:] = b"\xff" * 2000
    Path("spoiled.core").write_bytes(core)
    (reason,) = page_of("spoiled.core")["left_out"]
    assert reason.startswith("Tables and arrays: cuda-gdb ") and "no program" not in reason


def test_only_the_page_of_one_dump_asks_for_a_debugger(monkeypatch):
    use_debugger(monkeypatch, "touch asked")
    run(unpacked("data"))
    run("--html", "job.html", unpacked("data"), unpacked("split_sync"))
    assert not Path("asked").exists()
    monkeypatch.setenv("CUDA_GDB", "/nowhere")
    assert "CUDA_GDB names /nowhere" in page_of(unpacked("data"))["left_out"][0]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")
def test_the_recipe_under_mpirun():
    for number in range(3):
        linked(f"rank-{number}.core", "missing_warps" if number == 1 else "two_spins")
    launcher = ["mpirun", "--host", "localhost:4", "--oversubscribe", "-n", "4"]
    launcher += ["--allow-run-as-root"] * (os.getuid() == 0)
    script = """command "$0" -nx -batch -ex "$1" \
        -ex "target cudacore rank-$OMPI_COMM_WORLD_RANK.core" -ex 'tile report --output %r.json' \
        || true"""
    subprocess.run([*launcher, "sh", "-c", script, CUDA_GDB, init_line()], check=True, timeout=120)
    job = merged(*Path().glob("*.json"))
    assert [(each["rank"], each["rank_from"]) for each in job["differs"]] == [
        (1, "OMPI_COMM_WORLD_RANK")
    ]
    assert [(root["function"], root["ranks"], root["count"]) for root in job["roots"]] == [
        ("two_spins", "ranks 0, 2", 2048),
        ("missing_warps", "rank 1", 384),
    ]
    assert job["missing"] == "3"
