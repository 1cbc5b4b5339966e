"""The analyses of machine code give the same answers with gates as without."""

import json
import re
import shutil
import subprocess
import tarfile
from collections import defaultdict

import pytest
from loaded_cubins import build_probe, load

from harness import ROOT

OWN, IN_GATE, IN_GATE_FUNCTION = range(3)


def disassemble(cubin, starts):
    """Each instruction's text, and its line of source, by address."""
    listing = subprocess.check_output(["nvdisasm", "-c", "-g", cubin], text=True)
    found, line = {}, 0
    pattern = r'^\.text\.(\S+):|", line (\d+)|/\*(\w{4,})\*/ +(?:@\S+ )?(.*?) *;'
    for section, number, offset, text in re.findall(pattern, listing, re.M):
        if section:
            start, line = starts[section], 0
        elif number:
            line = int(number)
        else:
            found[start + int(offset, 16)] = {"text": text, "line": line}
    return found


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The instructions of each function of each cubin."""
    if not shutil.which("nvdisasm"):
        pytest.skip("there is no nvdisasm")
    folder = tmp_path_factory.mktemp("gated")
    probe, read = build_probe("gates_probe", folder), {}
    with tarfile.open(ROOT / "tests/cubins/gated.tar.xz") as cubins:
        for member in cubins:
            cubin, original = folder / member.name, folder / "original"
            cubin.write_bytes(cubins.extractfile(member).read())
            shutil.copy(cubin, original)
            starts = load(cubin)
            listed = disassemble(original, starts)
            read[cubin.stem] = defaultdict(list)
            output = subprocess.check_output([probe, cubin, str(starts["works"])])
            for each in map(json.loads, output.splitlines()):
                read[cubin.stem][each["function"]].append(each | listed[each["pc"]])
    return read


def kernels(functions):
    return {name: code for name, code in functions.items() if not name.startswith(("_", "$"))}


def opcode(it):
    return re.match(r"\w+", it["text"])[0]


def test_debug_code_does_the_same_things_in_the_same_loops(builds):
    def actions(code):
        return [
            (opcode(it), it["line"], it["spin"], it["loops"], it.get("polls"), it["has_trap"])
            for it in code
            if it["acts"] and opcode(it) not in ("LDL", "STL")
        ]

    plain = kernels(builds["plain-G"])
    assert len(plain) >= 8
    for name, code in plain.items():
        assert actions(builds["gated-G"][name]) == actions(code), name


def test_optimised_code_has_the_same_spins_and_traps(builds):
    def verdicts(code):
        spins = {it["spin"] for it in code if it["acts"]} - {0}
        polls = any(it.get("polls") for it in code)
        endless = any("endless" in it["loops"] for it in code if it["acts"])
        return spins, polls, endless, code[0]["has_trap"]

    for name, code in kernels(builds["plain-O3"]).items():
        assert verdicts(builds["gated-O3"][name]) == verdicts(code), name


@pytest.mark.parametrize("build", ["gated-G", "gated-O3"])
def test_each_trap_and_call_of_a_gate_is_known(builds, build):
    seen = set()
    for name, code in builds[build].items():
        for it, after in zip(code, code[1:]):
            if "__tilescope_" in name:
                assert it["where"] == IN_GATE_FUNCTION and not it["has_trap"], it
            elif it["text"].startswith("CALL") and "__tilescope_" in it["text"]:
                assert it["gate"] and not it["call"], it
                assert (it["hidden_calls"], it["callee_shown"]) == (1, it["shown"]), it
            is_trap = opcode(it) == "BPT" and it["gate"]
            assert after["after_trap"] == is_trap, after
            if is_trap and it["where"] == IN_GATE:
                assert (after["where"], after["site"]) == (IN_GATE, it["site"])
                seen.add(it["letter"])
    assert seen >= set("owrf" if build == "gated-O3" else "lowrf")


def test_a_debug_gate_is_straight_code_that_begins_its_line(builds):
    for name, code in kernels(builds["gated-G"]).items():
        starts = {it["pc"] for it in code if it["pc"] == it["begin"] and it["letter"] in "el"}
        for it in code:
            if it["gate"] and not it["after_trap"] and not it["barrier"]:
                assert it["begin"] <= it["pc"] < it["end"], it
                assert (it["next"], it["branch"], it["call"]) == (it["pc"] + 16, 0, 0), it
        firsts = {it["line"]: it["pc"] for it in reversed(code)}
        for line in {it["line"] for it in code if it["acts"]} - {code[0]["line"]}:
            assert firsts[line] in starts, (name, line)


def test_branches_lead_to_the_same_lines(builds):
    def lines(code):
        at = {it["pc"]: it for it in code}
        shown, ends = [], []
        for target in (at[it["branch"]] for it in code if it["branch"] in at):
            shown.append(at[target["shown"]]["line"])
            while target["inside"]:
                target = at[target["next"]]
            ends.append(target["line"])
        return shown, ends

    for name in ("branches", "works", "forgets_to_count", "traps"):
        assert lines(builds["gated-G"][name]) == lines(builds["plain-G"][name]), name


def test_only_an_idle_gate_is_known_to_keep_the_registers_of_its_call(builds):
    keeps = [it["keeps"] for it in builds["gated-G"]["works"] if "keeps" in it]
    assert len(keeps) > 5 and all(each == [1, 0] for each in keeps)


def test_loads_are_traced_to_the_same_ptx(builds):
    def loaded(build):
        code = [it for each in kernels(builds[build]).values() for it in each]
        return sorted(
            (it["line"], it["writes"]) for it in code if it["acts"] and opcode(it) == "LD"
        )

    assert loaded("gated-G") == loaded("plain-G") != []


def test_the_gate_before_a_barrier_stands_for_it(builds):
    gate, barrier = (it for it in builds["gated-G"]["branches"] if it["barrier"])
    assert gate["pc"] == gate["begin"] and opcode(barrier) == "BAR"
    assert gate["next"] == barrier["next"]
