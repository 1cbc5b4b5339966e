import pytest

from harness import Debugger, Terminal, unpacked


def test_both_spellings_are_one_setting():
    with Debugger(executable="gdb") as debugger:
        debugger("set tile rows 7")
        debugger("tile set colour off")
        assert debugger.json("set")["settings"] == {
            "colour": "off",
            "ascii": "off",
            "rows": "7",
            "columns": "auto",
            "timeout": "2",
            "gates": "auto",
            "emulate": "off",
            "debug": "off",
        }
        assert debugger("show tile colour") == "Tilescope's colour setting is off.\n"
        assert debugger.python("result = gdb.parameter('tile colour')") == "off"
        assert "timeout" in debugger("show tile")
        assert " 3 " in debugger("with tile rows 3 -- tile set rows")
        assert " 7 " in debugger("tile set rows")


@pytest.mark.parametrize("verb", ["set tile", "tile set"])
def test_a_bad_value_changes_nothing(verb):
    with Debugger(executable="gdb") as debugger:
        before = debugger.json("set")
        for arguments, words in {
            "rows 0": "not a size",
            "rows auto unlimited": "not a size",
            "columns 3": "from 20",
            "timeout nan": "not a time",
            "timeout " + "1" * 40: "at most 31",
            "colour red": "red",
            "shade on": "Choose one of: colour,",
        }.items():
            assert words in debugger.error(f"{verb} {arguments}")
        assert debugger.json("set") == before
        assert "is auto" in debugger("show tile rows")
        assert "set var" in debugger.error("set tile[0] = 1")


def test_settings_shape_the_views(dump):
    debugger = dump("ring_sum_divergent")
    debugger("set tile rows 3")
    assert "125 more rows" in debugger("tile watch gid*gid")
    assert len(debugger.json("watch gid*gid")["rows"]) == 128
    debugger("set tile rows unlimited")
    debugger("set tile columns 30")
    lines = debugger("tile watch gid*gid, s").splitlines()
    assert len(lines) > 128 and max(map(len, lines[:129])) <= 30
    debugger("set tile colour on")
    assert "\033[1m" in debugger("tile watch t") and "\033" not in debugger("tile watch --json t")


def test_ascii_keeps_the_layout(dump):
    debugger = dump("ring_sum_divergent")
    views = ["stacks", "watch --summary gid, sum", "watch --tile all gid*gid"]
    drawn = [debugger(f"tile {view}") for view in views]
    debugger("set tile ascii on")
    for view, before in zip(views, drawn):
        after = debugger(f"tile {view}")
        assert after.isascii() and not before.isascii() and len(after) == len(before)
    assert "'é'" in debugger("tile apply --thread 0 echo 'é'")


def test_colour_can_be_turned_off_at_a_terminal(tmp_path):
    with Terminal(tmp_path, f"target cudacore {unpacked('ring_sum_divergent')}") as terminal:
        terminal.enter("tile assert t < 126")
        assert "\033[" in terminal.screen(colour=True)
        terminal.enter("set tile colour off")
        assert "false" in terminal.enter("tile assert t < 126")
        assert "\033[" not in terminal.screen(colour=True)
