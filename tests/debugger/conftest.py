import contextlib
import shutil

import pytest

from harness import CACHE, ROOT, open_dump


@pytest.fixture(scope="session", autouse=True)
def cached_disassembly():
    """cuda-gdb disassembles with cuobjdump, which looks for nvdisasm in NVDISASM_PATH."""
    with pytest.MonkeyPatch.context() as patch:
        if real := shutil.which("nvdisasm"):
            patch.setenv("NVDISASM", real)
            patch.setenv("NVDISASM_PATH", str(ROOT / "tests/debugger/cached"))
            patch.setenv("LISTINGS", str(CACHE / "listings"))
        yield


@pytest.fixture
def dump():
    """Opens one of tests/cores in a cuda-gdb of its own."""
    with contextlib.ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(open_dump(name, **options))
