"""Loads a cubin without a GPU, and builds the programs that question it."""

import re
import struct
import subprocess

from harness import BUILD, ROOT


def address_of(section):
    return section << 20


def sections_of(image):
    """Their headers, and their numbers by name."""
    (table,), (count, names) = (
        struct.unpack_from(*at) for at in [("<Q", image, 40), ("<HH", image, 60)]
    )
    headers = [struct.unpack_from("<IIQQQQIIQQ", image, table + 64 * n) for n in range(count)]
    places = [headers[names][4] + header[0] for header in headers]
    named = {image[at : image.index(0, at)].decode(): n for n, at in enumerate(places)}
    return headers, named


def load(cubin):
    """Gives each function an address, as the driver does. Returns the sections' by name."""
    image = bytearray(cubin.read_bytes())
    headers, named = sections_of(image)
    (table,) = struct.unpack_from("<Q", image, 40)
    code = {name[6:]: n for name, n in named.items() if name.startswith(".text.")}

    def entries(name):
        _, _, _, _, start, size, _, _, _, step = headers[named[name]]
        return range(start, start + size, step)

    for n in code.values():
        struct.pack_into("<Q", image, table + 64 * n + 16, address_of(n))
    values = []
    for at in entries(".symtab"):
        section, value = struct.unpack_from("<HQ", image, at + 6)
        values.append(value + address_of(section) * (section in code.values()))
        struct.pack_into("<Q", image, at + 8, values[-1])
    for name in filter(re.compile(r"\.rela?\.(nv_)?debug").match, named):
        for at in entries(name):
            offset, _, symbol = struct.unpack_from("<QII", image, at)
            if values[symbol] < address_of(1):
                continue
            place = headers[headers[named[name]][7]][4] + offset
            (addend,) = struct.unpack_from("<q", image, at + 16 if "rela" in name else place)
            struct.pack_into("<Q", image, place, values[symbol] + addend)
    cubin.write_bytes(image)
    return {name: address_of(n) for name, n in code.items()}


def build_with_library(program, *sources):
    flags = ["-O1", "-D_GNU_SOURCE", "-Icommon", "-Iplugin", "-Iinclude"]
    libraries = [BUILD / "libtilescope.a", "-lelf", "-l:libutf8proc.a", "-lm", "-ldl"]
    subprocess.run(["cc", *flags, *sources, *libraries, "-o", program], cwd=ROOT, check=True)
    return program


def build_probe(name, folder):
    return build_with_library(folder / name, f"tests/cubins/{name}.c")
