"""What `tilescope emulate` makes of findings: words, files, suppressions, choices and statuses."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from race_cases import run

from conformance.hosts import debugger_for
from harness import BUILD, emulated, line_of, report_in, source_path

SOURCE = "races/reports.cu"
FILES = ["--json", "out.json", "--sarif", "out.sarif", "--html", "out.html"]


def line(mark):
    return line_of(SOURCE, mark)


def place(mark):
    return f"reports.cu:{line(mark)}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """nvcc's optimised build, in a repository whose names need escaping."""
    root = tmp_path_factory.mktemp("project")
    for folder in (".git", "build", "my kernels é#"):
        (root / folder).mkdir()
    source = shutil.copy(source_path(SOURCE), root / "my kernels é#")
    command = ["nvcc", "-arch=compute_90", "-g", "-lineinfo", source, "-o", root / "program"]
    subprocess.run(command, check=True)
    return root


@pytest.fixture
def emulate(project, tmp_path):
    def start(options, *steps, command="emulate", program=project / "program", cwd=tmp_path):
        words = [BUILD / "tilescope", command, *options, program, *steps]
        environment = {**os.environ, "TMPDIR": str(tmp_path), "TILESCOPE_EMULATE": "1"}
        done = subprocess.run(
            words, cwd=cwd, env=environment, capture_output=True, text=True, timeout=60
        )
        assert not list(tmp_path.glob("tilescope-*"))
        if (cwd / "out.json").exists():
            done.report = json.loads((cwd / "out.json").read_text())
            done.kinds = [each.get("hazard", each)["kind"] for each in done.report["findings"]]
        return done

    return start


def test_both_sides_have_their_calls(emulate):
    expected = []
    for thread, call in (0, "first call"), (32, "second call"):
        expected += [
            f"  thread {thread} of tile 0 writes it at {place('store')}",
            f"    in store, called at {place('put')}",
            f"    in cells::put<1>, called at {place(call)}",
        ]
    expected += [
        f"  in kernel calls, launched at {place('launch')}",
        f"  the memory was allocated at {place('made')}",
        "  Give each thread its own element, let only one write, or use an atomic.",
        "tilescope: found 1 hazard.",
    ]
    for done in run(emulated(SOURCE, "--races"), "calls"), emulate(["--races"], "calls"):
        assert done.stderr.replace("cells::store", "store").splitlines()[1:] == expected


@pytest.mark.parametrize(
    ("steps", "status", "own", "kinds"),
    [
        (["reverse"], 0, (0, None), []),
        (["fail"], 3, (3, None), []),
        (["abort"], -signal.SIGABRT, (None, signal.SIGABRT), []),
        (["third"], 99, (0, None), ["write-after-write"]),
        (["third", "fail"], 99, (3, None), ["write-after-write"]),
        (["third", "_exit"], 99, (0, None), ["write-after-write"]),
        (["third", "abort"], 99, (None, signal.SIGABRT), ["write-after-write"]),
        (["third", "kill"], 99, (None, signal.SIGKILL), ["write-after-write"]),
        (["copy", "write"], 99, (0, None), ["fault", "stream-race"]),
        (["assert"], 99, (0, None), ["fault"]),
        (["deadlock"], 99, (1, None), ["deadlock"]),
    ],
)
def test_the_files_are_written_however_it_ends(emulate, tmp_path, steps, status, own, kinds):
    done = emulate(["--races", *FILES], *steps)
    assert (done.returncode, done.kinds) == (status, kinds)
    assert (done.report["status"], done.report["signal"]) == own
    assert report_in(tmp_path / "out.html")["findings"] == done.report["findings"]
    [sarif] = json.loads((tmp_path / "out.sarif").read_text())["runs"]
    rules = sarif["tool"]["driver"]["rules"]
    assert [rules[each["ruleIndex"]]["id"] for each in sarif["results"]] == kinds
    mark = {"write": "bad write", "assert": "insist", "deadlock": "forever"}.get(steps[-1])
    if mark:
        assert done.report["findings"][0]["line"] == line(mark)


def test_sarif_is_from_the_repositorys_top_and_outlasts_moved_lines(emulate, project):
    def result():
        emulate(["--races", "--sarif", "out.sarif"], "calls", cwd=project / "build")
        return json.loads((project / "build/out.sarif").read_text())["runs"][0]["results"][0]

    def line_at(location):
        return location["physicalLocation"]["region"]["startLine"]

    first = result()
    artifact = first["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact == {"uri": "my%20kernels%20%C3%A9%23/reports.cu", "uriBaseId": "%SRCROOT%"}
    related = [line_at(each) for each in first["relatedLocations"]]
    assert related == [line("store"), line("launch"), line("made")]
    stack = [line_at(each["location"]) for each in first["stacks"][1]["frames"]]
    assert stack == [line(mark) for mark in ("store", "put", "first call", "launch")]

    source = project / "my kernels é#/reports.cu"
    source.write_text("\n\n" + source.read_text())
    command = ["nvcc", "-arch=compute_90", "-g", "-lineinfo", source, "-o", project / "moved"]
    subprocess.run(command, check=True)
    emulate(["--races", "--sarif", "out.sarif"], "calls", cwd=project, program=project / "moved")
    [moved] = json.loads((project / "out.sarif").read_text())["runs"][0]["results"]
    assert line_at(moved["locations"][0]) == line("store") + 2
    assert moved["partialFingerprints"] == first["partialFingerprints"]


def test_the_processes_of_a_script_are_merged_and_heard(emulate, project):
    script = 'cd /; "$0" third 2>/dev/null & "$0" third calls 2>/dev/null; "$0" reverse; wait'
    done = emulate(["--races", *FILES], "-c", script, project / "program", program="sh")
    assert (done.returncode, done.kinds) == (99, ["write-after-write"] * 2)
    assert [each["hazard"]["count"] for each in done.report["findings"]] == [62, 1]
    assert len(done.report["processes"]) == 3
    assert done.stderr.count("tilescope: write-after-write") == 2


def test_an_interrupt_reaches_the_program_and_ends_both(project, tmp_path):
    words = [BUILD / "tilescope", "emulate", "--races", *FILES, project / "program"]
    with subprocess.Popen([*words, "third", "pause"], cwd=tmp_path, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"ready\n"
        job.terminate()
        assert job.wait(30) == -signal.SIGTERM
    assert len(json.loads((tmp_path / "out.json").read_text())["findings"]) == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--json", "none/out.json"], "Cannot write none/out.json"),
        (["--sarif", "notes"], "would overwrite notes"),
        (["--json", "same", "--html", "same"], "Two options name same"),
        (["--suppress", "none"], "Cannot read the suppressions in none"),
        (["--suppress", "notes"], 'In line 3 of notes, "rae" is no kind'),
        (["--tile", "5-2"], "runs backwards"),
        (["--kernel", "0"], "a kernel's name"),
    ],
)
def test_bad_input_is_refused_before_the_run(emulate, tmp_path, options, words):
    (tmp_path / "notes").write_text("# Mine\n\nrae calls\n")
    done = emulate(options, "ran", program="echo")
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ("waw", ["copy"]),
        ("*", []),
        ("*-race,uninit  copy_in_*", ["store", "third tile"]),
        ("* cudaMemsetAsync", ["store", "third tile"]),
        ("* put", ["third tile", "copy"]),
        ("* cells::put<1>", ["third tile", "copy"]),
        ("waw third_tile # Known", ["store", "copy"]),
        (f"* {place('first call')}", ["third tile", "copy"]),
        (f"* my kernels*/rep*.cu:1-{line('put')}", ["third tile", "copy"]),
        ("* reports.cu", []),
        (f"* {place('launch')}", ["store", "third tile", "copy"]),
        ("* ports.cu", ["store", "third tile", "copy"]),
    ],
)
def test_suppressions(emulate, tmp_path, rule, left):
    (tmp_path / "rules").write_bytes(f"\ufeff# Ours\r\n{rule}\r\nraw gone\r\n".encode())
    done = emulate(["--suppress", "rules", "--json", "out.json"], "calls", "third", "copy")
    assert [each["line"] for each in done.report["findings"]] == [line(mark) for mark in left]
    assert (done.returncode, done.report["suppressed"]) == (99 if left else 0, 3 - len(left))
    unused = [each["line"] for each in done.report["unused_suppressions"]]
    assert unused == ([2, 3] if len(left) == 3 else [3]) and "line 3 (raw gone)" in done.stderr


def test_a_program_of_tilescope_cc_takes_the_variables(tmp_path):
    program, rules = emulated(SOURCE, "--races"), tmp_path / "rules"
    rules.write_text("waw calls\nraw gone\n")
    done = run(program, "calls", TILESCOPE_RACES_SUPPRESS=str(rules))
    assert done.returncode == 0 and done.stderr.splitlines() == [
        "tilescope: 1 hazard was suppressed.",
        "tilescope: These suppressions matched nothing: line 2 (raw gone).",
    ]
    assert run(program, "third", TILESCOPE_RACES_TILE="0-1;3").returncode == 0
    assert run(program, "reverse", TILESCOPE_RACES_KERNEL="typo").returncode == 1


@pytest.mark.parametrize(
    ("options", "tiles", "lines"),
    [
        (["--kernel", "third*"], 4, ["third tile"]),
        (["--kernel", "calls", "--kernel", "reverse"], 5, ["store"]),
        (["--tile", "1-3:2"], 7, []),
        (["--tile", "0", "--tile", "2,0,0"], 9, ["store", "third tile"]),
    ],
)
def test_a_choice_checks_only_its_part_and_gives_no_false_alarm(emulate, options, tiles, lines):
    done = emulate([*options, "--json", "out.json"], "reverse", "calls", "third", "relay")
    assert [each["line"] for each in done.report["findings"]] == [line(mark) for mark in lines]
    assert f"Only a part was checked for hazards: {tiles} of 16 tiles" in done.stderr


@pytest.mark.parametrize("options", [["--kernel", "typo"], ["--tile", "4"]])
def test_a_choice_of_nothing_is_not_a_clean_result(emulate, options):
    done = emulate([*options, "--json", "out.json"], "third")
    assert (done.returncode, done.kinds) == (2, ["not-checked"])
    assert "none was checked" in done.stderr and "found no" not in done.stderr


def test_it_goes_on_past_bad_reads_but_not_writes(emulate):
    done = emulate(["--keep-going", "--json", "out.json"], "reads", "write")
    assert (done.returncode, done.stdout) == (99, "7\n")
    fault, *reads = done.report["findings"]
    assert (fault["kind"], fault["line"]) == ("fault", line("bad write"))
    assert sorted((each["line"], each["hazard"]["count"]) for each in reads) == [
        (line("past"), 32),
        (line("null"), 32),
    ]
    assert done.kinds[1:] == ["bad-access"] * 2 and "null pointer" in done.stderr
    assert emulate(["--races", "--json", "out.json"], "reads").kinds == ["fault"]


def test_run_gives_the_same_findings_and_a_page(emulate, tmp_path):
    done = emulate(["--json", "--html", "out.html"], "write", command="run")
    [finding] = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["kind"], finding["line"]) == (99, "fault", line("bad write"))
    assert report_in(tmp_path / "out.html")["findings"][0]["message"] == finding["message"]


@pytest.mark.parametrize("kind", ["gdb", "cuda-gdb", "lldb"])
def test_a_debugger_stops_in_the_hosts_call(kind, tmp_path, monkeypatch):
    program, rules = emulated(SOURCE, "--races"), tmp_path / "rules"
    rules.write_text("waw third_tile\n")
    monkeypatch.setenv("TILESCOPE_RACES_SUPPRESS", str(rules))
    with debugger_for(kind, program) as debugger:
        debugger("tile races on")
        stop = debugger.run("copy third")
        assert f"cudaMemcpyAsync reads it at {place('copy')}" in stop
        assert debugger.value("one != two") == "true"
        [finding] = debugger.json("triage")["findings"]
        assert finding["hazard"]["second"]["call"] == "cudaMemcpyAsync"
        assert "exited" in debugger.resume()
        assert "1 hazard was suppressed" in debugger("tile races")


def test_a_suppressed_race_does_not_come_back_as_an_uninitialised_read(tmp_path):
    rules = tmp_path / "rules"
    rules.write_text("raw,war transpose\n")
    done = run(emulated("mistakes.cu", "--races"), "race", TILESCOPE_RACES_SUPPRESS=str(rules))
    assert (done.stderr, done.returncode) == ("tilescope: 1 hazard was suppressed.\n", 0)
