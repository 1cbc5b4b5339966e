"""The manual's transcripts show what really happens. tests/transcripts.py says how to write one.

To run those of one page: pytest-3 tests/manual -k wrong-sum --show-capture=no
"""

import pytest

from harness import ROOT
from transcripts import faults_of, first_missing, steps_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if steps_of(page.read_text())],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_page(page, tmp_path):
    if faults := faults_of(page, tmp_path):
        pytest.fail("\n\n".join(faults), pytrace=False)


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        (["b  at 0x7ffe00001000", "c took 3 ms"], None),
        (["a", "...", "c ... 1.5 s"], None),
        (["a", "c took 3 ms"], "c took TIME"),
        (["d 12", "...", "a"], "a"),
        (["d 1"], "d 1"),
    ],
)
def test_what_may_differ(shown, missing):
    assert first_missing(shown, "a\nb\tat 0x55d000002000\n\nc took 20 ms\nd 12\n") == missing


def test_each_difference_is_named_with_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```console\n$ cd examples && (exit 3)\n$ echo $? ${PWD##*/}\n3 examples\n$ false\n```\n"
        "<!-- needs a GPU -->\n```console\n$ false\n```\n"
        "<!-- first: $ xz -dc ../tests/cores/split_sync.core.xz > a.core -->\n"
        "```console\n$ cuda-gdb -ex 'target cudacore a.core'\n...\n[Current focus ...\n"
        "(cuda-gdb) print blockDim.z\n$1 = 1\n(cuda-gdb) print 1 + 1\n$2 = 3\n```\n"
    )
    failed, wrong = faults_of(page, tmp_path)
    assert "page.md:5: $ false" in failed
    assert "page.md:18: (cuda-gdb) print 1 + 1" in wrong and wrong.endswith("came:\n$2 = 2\n")
