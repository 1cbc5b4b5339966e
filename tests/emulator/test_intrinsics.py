"""The functions and groups that device code can use on the emulator."""

import pytest
from api_cases import cases_of, differences_from_toolkit, needs_toolkit, passed

from harness import source_path


# With --races, a case also fails if the headers themselves have a hazard.
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(("name", "case"), cases_of("intrinsics", "groups"))
def test_device_functions_give_cudas_results(name, case, compiler):
    passed(name, case, "-ccbin", compiler, "--races")


@needs_toolkit
def test_halves_have_the_same_bits_as_the_toolkits(tmp_path):
    assert not differences_from_toolkit(source_path("api/half_digests.cpp"), tmp_path)
