import contextlib

import pytest

from conformance.hosts import HOSTS


@pytest.fixture(params=HOSTS)
def host(request):
    return request.param


@pytest.fixture
def load(host):
    """Opens a program in the debugger, and does not run it."""
    with contextlib.ExitStack() as stack:
        yield lambda source: stack.enter_context(HOSTS[host](source))


@pytest.fixture
def start(load):
    """Runs a program to a breakpoint, and deletes that."""

    def run(source, location, arguments):
        debugger = load(source)
        debugger.break_at(location)
        debugger.run(arguments)
        debugger.delete_breakpoints()
        return debugger

    return run
