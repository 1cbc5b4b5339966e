"""The dumps that the driver writes, with each of its flags."""

import json
import os
import subprocess

import pytest

from harness import BUILD, compiled

SKIP_ALL = "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory"
SKIP_ALL += ",skip_local_memory,skip_constbank_memory"


def report_of(dump):
    return json.loads(subprocess.check_output([BUILD / "tilescope", "report", "--json", dump]))


@pytest.mark.parametrize("flags", ["skip_global_memory", SKIP_ALL])
def test_a_fresh_dump_is_read_whole_and_cut(tmp_path, flags):
    environment = {
        **os.environ,
        "CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1",
        "CUDA_COREDUMP_FILE": str(tmp_path / "gpu.core"),
        "CUDA_COREDUMP_GENERATION_FLAGS": flags,
    }
    subprocess.run([compiled("faults.cu"), "misaligned"], env=environment, timeout=60)
    dump = tmp_path / "gpu.core"
    content = dump.read_bytes()
    whole = report_of(dump)
    assert "misaligned address" in whole["findings"][0]["message"] and whole["notes"] == []
    dump.write_bytes(content[:-200])
    cut = report_of(dump)
    assert cut["roots"] == whole["roots"] and "Every tile was recovered" in cut["notes"][0]
