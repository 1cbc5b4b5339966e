"""Runs a command for a script, and returns what --json would print."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any, Callable, ContextManager

from tilescope import _core

# A debugger's glue may replace it with what each command must run inside.
around_commands: Callable[[], ContextManager[object]] = contextlib.nullcontext


class Failure(_core.Error):
    """The command has a report, but failed: an assertion does not hold, for one."""

    def __init__(self, message: str, report: dict[str, Any]) -> None:
        super().__init__(message)
        self.report = report


def _option(name: str, value: object) -> str:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag if value else ""
    if isinstance(value, list):
        return " ".join(_option(name, each) for each in value)
    escaped = re.sub(r'["\\]', r"\\\g<0>", str(value))
    return f'{flag} "{escaped}"'


def query(command: str, **options: object) -> tuple[str, str]:
    """The command's JSON, and why it failed all the same, if it did."""
    name, *rest = re.sub(r"^\s*tile\s", "", command).split(None, 1) or [""]
    words = [_option(*each) for each in options.items()]
    with around_commands():
        return _core.query(name, " ".join([*words, *rest]).strip())


def run(command: str, **options: object) -> dict[str, Any]:
    """Runs `tile COMMAND`, as in run("watch gid, sum", tile="all", summary=True).

    Each keyword is an option, and a list repeats it. Raises Error if the command cannot run, and
    Failure if it ran and failed.
    """
    try:
        text, failure = query(command, **options)
    except _core.Error as error:  # Its kinds are no part of the scripting API.
        raise _core.Error(str(error)) from None
    report: dict[str, Any] = json.loads(text)
    if failure:
        raise Failure(failure, report)
    return report
