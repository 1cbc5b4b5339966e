"""An export that runs out of room leaves the earlier file. A size limit stands in for the disk."""

import pytest

EXPORTS = [
    "tile watch --csv {} t",
    "tile threads --csv {}",
    "tile array --npy {} s",
    "tile array --png {} s",
    "tile report --html {}",
    "tile report --output {}",
    "tile save {}",
]


def limit_files(debugger, size):
    debugger.python(
        "import resource, signal\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        f"result = resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, resource.RLIM_INFINITY))"
    )


@pytest.mark.parametrize("name", ["earlier", "link"])
def test_the_earlier_file_survives(dump, tmp_path, name):
    debugger, earlier = dump("ring_sum_divergent"), tmp_path / "earlier"
    (tmp_path / "link").symlink_to("earlier")
    debugger("tile display t")
    for export in EXPORTS:
        command = export.format(tmp_path / name)
        earlier.write_text("")
        earlier.chmod(0o600)
        debugger(command)
        kept = earlier.read_bytes()
        limit_files(debugger, 20)
        assert "Cannot write" in debugger.error(command)
        assert len(kept) > 20 and [each.read_bytes() for each in tmp_path.iterdir()] == [kept] * 2

        limit_files(debugger, -1)
        assert earlier.stat().st_mode & 0o777 == 0o600 and (tmp_path / "link").is_symlink()


def test_one_failure_replaces_none_of_several_files(dump, tmp_path):
    debugger, array = dump("ring_sum_divergent"), tmp_path / "array"
    debugger(f"tile array --npy {array} --slice 0-3 s")
    kept = array.read_bytes()
    assert "Cannot write" in debugger.error(f"tile array --npy {array} --csv /dev/full s")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [kept]
