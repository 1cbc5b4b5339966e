"""Catches of writes and reads. Element i of accesses.cu's guard begins as 7000 + i."""

import pytest

from gpu.gated import Session, position, program
from harness import architecture, at, line_of

READY = at("accesses.cu", "READY")
RESULT = "RESULT no error: 8005 8007 14019 7029"
COPIES = [("cuMemset", 7030, 0x01010101), ("cuMemcpy", 7031, 7029)]


def has_bulk_copies():
    return int(architecture().strip("sm_af")) >= 90


def accesses(session, command):
    """Each stop as its kind, line, launch, and old and new values; a copy as its call."""
    seen = []
    for stop in session.stops(command):
        caught = stop["catch"]
        if caught["call"]:
            seen.append((caught["call"][:8], caught["old"], caught["new"]))
            continue
        assert (*position(stop)[1:], caught["count"]) == (2500, 37, 1)
        line = session.line_in("accesses.cu", caught)
        seen.append((caught["kind"], line, stop["launch"], caught["old"], caught["new"]))
    assert RESULT in session.shown
    return seen


def expected(*stops):
    return [
        (kind, line_of("accesses.cu", mark), *rest)
        for kind, mark, *rest in stops
        if "BULK" not in mark or has_bulk_copies()
    ]


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_each_kind_of_access_to_global_memory(build):
    # With -G a vector is stored in four parts, from the last.
    four = [("write", "FOUR", 0, 7000 + i, 8000 + i) for i in (7, 6, 5, 4)]
    with Session(program("accesses.cu", build)) as session:
        session("tile catch write total")
        session(f"tbreak {READY}")
        session("run")
        session("tile catch write --bytes 128 guard")
        session("tile catch read --bytes 32 &guard[12]")
        assert (
            accesses(session, "continue")
            == expected(
                ("write", "STORE", 3, 7000, 8003),
                ("write", "STORE", 4, 7001, 8004),
                ("write", "STORE", 5, 7002, 8005),
                *(four if build == "debug" else four[-1:]),
                ("write", "BYTE", 0, 7008, 7008 + (1 << 24)),
                ("write", "EXCHANGE", 0, 7009, 8009),
                ("write", "ADD", 0, 7010, 14019),
                ("write", "SWAP", 0, 7011, 8011),
                ("read", "LOAD", 0, 7012, None),
                ("write", "TOTAL", 0, 4242, 7012),
                ("read", "COPY_IN", 0, 7013, None),
                ("read", "BULK_IN", 0, 7016, None),
                ("write", "BULK_OUT", 0, 7020, 7016),
            )
            + COPIES
        )


@pytest.mark.parametrize("build", ["debug", "optimised"])
def test_values_kernels_and_launches_narrow_a_catch(build):
    with Session(program("accesses.cu", build)) as session:
        session(f'tile catch write --at {READY} --bytes 32 guard --where "$value == 8004"')
        session(f"tile catch write --at {READY} --bytes 48 guard --in-kernel store --launch 5")
        assert accesses(session, "run") == expected(
            ("write", "STORE", 4, 7001, 8004),
            ("write", "STORE", 5, 7002, 8005),
            ("write", "FOUR", 0, 7004, 8004),
        )


def test_shared_memory_chosen_at_a_stop():
    with Session(program("accesses.cu")) as session:
        session(f"tile break {at('accesses.cu', 'STAGE')} --tile 2500 --thread 37")
        session("run")
        assert session.json("catch write --bytes 32 &s[0]")["space"] == "shared"
        session("tile catch read s[1]")
        # Shared memory begins with whatever an earlier tile left there.
        seen = [
            (kind, line, old if kind == "read" else new)
            for kind, line, _, old, new in accesses(session, "continue")
        ]
        assert seen == expected(
            ("write", "SHARED_STORE", 8100),
            ("write", "COPY_IN", 7013),
            ("read", "SHARED_LOAD", 7013),
            ("write", "BULK_IN", 7016),
        )


def test_code_with_no_ptx_is_named_by_its_launch_and_said_to_be_unseen():
    with Session(program("accesses.cu", "no_ptx")) as session:
        session(f"tile catch write --at {READY} guard[1]")
        session(f"tile catch write --at {READY} --bytes 8 &guard[30]")
        session("tile catch nan")
        stops = list(session.stops("run"))
        assert [(stop["catch"]["old"], stop["catch"]["new"]) for stop in stops] == [
            (7001, 8004),
            *(copy[1:] for copy in COPIES),
        ]
        assert "launch 4 of store has changed guard[1] from 7001 to 8004" in stops[0]["shown"]
        assert RESULT in session.shown
        assert "cannot see into" in session.shown and "store_four (no PTX)" in session.shown
