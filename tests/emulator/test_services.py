"""What the emulator knows of a kernel that nvcc built, and what such a kernel can ask of it."""

import re
import shutil
import subprocess

import pytest
from race_cases import besides_failed_calls, run

from harness import BUILD, source_path

SOURCE = source_path("emulate/services.cu")
PRINTED = {
    "conversions_of_printf": "1  |  ab|x|-1099511627776|ff|  7|%|2.5|1.0512122733215323e-09\n",
    "tiles_print_in_order": "0 1 2 3 4 5 6 7 ",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    path = tmp_path_factory.mktemp("services") / "program"
    subprocess.run(["nvcc", "-arch=sm_90", "-rdc=true", SOURCE, "-o", path], check=True)
    return path


@pytest.mark.parametrize("case", re.findall(r"CASE\((\w+)", SOURCE.read_text()))
def test_services(program, case):
    result = run(BUILD / "tilescope", "emulate", program, case, XDG_CACHE_HOME=str(program.parent))
    assert (result.stdout, besides_failed_calls(result)) == (PRINTED.get(case, "") + "ok\n", "")
