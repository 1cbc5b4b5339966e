"""With no location, a tile runs to the line that was listed, in every version of GDB."""

import pytest

from harness import Debugger, emulated, other_debugger


@pytest.mark.parametrize("version", ["oldest", "newest"])
def test_run_to_the_listed_line(version):
    executable = "gdb" if version == "oldest" else other_debugger("NEWEST_GDB")
    with Debugger(emulated("ring_sum.cu"), executable=executable) as debugger:
        debugger("tbreak ring_sum.cu:11")
        debugger("run 2 64")
        for listing, lines in {"list 2": "1-10", "list 12,14": "12-14"}.items():
            debugger(listing)
            for _ in range(2):  # Asking leaves the listing as it was.
                assert f"Lines {lines} were listed last" in debugger.error("tile run-to")
        for listing, line in {"list 14,14": 14, "list 16": 16}.items():
            debugger(listing)
            assert f"reached ring_sum.cu:{line}:" in debugger("tile run-to")
