"""Scripts that were written for release 1 still run, and get the answers that it gave."""

import json
import subprocess

import pytest

from harness import BUILD, report_in
from release_1.jobs import answers, samples

# Sentences for people, and a measure of speed.
FREE = {"message", "next", "explanation", "notes", "left_out", "by_debugger"}
# CHANGELOG.md has an upgrade step for the order of findings.
ORDERS = {"findings": lambda finding: finding["kind"], "has": str, "lacks": str}


def is_number(value):
    return type(value) in (int, float)


def differences(old, new, path, free):
    """Keys may be added. Of a key in `free`, only the type must stay."""
    if type(old) is not type(new) and not (is_number(old) and is_number(new)):
        yield f"{path}: {old!r} became {new!r}"
    elif isinstance(old, dict):
        yield from (f"{path}.{key} is missing" for key in old.keys() - new.keys())
        for key in old.keys() & new.keys():
            pair = [
                sorted(e[key], key=ORDERS[key]) if key in ORDERS else e[key] for e in (old, new)
            ]
            if key not in free or type(old[key]) is not type(new[key]):
                yield from differences(*pair, f"{path}.{key}", free)
    elif isinstance(old, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from differences(*pair, f"{path}[{index}]", free)
    elif old != new:
        yield f"{path}: {old!r} became {new!r}"


def check(job, folder, free):
    found = answers(job, BUILD / "tilescope", folder)
    assert "\n".join(differences(samples(job), found, job, free)) == ""


@pytest.mark.parametrize("job", ["dump", "ranks"])
def test_scripts_for_dumps(job, tmp_path):
    check(job, tmp_path, FREE)


@pytest.mark.parametrize("job", ["emulator", "races"], ids="gdb-{}".format)
def test_scripts_for_the_emulator(job, tmp_path):
    check(job, tmp_path, FREE | {"address"})


@pytest.mark.parametrize("job", ["dump", "emulator"])
def test_its_reports_still_make_pages(job, tmp_path):
    (stored,) = samples(job)["report.json"]
    (tmp_path / "old.json").write_text(json.dumps(stored))
    command = [BUILD / "tilescope", "report", "--html", "page.html", "old.json"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert report_in(tmp_path / "page.html")["tables"][0]["rows"] == stored["tables"][0]["rows"]
