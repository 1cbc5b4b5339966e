"""Joins the page's sources into C. Usage: embed.py OUTPUT page.html page.css SCRIPT..."""

import base64
import hashlib
import sys
from pathlib import Path


def c_array(name: str, text: str) -> str:
    lines = (
        "".join(f"\\{byte:03o}" for byte in line)
        for line in text.encode().splitlines(keepends=True)
    )
    return f"const char {name}[] =\n" + "\n".join(f'"{line}"' for line in lines) + ";\n"


page, style, *scripts = (Path(name).read_text(encoding="utf-8") for name in sys.argv[2:])
script = '"use strict";\n' + "\n".join(scripts)
# The page's policy lets only this script run.
digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
before, after = page.split("@DATA@")
before = before.replace("@DIGEST@", digest).replace("@STYLE@", style)
after = after.replace("@SCRIPT@", script)
Path(sys.argv[1]).write_text(
    c_array("ts_page_before_data", before) + c_array("ts_page_after_data", after)
)
