"""Runs the named cases of the programs in tests/kernels/api."""

import re

from race_cases import run

from harness import emulated, source_path


def cases_of(*names):
    return [
        (name, case)
        for name in names
        for case in re.findall(
            r"^(?:DEVICE_)?CASE\((\w+)", source_path(f"api/{name}.cu").read_text(), re.MULTILINE
        )
    ]


def passed(name, case, *flags):
    result = run(emulated(f"api/{name}.cu", *flags), case)
    assert result.returncode == 0 and result.stdout.endswith("ok\n"), result.stderr
    return result
