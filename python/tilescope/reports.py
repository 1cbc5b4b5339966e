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


def run(command: str, **options: object) -> dict[str, Any]:
    """Runs `tile COMMAND`, as in run("watch gid, sum", tile="all", summary=True).

    Each keyword is an option, and a list repeats it. Raises Error if the command cannot run, and
    Failure if it ran and failed.
    """
    name, *rest = re.sub(r"^\s*tile\s", "", command).split(None, 1) or [""]
    words = [_option(*each) for each in options.items()]
    with around_commands():
        text, failure = _core.query(name, " ".join([*words, *rest]).strip())
    report: dict[str, Any] = json.loads(text)
    if failure:
        raise Failure(failure, report)
    return report


def pick(command: str, path: str = "") -> int | float | str:
    """One number or string of a command's report, such as "summary[0].max" or "rows.length"."""
    try:
        part: Any = run(command)
    except Failure as failure:
        part = failure.report
    path = path or ("passed" if "passed" in part else "outcome")
    for key in re.findall(r"[^.\[\]\s]+", path):
        if isinstance(part, dict) and key in part:
            part = part[key]
        elif isinstance(part, list) and key == "length":
            part = len(part)
        elif isinstance(part, list) and key.isdecimal() and int(key) < len(part):
            part = part[int(key)]
        else:
            raise _core.Error(f'The report has no "{key}" there. {_advice(part)}')
    if not isinstance(part, (int, float, str)):
        raise _core.Error(f'"{path}" is neither a number nor a string. {_advice(part)}')
    return part


def _advice(part: object) -> str:
    if isinstance(part, dict) and "unavailable" in part and len(part) == 1:
        return f"It is unavailable: {part['unavailable']}"
    if isinstance(part, dict):
        return f"Choose one of: {', '.join(part)}."
    if isinstance(part, list):
        return f"Choose length, or an index below {len(part)}."
    return "It is unknown." if part is None else "That is one value, with no parts."
