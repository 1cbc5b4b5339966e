"""Tilescope's commands for Python scripts in any debugger. See docs/reference/python.md."""

from tilescope._core import Error
from tilescope.reports import Failure, run

__all__ = ["Error", "Failure", "run"]
