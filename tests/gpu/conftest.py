import contextlib

import pytest

from harness import Debugger, compiled


@pytest.fixture
def start():
    """Runs a program to a breakpoint, and deletes that."""
    with contextlib.ExitStack() as stack:

        def run(source, location, arguments="", build="debug", gates="auto"):
            debugger = stack.enter_context(Debugger(compiled(source, build)))
            debugger(f"tile set gates {gates}")
            debugger(f"break {location}")
            assert "Breakpoint 1" in debugger(f"run {arguments}")
            debugger("delete")
            return debugger

        yield run
