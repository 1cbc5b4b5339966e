import pytest
from install.ways import AWKWARD_NAME, run

from harness import BUILD


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of `meson install`, after a move."""
    folder = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "stage")
    (link,) = folder.glob("stage/**/bin")
    return link.parent.rename(folder / AWKWARD_NAME)
