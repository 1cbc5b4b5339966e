"""The page, in headless Chromium."""

import json
import shutil
import subprocess

import pytest
from browser import CHROMIUM, Browser

from harness import BUILD, ROOT, line_of, open_dump, source_path, unpacked

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

STORED = ROOT / "tests/reports/format-1.json"
HOSTILE = """</script><script>document.title = 1</script><!-- "'&amp; <img src=x onerror=f()>"""
COLOURS = {"active": "#1f9d6b", "barrier": "#e5a11c", "exited": "#8d96a8", "fault": "#d8323c"}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(autouse=True)
def at_desktop_width(browser):
    browser.resize()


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


def axes(browser, part):
    return browser.texts(f"{part} .across span"), browser.texts(f"{part} .down span")


def read_out(browser, *keys):
    browser.press(*keys)
    return browser.texts("#tip:not([hidden])")[0]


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
    browser.open(page, "dark")
    assert browser.evaluate(background) == light[0]
    browser.click("nav button")
    browser.open(page, "light")  # A choice of the system's own theme is no longer kept.
    assert browser.evaluate(background) == light[0]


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
    assert COLOURS["fault"] not in browser.colours(".edged", "borderLeftColor")
    second = "#grid .card:nth-of-type(2) canvas"
    browser.tab_to(second)
    assert read_out(browser, "ArrowRight").startswith("Tile 1\n32 active, 160 barrier")
    assert browser.texts("#grid h3") == ["Kernel 0, two_spins", "Kernel 1, missing_warps"]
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
    assert axes(browser, ".planes > div:nth-child(2)") == (["0", "1", "2", "3"], ["0", "1", "2"])
    browser.tab_to(second)
    assert read_out(browser, "End", *["ArrowDown"] * 5).startswith("Tile (3,2,1)\n32 active")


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
    assert browser.pixel("#ranks canvas", 2 * 34 + 2, 2) == COLOURS["barrier"]


def test_the_keyboard_reads_out_a_heat_map(browser, show):
    show(stored())
    assert axes(browser, ".array:nth-of-type(1)") == (list("01234567"), list("0123"))
    across, down = axes(browser, ".array:nth-of-type(2)")
    assert (across[:2], down) == (["+0", "+2"], ["0", "32", "64"])
    browser.tab_to(".array canvas")
    assert read_out(browser) == "counts[0][0] = 0"
    assert read_out(browser, "ArrowDown", "ArrowRight", "ArrowRight") == "counts[1][2] = 10"
    canvas, cursor = browser.box(".array canvas"), browser.box("canvas:focus + .cursor")
    assert cursor["x"] - canvas["x"] == 2 * cursor["width"] > 0
    assert read_out(browser, "PageDown", "End", "ArrowRight") == "counts[3][7] = 31"
    assert read_out(browser, "Tab", *["ArrowRight"] * 13) == "panel[13] = nan"
    assert read_out(browser, "ArrowRight") == "panel[14] = inf"


def test_an_averaged_array_names_the_elements_of_each_cell(browser, show):
    show(dump="data", arguments="--type u8 --shape 1000x999 field")
    side = browser.evaluate("JSON.parse(data.textContent).report.arrays[0].patch")
    assert side > 1 and int(axes(browser, ".array")[0][1]) % side == 0
    browser.tab_to(".array canvas")
    second = f"[0..{side - 1}][{side}..{2 * side - 1}]"
    assert read_out(browser, "ArrowRight").startswith(f"mean of field{second} = ")
    browser.press("End", control=True)
    assert read_out(browser).split(" = ")[0].endswith("998]")
    assert "tile report --all" in browser.texts("#left-out code")
    means = {**stored()["arrays"][0], "patch": 4, "shape": [1, 3], "values": [[1, "nan", 2]]}
    show({**stored(), "arrays": [{**means, "full_shape": shape} for shape in ([9], [2, 2, 10])]})
    browser.tab_to(".array canvas")
    assert read_out(browser, "ArrowRight") == "mean of counts[4..7] = nan"
    assert read_out(browser, "Tab", "End") == "mean of rows 0..3, columns 8..9 of counts = 2"


def test_tiles_that_lie_far_apart_keep_their_numbers(browser, show):
    rows = [("0-99000:1000", "active"), ("1-999", "exited")]
    show(with_grid([100000, 1, 1], *rows))
    assert axes(browser, "#grid") == ([], ["0", "32000", "64000", "96000"])
    browser.tab_to("#grid canvas")
    assert read_out(browser, "ArrowDown", "ArrowRight").startswith("Tile 33000\n")
    assert "not in this report" in browser.texts("#grid .row")[1]


def with_rows(count, missing=0):
    """Its columns are 100 * n, a struct, and n / 4 with a NaN and an unavailable value."""
    report = stored()
    report["kernels"][0]["block"] = [count + missing, 1, 1]
    oddities = {1: "nan", 2: {"unavailable": "optimized out"}}
    rows = [
        {
            "tile": [0, 0, 0],
            "thread": [n, 0, 0],
            "values": [100 * n, {"x": n - 27, "y": [-15, -n]}, oddities.get(n, n / 4)],
        }
        for n in range(count)
    ]
    report["tables"][0].update(rows=rows, count=count + missing)
    return report


def test_a_filter_is_understood_or_marked(browser, show):
    show(with_rows(30))
    number, struct, real = (f".watch th:nth-child({n}) input" for n in (3, 4, 5))
    understood = {
        number: {"> 2,000": 9, "> 2000.0f": 9, ">=2'000UL": 10, "100..": 29, "..+0xc8": 3,
                 "2,000..2,100": 2, "> -1e1": 30, "<inf": 30, "15": 0, ">": 30},
        struct: {"> 0": 2, "5": 0, "-5": 2, "x = -5": 1, "y[1] < -27": 2, ".x 0..1": 2,
                 "x!=0": 29, "{x = 2,": 1},
        real: {"<optimized out>": 1, "<optim": 1, "!= <optimized out>": 29, "NaN": 1,
               "!= nan": 28, "0.75f": 1, "inf": 0},
    }  # fmt: skip
    refused = {
        number: ["> abc", "abc", "1,5", "5..1", "0...5", "1..x", "=> 5", "> 1 && < 5", "= 5x"],
        struct: ["z > 0", "x > y"],
        real: ["> nan"],
    }
    for field in understood:
        for typed, count in [
            *understood[field].items(),
            *((each, None) for each in refused[field]),
        ]:
            browser.type(field, typed)
            tally, problem = browser.texts(".watch .tally") + browser.texts(".watch .problem")
            assert tally == f"{30 if count is None else count} of 30 rows", typed
            is_marked = bool(browser.texts("input[aria-invalid=true]"))
            assert is_marked == ("is not applied" in problem) == (count is None), typed
        browser.type(field, " ")


def test_a_long_table_starts_over_and_says_what_it_lacks(browser, show):
    page = show(with_rows(210, missing=50))
    pane = "document.querySelector('.watch .scroll')"
    browser.click(".watch th:nth-child(3) button")
    for change in (
        lambda: browser.click(".watch th:nth-child(3) button"),
        lambda: browser.type(".watch th:nth-child(3) input", "> 5"),
    ):
        assert browser.evaluate(f"{pane}.scrollTop = 900, {pane}.scrollTop") == 900
        change()
        assert (browser.evaluate(f"{pane}.scrollTop"), column(browser, 3)[0]) == (0, "20900")
    browser.type(".watch th:nth-child(3) input", "> 22000")
    assert "lacks 50 rows" in browser.texts(".watch .missing")[0]
    for draw_all in (
        lambda: browser.click(".watch .undrawn button"),
        lambda: browser.press("f", control=True),
        lambda: browser.call("Page.printToPDF", pageRanges="1"),
    ):
        browser.open(page)
        assert "first 200" in browser.texts(".watch .undrawn")[0]
        draw_all()
        assert (len(column(browser, 3)), browser.texts(".watch .undrawn")) == (210, [""])


def test_all_is_offered_only_after_a_cut_and_commands_are_code(browser, show):
    report = {**stored(), "notes": ["See `tile stacks`."], "left_out": ["Autos: Try `<b>`."]}
    report["findings"][0]["message"] = "The mbarrier `full` waits."
    report["source"]["rows"][0]["text"] = {"unavailable": "Use `directory`."}
    show(report)
    assert browser.texts("code.quoted") == ["full", "tile stacks", "directory", "<b>"]
    assert "`" not in browser.texts("main")[0] and "--all" not in browser.texts("main")[0]
    show({**report, "cut": {"findings": 2, "roots": 3, "threads": 4}})
    for section, words in ("triage", "2 findings"), ("stacks", "3 calls"), ("grid", "4 thread"):
        assert f"lacks {words}" in browser.texts(f"#{section}")[0]
    assert "--all" in browser.texts("#left-out")[0]


@pytest.mark.parametrize("width", [400, 760, 1280])
def test_a_linked_line_is_readable(browser, show, width):
    browser.resize(width)
    show(stored())
    browser.click(".box a")
    assert browser.is_uncovered("tr:target")
    assert browser.box("tr:target td:last-child")["width"] > 0.7 * width
    assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_five_different_dumps(browser, tmp_path):
    folder = tmp_path / ("a long folder " * 15)
    folder.mkdir()
    dumps = {"hang1": "two_spins", "fault1": "deep_inline", "hang2": "missing_warps",
             "leaves": "causes_leaves", "ring": "pipeline1"}  # fmt: skip
    for name, dump in dumps.items():
        shutil.copy(unpacked(dump), folder / f"{name}.core")
    (folder / "cut.core").write_bytes(unpacked("two_spins").read_bytes()[:200])
    page = tmp_path / "page.html"
    subprocess.run([BUILD / "tilescope", "report", "--html", page, *folder.iterdir()], timeout=60)
    for width in (1280, 400):
        browser.resize(width)
        browser.open(page)
        fits = "[document.documentElement, document.querySelector('.graph')]"
        assert browser.evaluate(f"{fits}.every(node => node.scrollWidth <= node.clientWidth)")
    names = browser.texts("#ranks .edged h3")
    assert names == sorted(f"{name}.core" for name in dumps)
    edges = browser.colours("#ranks .edged", "borderLeftColor")
    assert [name for name, edge in zip(names, edges) if edge == COLOURS["fault"]] == ["fault1.core"]
    assert browser.colours(".edged", "borderLeftColor").count(COLOURS["fault"]) == 2  # Its finding.
    assert browser.texts("#not-merged h3")[0].endswith("/cut.core")
    assert browser.texts("header p") == ["5 ranks · 1 file that could not be read"]
    browser.tab_to("#ranks canvas")
    assert read_out(browser).startswith("fault1.core\ndiffers, fault")


def test_the_map_of_ranks_has_those_that_gave_no_report(browser, show):
    reports = [stored() for _ in range(4)]
    for report, rank in zip(reports, (0, 1, 4, 39)):
        report["origin"].update(rank=rank, ranks=40)
    (root,) = reports[2]["roots"]
    root["children"] = [{**root, "function": "usual", "count": 60, "children": []}]
    for report in reports:
        report["roots"] = json.loads(json.dumps([root]))
    reports[2]["roots"][0]["children"].append(
        {**root["children"][0], "function": "odd", "count": 4}
    )
    show(*reports)
    assert browser.texts("header p") == ["4 ranks · 36 more with no report"]
    assert browser.texts(".graph li li strong") == ["odd", "usual"]
    assert axes(browser, "#ranks")[1] == ["0", "32"]
    browser.tab_to("#ranks canvas")
    assert read_out(browser, "ArrowRight", "ArrowRight") == "rank 2\nno report"
    assert read_out(browser, "ArrowRight", "ArrowRight").startswith("rank 4\ndiffers\n")


def test_the_page_of_an_emulated_run_lists_its_races_in_the_source(browser, tmp_path):
    source = tmp_path / "my kernels é" / "page.cu"
    source.parent.mkdir()
    source.write_bytes(source_path("races/page.cu").read_bytes().replace(b"\n", b"\r\n"))
    program, page = tmp_path / "program", tmp_path / "page.html"
    build = ["nvcc", "-arch=compute_90", "-g", "-lineinfo", source.name, "-o", program]
    subprocess.run(build, cwd=source.parent, check=True)
    emulate = [BUILD / "tilescope", "emulate", "--races", "--html", page, program]
    assert subprocess.run(emulate, timeout=60).returncode == 99
    browser.open(page)
    assert browser.texts("h2") == ["Triage", "Source"]
    assert browser.texts("#triage h3") == ["fault", "stream-race", "host-race"]
    assert browser.texts(".command")[1] == "tile races on"
    margins = {
        "fill": "faulthost-race: write",
        "set": "stream-race: write",
        "copy": "stream-race: read",
        "host": "host-race: write",
        "made": "",
    }
    for mark, margin in margins.items():
        line = line_of("races/page.cu", mark)
        browser.click(f"#triage a[href='#line-{line - 1}']")
        text = source.read_text().splitlines()[line - 1]
        assert browser.texts("tr:target td") == [margin, str(line), text]
    source.unlink()
    subprocess.run(emulate, timeout=60)
    browser.open(page)
    assert f"Cannot read {source}" in browser.texts("#left-out")[0]
