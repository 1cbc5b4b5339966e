"""Takes a GPU core dump apart and writes it again, for the cases that no stored dump has."""

import struct
from dataclasses import dataclass, field

MANAGED, GLOBAL, LOCAL, SHARED, REGISTERS, CUBIN, LOADED_CUBIN, CALLS, DEVICES = range(1, 10)
CONTEXTS, SMS, GRIDS, TILES, WARPS, LANES, MODULES = range(10, 17)
BARRIERS = 23
FIRST_TYPE = 0x80000000
HEADER = struct.Struct("<IIQQQQIIQQ")


@dataclass(eq=False)
class Section:
    kind: int
    data: bytearray
    row: int
    row_size: int
    address: int
    name: int
    offset: int  # In the file that was read or written last.
    children: list = field(default_factory=list)

    def rows(self):
        return range(0, len(self.data), self.row_size)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


class Dump:
    def __init__(self, content):
        self.header = bytearray(content[:64])
        (self.table,), (count,) = (
            struct.unpack_from("<Q", content, 40),
            struct.unpack_from("<H", content, 60),
        )
        count = count or HEADER.unpack_from(content, self.table)[5]
        sections = []
        for fields in HEADER.iter_unpack(content[self.table : self.table + count * HEADER.size]):
            name, kind, _, address, offset, size, link, row, _, row_size = fields
            data = bytearray(content[offset : offset + size] if sections else b"")
            sections.append(Section(kind - FIRST_TYPE, data, row, row_size, address, name, offset))
            if len(sections) > 1:
                sections[link].children.append(sections[-1])
        self.root = sections[0]

    def all(self, kind):
        return [each for each in self.root.walk() if each.kind == kind]

    def drop(self, is_unwanted):
        for section in self.root.walk():
            section.children = [each for each in section.children if not is_unwanted(each)]
        return self

    def keep_rows(self, table, count):
        del table.data[count * table.row_size :]
        table.children = [each for each in table.children if each.row < count]

    def resize_rows(self, kind, size):
        for table in self.all(kind):
            rows = (table.data[at : at + table.row_size] for at in table.rows())
            table.data = bytearray().join(row[:size].ljust(size, b"\0") for row in rows)
            table.row_size = size

    def encode(self):
        sections = list(self.root.walk())
        links = {child: number for number, each in enumerate(sections) for child in each.children}
        content, table = bytearray(self.header), bytearray(HEADER.size)
        for each in sections[1:]:
            each.offset = len(content)
            content += each.data
            place = each.address, each.offset, len(each.data), links[each], each.row
            table += HEADER.pack(each.name, each.kind + FIRST_TYPE, 0, *place, 0, each.row_size)
        self.table = len(content)
        struct.pack_into("<Q", content, 40, self.table)
        struct.pack_into("<HH", content, 60, len(sections), len(sections) - 1)
        return bytes(content + table)
