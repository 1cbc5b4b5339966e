#!/usr/bin/env python3
"""Writes documents from the program's own tables.

scripts/manual.py man PROGRAM TEMPLATE OUTPUT    The man page, which the build writes.
scripts/manual.py options PROGRAM PAGE           Rewrites the page's table for each subcommand.
"""

import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

# roff would turn these into typographic characters, which no shell or debugger takes.
ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "^": r"\(ha", "~": r"\(ti"}


def output_of(*words: str) -> str:
    command = [os.path.abspath(sys.argv[2]), *words]
    return subprocess.check_output(command, encoding="utf-8").strip()


def roff(text: str) -> str:
    text = "".join(
        ESCAPES.get(character, character) if character.isascii() else rf"\[u{ord(character):04X}]"
        for character in text
    )
    return re.sub(r"(?m)^\.", r"\\&.", re.sub(r"`([^`]+)`", r"\\fB\1\\fR", text))


def definition(term: str, meaning: str) -> str:
    return f".TP\n{roff(f'`{term}`')}\n{roff(meaning)}"


def option_rows(command: dict) -> list[tuple[list[str], str]]:
    """As in --help, neighbours with the same help share a row, which names no values."""
    rows = []
    for meaning, group in itertools.groupby(command["options"], lambda option: option["help"]):
        options = list(group)
        names = [option["name"] for option in options]
        if len(options) == 1 and options[0]["value"]:
            names[0] += f" {options[0]['value']}"
        rows.append((names, meaning))
    return rows


def section_of(command: dict) -> str:
    lines = [f".SS tilescope {command['name']}", roff(f"`tilescope {command['usage']}`"), ".PP"]
    lines += [roff(command[key]) for key in ("summary", "details") if command[key]]
    lines += [definition(" ".join(names), meaning) for names, meaning in option_rows(command)]
    if command["exit_status"]:
        lines += [".PP", roff(f"Exit status: {command['exit_status']}")]
    return "\n".join(lines)


def from_markdown(block: str) -> str:
    if block.startswith("## "):
        return f".SS {roff(block[3:])}"
    if block.startswith("|"):
        return "\n".join(definition(*row) for row in re.findall(r"\| `(.*?)` \| (.*) \|", block))
    if block.startswith("```"):
        return f".PP\n.RS\n.EX\n{roff(block.strip('`').strip())}\n.EE\n.RE"
    return f".PP\n{roff(block)}"


def write_man_page(commands: list[dict], template: Path, output: Path) -> None:
    blocks = output_of("reference").split("\n\n")
    usages = [*(command["usage"] for command in commands), "[COMMAND] --help", "--version"]
    parts = {
        "VERSION": output_of("--version"),
        "SYNOPSIS": "\n.br\n".join(roff(f"`tilescope` {usage}") for usage in usages),
        "COMMANDS": "\n".join(map(section_of, commands)),
        "REFERENCE": "\n".join(
            from_markdown(block) for block in blocks if not block.startswith(("# ", "<!--"))
        ),
    }
    page = re.sub(r"@([A-Z]+)@", lambda match: parts[match[1]], template.read_text("utf-8"))
    output.write_text(page, "utf-8")


def write_options(commands: list[dict], page: Path) -> None:
    text = page.read_text("utf-8")
    for command in filter(option_rows, commands):
        if command["name"] == "cc":
            continue  # The page explains nvcc's flags in groups of its own.
        heading = rf"^## `?tilescope {command['name']}`?\n"
        table = r"(?:(?!## ).*\n)*?\| Option \| Meaning \|\n\|.*\n((?:\|.*\n)*)"
        old = re.search(heading + table, text, re.M)
        if not old:
            sys.exit(f"{page} has no table of options under tilescope {command['name']}.")
        rows = "".join(
            f"| `{'` `'.join(names)}` | {meaning} |\n" for names, meaning in option_rows(command)
        )
        text = text[: old.start(1)] + rows + text[old.end(1) :]
    page.write_text(text, "utf-8")


write = {"man": write_man_page, "options": write_options}[sys.argv[1]]
write(json.loads(output_of("describe")), *map(Path, sys.argv[3:]))
