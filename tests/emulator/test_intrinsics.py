"""The functions and groups that device code can use on the emulator."""

import pytest
from api_cases import cases_of, passed


# With --races, a case also fails if the detector sees a hazard in CUDA's own headers.
@pytest.mark.parametrize(("name", "case"), cases_of("intrinsics", "groups"))
def test_device_functions_give_cudas_results(name, case):
    passed(name, case, "--races")
