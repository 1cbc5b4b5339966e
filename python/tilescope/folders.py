"""Where the rest of Tilescope lies."""

from pathlib import Path

from tilescope import _core

# It has the `tilescope` program, and the folder `emulator`.
FOLDER = str(Path(_core.__file__).absolute().parents[2])
