"""The CUDA target's reading of machine code, against nvdisasm, for each generation of GPU."""

import json
import re
import shutil
import subprocess
import tarfile

import pytest
from loaded_cubins import address_of, build_probe, load

from harness import ROOT

PTX_REGISTERS = [f"%{bank}{number}" for bank in ("r", "rd") for number in range(1, 5)]
KINDS = {
    "branch": r"BRA",
    "indirect": r"RET|BRX|CALL\S* R\d",
    "call": r"CALL",
    "exit": r"EXIT",
    "barrier": r"BAR\.(SYNC|RED)",
    "cluster": r"UCGABAR_WAIT",
    "mbarrier": r"SYNCS\.PHASECHK",
    "clock": r"NANOSLEEP|.*SR_(CLOCK|GLOBALTIMER)",
    "load": r"LD[GSL]?\b",
    "store": r"ST[GSL]?\b",
    "atomic": r"ATOM",
    "transfer": r"REDG?\b|LDGSTS|LDSM",
    "warpsync": r"WARPSYNC",
    "other": r"",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("nvdisasm"):
        pytest.skip("there is no nvdisasm")
    made = tmp_path_factory.mktemp("cubins")
    with tarfile.open(ROOT / "tests/cubins/shapes.tar.xz") as cubins:
        for member in cubins:
            (made / member.name).write_bytes(cubins.extractfile(member).read())
    build_probe("probe", made)
    return made


@pytest.fixture(
    scope="module",
    params=[f"{sm}-{build}" for sm in (75, 80, 90, 100, 120) for build in ("G", "O3")],
)
def code(request, folder):
    """What Tilescope makes of each instruction, with nvdisasm's `guard`, `text` and `label`."""
    cubin = folder / f"{request.param}.cubin"
    listing = subprocess.check_output(["nvdisasm", "-c", cubin], text=True)
    starts = load(cubin)
    output = subprocess.check_output(
        [folder / "probe", cubin, str(starts["works"]), *PTX_REGISTERS]
    )
    decoded = {each["pc"]: each for each in map(json.loads, output.splitlines())}
    labels, waiting, seen = {}, [], []
    for label, offset, guard, text in re.findall(
        r"^(\S+):|/\*(\w{4,})\*/ +(@\S+ )?(.*?) *;", listing, re.M
    ):
        if label.startswith(".text."):
            start = starts[label[6:]]
        elif label:
            waiting.append(label)
        else:
            pc = start + int(offset, 16)
            labels.update(dict.fromkeys(waiting, pc))
            waiting.clear()
            seen.append({**decoded[pc], "guard": guard, "text": text, "build": request.param})
    for each in seen:
        each["label"] = labels.get("".join(re.findall(r"`\((.*)\)$", each["text"])))
    assert len(seen) == len(decoded) > 500
    return seen


def matching(code, pattern, function=""):
    found = [
        it for it in code if re.match(pattern, it["text"]) and re.search(function, it["function"])
    ]
    assert found, pattern
    return found


def test_kinds_and_flow(code):
    for it in code:
        text = it["text"]
        kind = next(kind for kind, pattern in KINDS.items() if re.match(pattern, text))
        assert it["kind"] == kind, it
        assert it["conditional"] == bool(it["guard"] or re.match(r"BRA\S* !?U?P\d", text)), it
        assert (it["returns"], it["jumps"]) == (text.startswith("RET"), text.startswith("BRX")), it
        if kind in ("branch", "call"):
            # The driver's own functions have no address here.
            assert it["target"] == (it["label"] or 0), it
        if kind in ("branch", "exit"):
            assert bool(it["next"]) == bool(
                it["conditional"] or re.match(r"BRA\.(DIV|CONV|U)", text)
            ), it


def test_barriers(code):
    for it in matching(code, KINDS["barrier"]):
        words = re.findall(r" (R\d+|0x\w+)", it["text"]) + ["0x0"]
        assert it["operands"] == [w if w[0] == "R" else str(int(w, 16)) for w in words[:2]], it
    behind = 0
    for it in code:
        assert it["behind"] in (0, behind), it
        if it["pc"] == behind + 16 and it["pc"] % address_of(1):
            assert it["behind"], it
        if it["kind"] != "other":
            behind = it["pc"] if it["kind"] in ("barrier", "cluster") else 0


def access_in(it):
    """The operands of its last address, in the probe's order."""
    name, operand = it["text"].split()[0], re.findall(r"\[([^]]*)\]", it["text"])[-1]
    words = 1 if re.match(r"(LD|ST)[SL]|ATOMS", name) else 2
    base = re.search(r"\bR(\d+)(\.U32)?(?:\.X(\d+))?", operand)
    uniform, offset = re.search(r"UR(\d+)", operand), re.search(r"-?0x\w+", operand)
    bits = re.search(r"\.[USF]?(8|16|64|128|256)\b", name)
    return [
        *([int(base[1]), 1 if base[2] else words, int(base[3] or 1)] if base else [255, 0, 1]),
        *([int(uniform[1]), words] if uniform else [0, 0]),
        int(offset[0], 16) if offset else 0,
        16 if name.startswith("LDSM") else int(bits[1]) // 8 if bits else 4,
    ]


def test_accesses(code):
    for it in matching(code, f"{KINDS['load']}|{KINDS['store']}"):
        name = it["text"].split()[0]
        assert (it["shared"], it["local"]) == (name[2:3] == "S", name[2:3] == "L"), it
        assert it["volatile"] == (name[0] == "L" and "STRONG" in name), it
    for it in matching(code, "|".join(KINDS[k] for k in ("load", "store", "atomic", "transfer"))):
        assert it.get("access") == access_in(it), it


def test_no_written_register_is_taken_to_survive(code):
    result = r"(?!WARPSYNC|BAR|BRX|RET|CALL|NANOSLEEP)(\S+) (?:P\w, )?R(\d+)(?:,|$)"
    for it in matching(code, result):
        name, first = re.match(result, it["text"]).groups()
        if re.match(r"\w+SETP|R2UR|SYNCS", name) or it["next"] == 0:
            continue
        is_pair = re.search(r"\.64|\.WIDE|^DADD|^CS2R$", name)
        width = 4 if re.search(r"\.128|\.256|^HMMA|M88\.4", name) else 2 if is_pair else 1
        assert set(range(int(first), int(first) + width)) <= set(it["writes"]), it
        if second := re.match(r"LDG\S*\.256 R\d+, R(\d+)", it["text"]):
            assert set(range(int(second[1]), int(second[1]) + 4)) <= set(it["writes"]), it


def architecture_of(code):
    return int(code[0]["build"].split("-")[0])


def test_the_newer_instructions_are_in_the_sample(code):
    if code[0]["build"].endswith("O3"):
        matching(code, r"LD\.E.*\[R\d+(\.64)?\+-0x")
        matching(code, r"ST\.E.*\[R\d+(\.64)?\+0x")
    if architecture_of(code) == 80:
        matching(code, r"ATOMS\.ARRIVE")
    if code[0]["build"] in ("100-O3", "120-O3"):
        matching(code, r"LDG\S*\.256.*\+-0x")
        matching(code, r"STG\S*\.256.*\+-0x")


def test_only_the_wait_itself_is_a_wait_for_an_mbarrier(code):
    if architecture_of(code) < 90:
        assert "mbarrier" not in {it["spin"] for it in matching(code, "", "^(accesses|offsets)$")}
        return
    for it in matching(code, r"FADD|FMUL|STG?\b|UCGABAR_WAIT|EXIT", "^works_between_waits$"):
        assert not it["spin"], it
    assert matching(code, KINDS["mbarrier"], "^works_between_waits$")[-1]["spin"] == "mbarrier"


def test_loops(code):
    spins = dict.fromkeys(["volatile", "uniform", "acquire", "lock", "shared"], "memory")
    spins.update(dict.fromkeys(["clock", "short_clock", "timer"], "clock"))
    if architecture_of(code) >= 80:
        spins.update(dict.fromkeys(["parity", "even_parity"], "mbarrier"))
    if architecture_of(code) == 80:
        waits = {it["spin"] for it in matching(code, "", "library_barrier|poll_with")}
        assert waits - {"", "endless"} == {"mbarrier"}
    if architecture_of(code) >= 90:
        spins["mbarrier"] = "mbarrier"
    for name, kind in [*((f"spins_on_{n}", kind) for n, kind in spins.items()), ("works", "")]:
        branches = matching(code, "BRA", f"^{name}$")
        assert [it["dead"] for it in branches] == [0] * (len(branches) - 1) + [1], name
        edges = [(it["spin"], it["polls"]) for it in branches if it["label"] < it["pc"]]
        assert (kind, name not in ("works", "spins_on_lock")) in edges, name
    exits = [it["last"] for it in matching(code, "EXIT", "^offsets$")]
    assert exits[0] == sum(exits) == 1


def test_call_frames(code):
    (call,) = matching(code, "CALL", "recurses$")
    if call["build"].endswith("O3"):  # Its rules are expressions, which are left to the debugger.
        assert "frame" not in call
        return
    before = [it["text"] for it in matching(code, "", "recurses$") if it["pc"] < call["pc"]]
    size = int(re.search(r"R1, -(0x\w+)", "\n".join(before))[1], 16)
    saves = re.findall(r"STL \[R1(?:\+(0x\w+))?\], (R\d+)", "\n".join(before))
    saved = {register: int(offset or "0", 16) - size for offset, register in saves}
    assert saved and call["frame"] == {"base": [1, size], **saved}


def test_register_maps(code):
    """A PTX register's home begins just after that machine register has been written."""
    births = 0
    for index, it in enumerate(code[3:], 3):
        recent = code[index - 3 : index + 1]
        if any(each["kind"] == "branch" for each in recent):  # It may come from another block.
            continue
        written = {number for each in recent for number in each["writes"]}
        for name in set(PTX_REGISTERS) & it.keys() - code[index - 1].keys():
            births += 1
            assert set(it[name]) & written, (name, it)
    assert births > 50 if code[0]["build"].endswith("G") else not births
