"""Fills a completion in from the program's tables. Usage: write.py TEMPLATE PROGRAM OUTPUT"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

HELP = {"name": "--help", "other_name": None, "value": None, "help": "Print the options."}
ZSH_ACTIONS = {"FILE": "_files", "FOLDER": "_files -/", "PROGRAM": "_command_names -e"}


def operand_of(command: dict) -> str:
    return re.match(r"\[?([\w|]*)", command["operands"] or "")[1]


def spellings_of(command: dict) -> list[tuple[str, dict]]:
    options = [HELP, *command["options"]]
    found = {each[key]: each for each in options for key in ("name", "other_name") if each[key]}
    return list(found.items())


def bash_cases(commands: list[dict]) -> str:
    lines = []
    for command in commands:
        spellings = spellings_of(command)
        lines += [
            f"    {command['name']})",
            f"        operand={shlex.quote(operand_of(command))}",
            f"        repeats={int((command['operands'] or '').endswith('...'))}",
            f"        runs_program={int(command['runs_program'])}",
            "        options=(",
            *(
                f"            [{name}]={shlex.quote(each['value'] or '')}"
                for name, each in spellings
            ),
            "        )",
            "        ;;",
        ]
    return "\n".join(lines)


def zsh_value(name: str) -> str:
    words = f"({name.replace('|', ' ')})" if "|" in name else " "
    return f":{name.lower()}:{ZSH_ACTIONS.get(name, words)}"


def zsh_option(name: str, option: dict) -> str:
    meaning = re.sub(r"[][:]", r"\\\g<0>", option["help"].replace("`", ""))
    # nvcc's flags may all be repeated, and the value of -I and its like may follow at once.
    repeats = "*" if option.get("repeats") or option.get("other_name") else ""
    if not option["value"]:
        return f"{name}[{meaning}]"
    joint = "+" if re.fullmatch("-[IDULlO]", name) else "="
    return f"{repeats}{name}{joint}[{meaning}]{zsh_value(option['value'])}"


def zsh_cases(commands: list[dict]) -> str:
    lines = []
    for command in commands:
        specs = [zsh_option(*spelling) for spelling in spellings_of(command)]
        if command["runs_program"]:
            specs += [f"(-)1{zsh_value('PROGRAM')}", "*::argument:_normal"]
        elif command["operands"]:
            which = "*" if command["operands"].endswith("...") else "1"
            specs += [which + zsh_value(operand_of(command))]
        words = ["_arguments -S :", *map(shlex.quote, specs)]
        lines += [f"{command['name']})", "    " + " \\\n        ".join(words), "    ;;"]
    return "\n".join(lines)


template, program, output = sys.argv[1:]
commands = json.loads(subprocess.check_output([os.path.abspath(program), "describe"]))
summaries = [f"{each['name']}:{each['summary'].replace('`', '')}" for each in commands]
parts = {
    "NAMES": " ".join(command["name"] for command in commands),
    "SUMMARIES": "\n".join(f"    {shlex.quote(summary)}" for summary in summaries),
    "BASH_CASES": bash_cases(commands),
    "ZSH_CASES": zsh_cases(commands),
}
text = re.sub(r"@([A-Z_]+)@", lambda match: parts[match[1]], Path(template).read_text("utf-8"))
Path(output).write_text(text, "utf-8")
