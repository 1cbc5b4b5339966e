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
        earlier.write_text("Kept.")
        earlier.chmod(0o600)
        limit_files(debugger, 20)
        assert "Cannot write" in debugger.error(command)
        assert [each.read_text() for each in tmp_path.iterdir()] == ["Kept."] * 2

        limit_files(debugger, -1)
        debugger(command)
        assert earlier.stat().st_size > 20 and earlier.stat().st_mode & 0o777 == 0o600
        assert (tmp_path / "link").is_symlink()
