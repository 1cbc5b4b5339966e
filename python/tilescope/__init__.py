"""Tilescope's commands for Python scripts in any debugger. See docs/guides/scripts.md."""

from tilescope._core import Error
from tilescope.reports import Failure, run

__all__ = ["Error", "Failure", "run"]
