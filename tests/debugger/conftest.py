import contextlib

import pytest

from harness import open_dump


@pytest.fixture
def dump():
    """Opens one of tests/cores in a cuda-gdb of its own."""
    with contextlib.ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(open_dump(name, **options))
