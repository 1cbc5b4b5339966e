"""The manual's links lead somewhere, and its reference agrees with the product."""

import collections
import json
import re

import pytest

from harness import ROOT
from transcripts import Session, Step, steps_of

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PRODUCT = ["agent", "common", "emulator", "include", "plugin", "python", "tools"]
# Tilescope sets these for itself.
INTERNAL = {"AGENT", "CC_IS_RUNNING", "RECORDS", "SIGNALLING", "STOP_AT_NAN", "SUPERVISOR"}
INTERNAL |= {"TIME_LIMIT"}


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them."""
    titles = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    counts = collections.Counter(
        re.sub(r"[^\w -]", "", e.lower()).replace(" ", "-") for e in titles
    )
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def resolves(start, link):
    path, _, anchor = link.partition("#")
    target = start.parent / path if path else start
    return target.exists() and (not anchor or anchor in anchors_of(target))


def code_in(folders):
    for folder in folders:
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and path.suffix not in (".pyc", ".xz", ".cubin"):
                yield path, path.read_text(errors="replace")


@pytest.mark.quick
def test_every_link_resolves():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    ]
    assert len(links) > 100
    broken = [
        f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(page, link)
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.quick
def test_the_code_names_pages_that_exist():
    named = [
        (path, link)
        for path, text in code_in([*PRODUCT, "examples", "scripts", "tests"])
        for link in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", text)
    ]
    assert named
    assert [each for each in named if not resolves(ROOT / "README.md", each[1])] == []


@pytest.mark.quick
def test_every_environment_variable_is_described():
    read = {name for _, text in code_in(PRODUCT) for name in re.findall(r'"TILESCOPE_(\w+)', text)}
    page = (ROOT / "docs/reference/settings.md").read_text()
    assert set(re.findall(r"`TILESCOPE_(\w+)", page)) == read - INTERNAL


def plain(value, key=None):
    if isinstance(value, dict):
        return {name: plain(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    if key == "file" and value:
        return value.rpartition("/")[2]
    return "0x" if key == "address" and value else value


def part_of(value, shown):
    """Only the keys that `shown` has."""
    if isinstance(shown, dict):
        return {key: part_of(value.get(key), each) for key, each in shown.items()}
    if isinstance(shown, list) and len(shown) == len(value):
        return [part_of(*pair) for pair in zip(value, shown)]
    return value


def test_the_examples_of_json_are_real(tmp_path):
    page = (ROOT / "docs/reference/json.md").read_text()
    parts = re.split(r"(?s)(Among its keys, )?`([^`]+)` gives:\n\n```json\n(.*?)```", page)
    assert len(parts) // 4 == page.count("```json")
    with Session(tmp_path) as session:
        for before, is_partial, command, text in zip(*[iter(parts)] * 4):
            for step in steps_of(before):
                assert not session.fault_of(step)
            if command.startswith("tile "):
                output = session.in_debugger(Step(0, "(gdb)", command, ["..."]))
            else:
                output = session.in_shell(Step(0, "$", command + " | cat", ["..."]))
            came, shown = json.loads(re.search(r'(?m)^\{"schema".*', output)[0]), json.loads(text)
            del came["schema"], came["command"]
            assert plain(part_of(came, shown) if is_partial else came) == plain(shown), command
