"""In linked code, .debug_frame has wrong pointers, and cuda-gdb drops its entries."""

import re
import struct

from harness import Debugger, unpacked

COMMON_ENTRY = re.compile(rb"(?s)\xff{4}(..\0{6})\xff{8}\x03\0")
WATCH = "watch --thread 0-42 local, &local, particle.cell, scratch, ref.cell, p, gid, ll"


def test_tables_are_right_where_the_debugger_has_lost_the_frames(dump, tmp_path):
    image = bytearray(unpacked("values").read_bytes())
    for common in COMMON_ENTRY.finditer(bytes(image)):
        pointer = common.end(1) + int.from_bytes(common[1], "little") + 12
        struct.pack_into("<Q", image, pointer, struct.unpack_from("<Q", image, pointer)[0] + 8)
    (tmp_path / "linked.core").write_bytes(image)
    with Debugger() as linked:
        linked(f"target cudacore {tmp_path / 'linked.core'}")
        tables = []
        for debugger in (dump("values"), linked):
            debugger("tile focus 1,2,1 --thread 5")
            tables.append(debugger.json(WATCH))
        linked("frame 2")
        assert "{10, 15, 25, 35}" not in linked("print local")
    assert tables[0]["rows"][5]["values"][0] == [10, 15, 25, 35]
    assert tables[1] == tables[0]
