"""A command replaces a file only if that is of the kind which it writes."""

import shutil

import pytest

from harness import ROOT, unpacked

RING = "ring_sum_divergent"
WRITERS = {
    "tile watch --csv {} t": "csv",
    "tile watch --summary --csv {} t": "csv",
    "tile threads --csv {}": "csv",
    "tile array --csv {} s": "csv",
    "tile array --npy {} s": "npy",
    "tile array --png {} s": "png",
    "tile report --html {}": "page",
    "tile report --output {}": "report",
    "tile save {}": "saved",
}
TRACES = [
    f'tile trace --saved 1 --{form} {{}} ring_sum.cu:23 "x"' for form in ("output", "csv", "jsonl")
]
USERS_FILES = [
    (ROOT / "examples/ring_sum.cu").read_bytes(),
    b"int a, b;\r\nint c, d;\r\n",
    b"// ring_sum.cu:23 tile 1 thread 5: sum=3\nint a;\n",
    b"tile break ring_sum.cu:16\nrun\n",
    (ROOT / "tests/saved/format_1.tile").read_bytes() + b"run 4 64\n",
    b"name,age\r\nAda,36\r\n",
    b"1,2\r\n\0and more",
    b"<html>\r\n</html>\r\n",
    b"<!DOCTYPE html>\n<title>Mine</title>\n",
    b'{"schema": 1}\r\n',
    "\ufeffNotes".encode("utf-16-le"),
]


@pytest.fixture
def debugger(dump):
    opened = dump(RING)
    opened("tile display t")
    return opened


def assert_refused(debugger, command, path):
    before = path.read_bytes()
    refusal = debugger.error(command.format(path))
    assert f"would overwrite {path}" in refusal and "remove the file first" in refusal
    assert path.read_bytes() == before


def test_the_users_files_are_kept_whatever_their_names(debugger, tmp_path):
    path = tmp_path / "out.csv"
    for content in USERS_FILES:
        path.write_bytes(content)
        for command in [*WRITERS, *TRACES]:
            assert_refused(debugger, command, path)
    assert list(tmp_path.iterdir()) == [path]
    assert "No breakpoints" in debugger("info breakpoints")


def test_a_dump_is_kept(debugger, tmp_path):
    shutil.copy(unpacked(RING), tmp_path / "job.core")
    (tmp_path / "link").symlink_to("job.core")
    for command in [*WRITERS, *TRACES]:
        assert_refused(debugger, command, tmp_path / "link")


def test_each_replaces_its_own_kind_and_no_other(debugger, tmp_path):
    path = tmp_path / "out"
    for first, first_kind in WRITERS.items():
        path.write_bytes(b"")
        debugger(first.format(path))
        content = path.read_bytes()
        for second, kind in WRITERS.items():
            path.write_bytes(content)
            if kind != first_kind:
                assert_refused(debugger, second, path)
                continue
            before = path.stat().st_ino
            debugger(second.format(path))
            assert path.stat().st_ino != before


@pytest.mark.parametrize(
    "array",
    [
        "--format c --type char --shape 512 s",
        "--format x s",
        "--type float2 --shape 8x8 s",
        "--type half --shape 16x16 s",
        "--type float --shape 4 0x7f0000000000",
        "--type char --shape 1000000 out",
    ],
)
def test_any_array_in_csv_is_known_again(debugger, tmp_path, array):
    for _ in range(2):
        assert "Wrote" in debugger(f"tile array --csv {tmp_path}/out {array}")


@pytest.mark.parametrize(
    "stored, command",
    [("reports/format-1.json", "tile report --output"), ("saved/format_1.tile", "tile save")],
)
def test_files_of_format_1_are_known_as_an_editor_saves_them(debugger, tmp_path, stored, command):
    content = b"\xef\xbb\xbf" + (ROOT / "tests" / stored).read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "out").write_bytes(content)
    debugger(f"{command} {tmp_path}/out")
    assert (tmp_path / "out").read_bytes()[:1] in (b"{", b"#")


def test_one_refusal_writes_no_file(debugger, tmp_path):
    source, new = tmp_path / "a.cu", tmp_path / "new"
    source.write_bytes(USERS_FILES[0])
    assert_refused(debugger, f"tile array --npy {new} --csv {{}} s", source)
    assert "Two options" in debugger.error(f"tile array --npy {new} --png {tmp_path}/./new s")
    assert "is a folder" in debugger.error(f"tile array --npy {new} --png {tmp_path} s")
    assert list(tmp_path.iterdir()) == [source]


def test_streams_and_the_longest_name(debugger, tmp_path):
    assert "tile,thread,t" in debugger("tile watch --csv /dev/stdout t")
    assert "Wrote" in debugger("tile array --csv /dev/null --npy /dev/null s")
    assert "Wrote" in debugger(f"tile watch --csv {tmp_path}/{'n' * 255} t")
