"""The CUDA target's reading of machine code, against nvdisasm, for each generation of GPU."""

import json
import re
import shutil
import struct
import subprocess
import tarfile

import pytest

from harness import BUILD, ROOT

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
    "transfer": r"RED|LDGSTS|LDSM",
    "warpsync": r"WARPSYNC",
    "other": r"",
}


def address_of(section):
    return section << 20


def load(cubin):
    """Gives each function an address, as the driver does. Returns the sections' by name."""
    image = bytearray(cubin.read_bytes())
    (table,), (count, names) = (
        struct.unpack_from(*at) for at in [("<Q", image, 40), ("<HH", image, 60)]
    )
    headers = [struct.unpack_from("<IIQQQQIIQQ", image, table + 64 * n) for n in range(count)]
    named = {
        image[headers[names][4] + h[0] :][:200].split(b"\0")[0].decode(): n
        for n, h in enumerate(headers)
    }
    code = {name[6:]: n for name, n in named.items() if name.startswith(".text.")}

    def entries(name):
        _, _, _, _, start, size, _, _, _, step = headers[named[name]]
        return range(start, start + size, step)

    for n in code.values():
        struct.pack_into("<Q", image, table + 64 * n + 16, address_of(n))
    values = []
    for at in entries(".symtab"):
        section, value = struct.unpack_from("<HQ", image, at + 6)
        values.append(value + address_of(section) * (section in code.values()))
        struct.pack_into("<Q", image, at + 8, values[-1])
    for name in {".rel.debug_frame", ".rela.debug_frame"} & named.keys():
        for at in entries(name):
            offset, _, symbol = struct.unpack_from("<QII", image, at)
            place = headers[named[".debug_frame"]][4] + offset
            (addend,) = struct.unpack_from("<q", image, at + 16 if "rela" in name else place)
            struct.pack_into("<Q", image, place, values[symbol] + addend)
    cubin.write_bytes(image)
    return {name: address_of(n) for name, n in code.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not shutil.which("nvdisasm"):
        pytest.skip("there is no nvdisasm")
    made = tmp_path_factory.mktemp("cubins")
    with tarfile.open(ROOT / "tests/cubins/shapes.tar.xz") as cubins:
        for member in cubins:
            (made / member.name).write_bytes(cubins.extractfile(member).read())
    sources = ["tests/cubins/probe.c", "plugin/targets/cuda/cubin.c", BUILD / "plugin/libcore.a"]
    flags = ["-O1", "-D_GNU_SOURCE", "-Iplugin", "-Iinclude", "-lelf", "-lutf8proc", "-lm"]
    subprocess.run(["cc", *sources, *flags, "-o", made / "probe"], cwd=ROOT, check=True)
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
        r"^(\S+):|/\*(\w{4})\*/ +(@\S+ )?(.*?) *;", listing, re.M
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
            assert it["target"] == it["label"], it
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


def test_accesses(code):
    for it in matching(code, f"{KINDS['load']}|{KINDS['store']}"):
        name, text = it["text"].split()[0], re.sub(r"desc\[\w+\]", "", it["text"])
        assert (it["shared"], it["local"]) == (name[2:3] == "S", name[2:3] == "L"), it
        assert it["volatile"] == (name[0] == "L" and "STRONG" in name), it
        form = re.search(r"\[R(\d+)(?:\.64|\.X(\d+))?(?:\+(-?0x\w+))?\]", text)
        bits = re.search(r"\.[US]?(8|16|64|128)\b", name)
        size = int(bits[1]) // 8 if bits else 4
        assert it.get("access") == (
            form and [int(form[1]), int(form[2] or 1), int(form[3] or "0", 16), size]
        ), it


def test_no_written_register_is_taken_to_survive(code):
    result = r"(?!WARPSYNC|BAR|BRX|RET|CALL|NANOSLEEP)(\S+) (?:P\w, )?R(\d+)(?:,|$)"
    for it in matching(code, result):
        name, first = re.match(result, it["text"]).groups()
        if re.match(r"\w+SETP|R2UR|SYNCS", name) or it["next"] == 0:
            continue
        is_pair = re.search(r"\.64|\.WIDE|^DADD|^CS2R$", name)
        width = 4 if re.search(r"\.128|^HMMA|M88\.4", name) else 2 if is_pair else 1
        assert set(range(int(first), int(first) + width)) <= set(it["writes"]), it


def test_loops(code):
    spins = dict.fromkeys(["volatile", "uniform", "acquire", "lock"], "memory")
    spins.update(dict.fromkeys(["clock", "short_clock", "timer"], "clock"))
    if int(code[0]["build"].split("-")[0]) >= 90:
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
        written = {number for each in code[index - 3 : index + 1] for number in each["writes"]}
        for name in set(PTX_REGISTERS) & it.keys() - code[index - 1].keys():
            births += 1
            assert set(it[name]) & written, (name, it)
    assert births > 50 if code[0]["build"].endswith("G") else not births
