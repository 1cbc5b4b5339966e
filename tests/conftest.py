"""Sorts the tests into the sets that the scripts run. pyproject.toml describes the markers."""

import re
import shutil
import signal

import pytest

import sanitizers

# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Patterns for the names of tests, such as tests/conformance/test_views.py::test_x[gdb-gcc].
GPU = r"/gpu/|/conformance/.*\[gpu\b"
# These use no cuda-gdb, or go through its versions themselves.
WITHOUT_A_DUMP = (
    r"/test_(agent|cubins|doctor|driver_api|homes|lines|loops|report_page|run|shared_layout)\.py"
    r"|/test_(float_gates|gated_\w+)\.py|::test_probe_"
    r"|[Ll]ldb|[\[-][Gg]db[\]-](?<!cuda-gdb.)|cuda-gdb-cpu|test_every_version"
)
# These of the rest use no cuda-gdb, so only the sanitizers make it worth repeating them.
IN_GDB = (
    r"/test_(batch_running|breakpoint_failures|inferiors)\.py"
    r"|/test_dump_reader\.py(?!.*debugger)"
    r"|/test_(failures|reentry)\.py(?!.*_of_a_dump)"
)
QUICK = (
    r"/debugger/test_(array|batch|focus|grid|random_commands|report|saved|settings|triage|watch)\.py"
    r"|/debugger/test_(entries|inferiors|reentry)\.py"
    r"|/conformance/.*\[gdb-gcc|/conformance/test_(running|views)\.py.*\[lldb-gcc"
    r"|/emulator/test_(memory|scheduling)\.py(?!.*clang)"
)
# ASan refuses the RTLD_DEEPBIND with which the console opens libedit, and probes link without it.
UNSANITIZED = r"/test_console\.py|test_cubins_alone|test_it_needs_only_glibc_and_libelf"
# Their files take longest, so they go first, and the workers finish together.
LONGEST = r"/install/|/emulator/"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid
        if re.search(GPU, name):
            item.add_marker("gpu")
        if "/debugger/" in name and not re.search(WITHOUT_A_DUMP, name):
            item.add_marker("dumps")
        if re.search(IN_GDB, name):
            item.add_marker("in_gdb")
        if re.search(QUICK, name):
            item.add_marker("quick")
        if re.search(UNSANITIZED, name):
            item.add_marker("unsanitized")
    items.sort(key=lambda item: not re.search(LONGEST, item.nodeid))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not shutil.which("nvidia-smi"):
        pytest.skip("there is no GPU")  # Skipped from one place, they are listed in one line.
    if item.get_closest_marker("unsanitized") and sanitizers.folder:
        pytest.skip("this build has sanitizers")


@pytest.fixture(autouse=True)
def no_sanitizer_report():
    """A test that expects a failure would otherwise pass on a crash."""
    yield
    if reports := sanitizers.take_reports():
        pytest.fail("\n".join(reports), pytrace=False)
