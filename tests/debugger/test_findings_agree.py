"""Findings against the stacks of the same dump. `tilescope report` gives both as cuda-gdb does."""

import collections
import json
import struct
import subprocess

import pytest

import dump_files as parts
from harness import BUILD, ROOT, unpacked

NAMES = sorted(path.name.split(".")[0] for path in ROOT.glob("tests/cores/*.core.xz"))


def report_of(dump):
    return json.loads(subprocess.check_output([BUILD / "tilescope", "report", "--json", dump]))


def threads_at(roots, stack):
    """How many threads the tree of stacks has on every line of this stack."""
    nodes, counts = roots, []
    for function, line in reversed(stack):
        nodes = [each for each in nodes if each["function"] == function]
        lines = [each for node in nodes for each in node["lines"]]
        counts.append(sum(each["count"] for each in lines if each["line"] == line))
        nodes = [child for node in nodes for child in node["children"]]
    return min(counts)


def stack_of(frames):
    return tuple((each["function"], each["line"]) for each in frames)


def count_of(ranges):
    ends = [[int(end) for end in each.split("-")] for each in ranges.split()]
    return sum(each[-1] - each[0] + 1 for each in ends)


@pytest.mark.parametrize("name", NAMES)
def test_places_and_counts_are_those_of_the_stacks(name):
    report = report_of(unpacked(name))
    claims = collections.defaultdict(set)
    for finding in report["findings"]:
        assert (finding["function"], finding["line"]) in stack_of(finding["frames"])
        assert ("stands_at" in finding) == ("`tile stacks` shows" in finding["message"])
        if finding["kind"] == "fault" or "stands_at" in finding:  # Others may stand there too.
            stack = stack_of(finding.get("stands_at", finding["frames"]))
            assert threads_at(report["roots"], stack) >= finding["threads"]
            continue
        groups = finding.get("waiters", [finding])
        assert sum(each["threads"] for each in groups) == finding["threads"]
        for group in groups:
            claims[stack_of(group["frames"])].add((finding["tiles"], group["threads"]))
    for stack, groups in claims.items():
        claimed = sum(count_of(tiles) * threads for tiles, threads in groups)
        found = threads_at(report["roots"], stack)
        # Without lines, the stacks cannot tell one place of a function from another.
        assert claimed == found if stack[0][1] else claimed <= found


def test_one_fault_on_every_sm_is_one_finding(tmp_path):
    illegal_address = 14
    dump = parts.Dump(unpacked("grid_barrier").read_bytes())
    for sms in dump.all(parts.SMS):
        for at in sms.rows():
            struct.pack_into("<I", sms.data, at + 8, illegal_address)
    for lanes in dump.all(parts.LANES):
        for at in lanes.rows()[1:]:  # Thread 0 stands elsewhere.
            struct.pack_into("<I", lanes.data, at + 32, illegal_address)
    (tmp_path / "gpu.core").write_bytes(dump.encode())
    (fault,) = report_of(tmp_path / "gpu.core")["findings"]
    assert (fault["tiles"], fault["warps"]) == ("0-131", 264)
    assert fault["message"].startswith("264 warps faulted")
