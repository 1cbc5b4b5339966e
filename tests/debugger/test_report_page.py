"""The page, in headless Chromium."""

import json
import subprocess

import pytest
from browser import CHROMIUM, Browser

from harness import BUILD, ROOT, line_of, open_dump, source_path

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

STORED = ROOT / "tests/reports/format-1.json"
HOSTILE = """</script><script>document.title = 1</script><!-- "'&amp; <img src=x onerror=f()>"""
COLOURS = {"active": "#1f9d6b", "barrier": "#e5a11c", "exited": "#8d96a8", "fault": "#d8323c"}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def show(browser, tmp_path):
    """Opens the page of `tile report` in a dump, or of stored reports."""

    def open_page(*reports, dump=None, commands=(), arguments=""):
        page = tmp_path / "page.html"
        if dump:
            with open_dump(dump) as debugger:
                for command in commands:
                    debugger(command)
                assert "Wrote" in debugger(f"tile report --html {page} {arguments}")
        else:
            files = [tmp_path / f"{rank}.json" for rank in range(len(reports))]
            for file, report in zip(files, reports):
                file.write_text(json.dumps(report))
            subprocess.run([BUILD / "tilescope", "report", "--html", page, *files], timeout=30)
        browser.open(page)
        return page

    return open_page


def stored():
    report = json.loads(STORED.read_text())
    report["origin"].update(rank=None, ranks=None)
    return report


def column(browser, number):
    return browser.texts(f".watch td:nth-child({number})")


def test_a_format_1_file_still_draws_every_section(browser, show):
    page = show(stored())
    assert browser.texts("h2") == ["Triage", "Grid", "Stacks", "Source", "Tables", "Arrays"]
    assert browser.texts(".broken") == []
    background = "getComputedStyle(document.body).backgroundColor"
    light = browser.evaluate(background), browser.pixel("#grid canvas", 40, 10)
    browser.open(page, "dark")
    assert browser.evaluate(background) == "rgb(16, 19, 26)"
    assert browser.pixel("#grid canvas", 40, 10) != light[1]
    browser.click("nav button")
    assert (browser.evaluate(background), browser.pixel("#grid canvas", 40, 10)) == light


def test_only_a_report_that_names_its_checks_gets_an_all_clear(browser, show):
    show(dump="ring_sum_divergent")
    assert "found no fault" in browser.texts("#triage")[0]
    show({**stored(), "findings": []})
    assert "does not record what was checked" in browser.texts("#triage")[0]
    unmade = {"kind": "not-checked", "certainty": "known", "message": "No code.", "next": "tile"}
    show({**stored(), "checked": [], "summary": None, "findings": [unmade]})
    assert browser.texts("#triage h3") == ["not-checked"]
    assert "Known" not in browser.texts("#triage")[0]


def test_a_hang_shows_in_triage_map_stacks_and_source(browser, show):
    show(dump="two_kernels")
    assert "barrier-wait" in browser.texts("#triage h3")
    second = "#grid .card:nth-of-type(2) canvas"
    bands = [browser.pixel(second, 10, y) for y in (1, 12, 24)]
    assert bands == [COLOURS["active"], COLOURS["barrier"], COLOURS["exited"]]
    browser.point(second, 40, 10)
    assert browser.texts("#tip")[0].startswith("Tile 1\n32 active, 160 barrier, 64 exited")
    assert browser.texts(".graph li li strong") == ["wait_for_input", "wait_for_room"]
    assert browser.texts(".box h3") == ["384 threads", "192 threads", "96 threads", "96 threads"]
    browser.click(".box a")
    line = str(line_of("hangs.cu", "EARLY_WARPS"))
    assert browser.texts("tr:target td")[:2] == ["320 waiting", line]


def test_a_faulted_tile_is_red(browser, show):
    show(dump="deep_inline")
    assert browser.pixel("#grid canvas", 2 * 28 + 12, 12) == COLOURS["fault"]
    assert len(browser.texts(".faulted")) == 1


def test_tables_sort_and_filter_and_arrays_are_shaded(browser, show):
    show(dump="data", arguments="t * 7 % 32, panel[t], 9007199254740993L + t")
    browser.click(".watch th:nth-child(3) button")
    assert column(browser, 3) == [str(n) for n in range(32)]
    browser.click(".watch th:nth-child(3) button")
    assert column(browser, 3) == [str(n) for n in reversed(range(32))]
    browser.click(".watch th:nth-child(4) button")
    assert column(browser, 4)[-3:] == ["7.75", "inf", "nan"]
    browser.click(".watch th:nth-child(2) button")
    for typed, threads in [
        ("nan", [13]),
        ("> 7.25", [14, 30, 31]),
        ("0.5..1", [2, 3, 4]),
        ("1", [4]),
        ("!= 0", list(range(1, 32))),
    ]:
        browser.type(".watch th:nth-child(4) input", typed)
        assert column(browser, 2) == [str(thread) for thread in threads], typed
    browser.type(".watch th:nth-child(5) input", "9007199254740995")
    assert (column(browser, 2), column(browser, 5)) == (["2"], ["9007199254740995"])
    assert browser.texts(".watch .tally") == ["1 of 32 rows"]
    assert browser.pixel(".array canvas", 13 * 24 + 5, 5) == COLOURS["fault"]
    assert browser.pixel(".array canvas", 5, 5) == "#00005f"
    browser.point(".array canvas", 24 + 5, 24 + 5)
    assert browser.texts("#tip") == ["panel[33] = 8.25"]


def test_unavailable_values_sort_last_and_match_no_number(browser, show):
    report = stored()
    report["tables"][0]["rows"][5]["values"][0] = {"unavailable": "optimized out"}
    show(report)
    for _ in range(2):
        browser.click(".watch th:nth-child(3) button")
        assert column(browser, 3)[-1] == "<optimized out>"
    browser.type(".watch th:nth-child(3) input", "< 1")
    assert column(browser, 3) == ["0"]


def with_grid(grid, *rows):
    report = stored()
    report["kernels"][0]["grid"] = grid
    resident = report["list"]["rows"][0]
    idle = {**resident["threads"], "active": 0}
    places = {"active": resident["places"], "barrier": resident["places"]}
    report["list"]["rows"] = [
        {
            **resident,
            "tiles": tiles,
            "threads": {**idle, status: 32},
            "places": places.get(status, []),
        }
        for tiles, status in rows
    ]
    return report


def test_a_3d_grid_has_a_picture_for_each_plane(browser, show):
    show(with_grid([4, 3, 2], ("0-17 19-23", "active"), ("18", "barrier")))
    assert browser.texts(".planes p") == ["z = 0", "z = 1"]
    second = ".planes > div:nth-child(2) canvas"
    assert browser.pixel(second, 2 * 28 + 5, 28 + 5) == COLOURS["barrier"]
    browser.point(second, 2 * 28 + 5, 28 + 5)
    assert browser.texts("#tip")[0].startswith("Tile (2,1,1)\n32 barrier")


def test_the_largest_grid_shows_its_resident_tiles(browser, show):
    grid, first = [2**31 - 1, 65535, 65535], 2**60 + 1
    rows = [(f"0-{first - 1}", "exited"), (f"{first}-{first + 263}", "active")]
    show(with_grid(grid, *rows, (f"{first + 264}-{grid[0] * 65535**2 - 1}", "not-resident")))
    assert f"tiles {first} to {first + 263}" in browser.texts("#grid")[0]
    browser.point("#grid canvas")
    x, y, z = first % grid[0], first // grid[0] % 65535, first // grid[0] // 65535
    assert browser.texts("#tip")[0].startswith(f"Tile ({x},{y},{z})\n32 active")


def test_source_stays_text(browser, show, tmp_path):
    lines = source_path("data.cu").read_bytes().splitlines()
    lines[0] = b"\xef\xbb\xbf// " + HOSTILE.encode() + b" \xff caf\xc3\xa9 @DATA@ %s"
    (tmp_path / "data.cu").write_bytes(b"\r\n".join(lines))
    show(dump="data", commands=[f"directory {tmp_path}"])
    assert browser.texts(".source td:nth-child(3)")[0] == f"// {HOSTILE} \ufffd café @DATA@ %s"
    assert len(browser.texts("script, img")) == 2


def poisoned(value, key=None):
    if isinstance(value, dict):
        return {key: poisoned(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [poisoned(each, key) for each in value]
    return HOSTILE if isinstance(value, str) and key not in ("command", "scope", "tiles") else value


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_string_stays_text(browser, show, ranks):
    show(poisoned(stored()), *[stored()] * (ranks - 1))
    assert browser.texts(".broken") == [] and len(browser.texts("script, img")) == 2
    assert HOSTILE in browser.texts("#triage h3") and HOSTILE in browser.texts(".box strong")


def test_a_damaged_part_leaves_the_others(browser, show):
    show({**stored(), "arrays": [7]})
    assert len(browser.texts("#arrays .broken")) == len(browser.texts(".broken")) == 1
    assert len(column(browser, 3)) == 32


def test_a_job_names_its_odd_rank_and_its_bad_file(browser, show):
    odd = stored()
    odd["roots"][0]["function"] = "elsewhere"
    show(stored(), stored(), odd, stored(), [])
    assert browser.texts("h1") == ["Rank 2 differs from the other 3."]
    assert browser.texts(".box.odd strong") == ["elsewhere"]
    assert browser.texts("#not-merged h3")[0].endswith("4.json")
    assert browser.pixel("#ranks canvas", 2 * 34 + 2, 2) == COLOURS["fault"]
