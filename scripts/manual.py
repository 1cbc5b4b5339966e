"""Writes the man page from what the program says. Usage: manual.py TEMPLATE PROGRAM OUTPUT"""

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


def from_help(name: str) -> str:
    lines = [f".SS tilescope {name}"]
    for line in output_of(name, "--help").splitlines():
        if line.startswith("Usage: "):
            lines += [roff(f"`{line[len('Usage: ') :]}`")]
        elif option := re.fullmatch(r"  (\S.*?)  +(.*)", line):
            lines += [definition(*option.groups())]
        elif line.startswith(" "):
            lines += [".RS", roff(line.strip()), ".RE"]
        elif line:
            lines += [".PP", roff(line)]
    return "\n".join(lines)


def from_markdown(block: str) -> str:
    if block.startswith("## "):
        return f".SS {roff(block[3:])}"
    if block.startswith("|"):
        return "\n".join(definition(*row) for row in re.findall(r"\| `(.*?)` \| (.*) \|", block))
    if block.startswith("```"):
        return f".PP\n.RS\n.EX\n{roff(block.strip('`').strip())}\n.EE\n.RE"
    return f".PP\n{roff(block)}"


usages = re.findall(r"(?m)^  (\S.*)", output_of("--help"))
names = [usage.split()[0] for usage in usages if not usage.startswith("-")]
blocks = output_of("reference").split("\n\n")
parts = {
    "VERSION": output_of("--version"),
    "SYNOPSIS": "\n.br\n".join(roff(f"`tilescope` {usage}") for usage in usages),
    "COMMANDS": "\n".join(map(from_help, names)),
    "REFERENCE": "\n".join(
        from_markdown(block) for block in blocks if not block.startswith(("# ", "<!--"))
    ),
}
template = Path(sys.argv[1]).read_text(encoding="utf-8")
page = re.sub(r"@([A-Z]+)@", lambda match: parts[match[1]], template)
Path(sys.argv[3]).write_text(page, encoding="utf-8")
