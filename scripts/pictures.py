"""Takes the manual's pictures, for scripts/pictures. Usage: pictures.py FOLDER [NAME]..."""

import base64
import dataclasses
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from browser import Browser
from PIL import Image, ImageDraw, ImageFont

from harness import BUILD, GDB_WITHOUT_GLIBC, ROOT, Debugger, Terminal

Colour = tuple[int, int, int]

MOST_BYTES = 150_000
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 15, 30, 25, 24
INK, PAPER = (220, 224, 230), (22, 25, 32)
BASIC_COLOURS = [(22, 25, 32), (240, 113, 120), (152, 205, 121), (235, 196, 110)]
BASIC_COLOURS += [(105, 175, 245), (205, 140, 230), (90, 200, 210), (220, 224, 230)]


@dataclasses.dataclass
class Pen:
    ink: Colour = INK
    paper: Colour = PAPER
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def colours(self) -> tuple[Colour, Colour]:
        faint = tuple((3 * ink + 2 * paper) // 5 for ink, paper in zip(self.ink, self.paper))
        ink = faint if self.dim else self.ink
        return (self.paper, ink) if self.reverse else (ink, self.paper)


def indexed_colour(index: int) -> Colour:
    if index < 16:
        return BASIC_COLOURS[index % 8]
    if index >= 232:
        return (8 + 10 * (index - 232),) * 3
    steps = [(index - 16) // place % 6 for place in (36, 6, 1)]
    return tuple(step and 55 + 40 * step for step in steps)


def restyled(pen: Pen, codes: Iterator[int]) -> Pen:
    """Follows one of the terminal's SGR sequences."""
    for code in codes:
        side = "paper" if code // 10 in (4, 10) else "ink"
        if code == 0:
            pen = Pen()
        elif code in (1, 2, 7):
            setattr(pen, {1: "bold", 2: "dim", 7: "reverse"}[code], True)
        elif code in (38, 48) and next(codes) == 5:
            setattr(pen, side, indexed_colour(next(codes)))
        elif code in (38, 48):
            setattr(pen, side, (next(codes), next(codes), next(codes)))
        elif code in (39, 49):
            setattr(pen, side, getattr(Pen, side))
        elif code >= 30:
            setattr(pen, side, BASIC_COLOURS[code % 10])
    return pen


def drawn(screen: str) -> Image.Image:
    """What tmux has captured, a cell at a time."""
    lines = screen.splitlines()
    columns = max(len(re.sub(r"\x1b\[[\d;]*m", "", line)) for line in lines)
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, PAPER)
    canvas, pen = ImageDraw.Draw(image), Pen()
    fonts = [ImageFont.truetype(f"DejaVuSansMono{face}.ttf", FONT_SIZE) for face in ("", "-Bold")]
    for row, line in enumerate(lines):
        left, top = MARGIN, MARGIN + row * CELL_HEIGHT
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                pen = restyled(pen, (int(code or 0) for code in codes.split(";")))
                continue
            (ink, paper), right = pen.colours(), left + CELL_WIDTH - 1
            canvas.rectangle((left, top, right, top + CELL_HEIGHT - 1), paper)
            canvas.text((left, top), character, ink, fonts[pen.bold])
            left += CELL_WIDTH
    return image


def built(name: str) -> str:
    if not Path(name).exists():
        subprocess.run([BUILD / "tilescope", "cc", f"{name}.cu", "-o", name], check=True)
    return name


def terminal_at(program: str, *commands: str, columns: int, rows: int) -> Terminal:
    folder = Path(f"{program}-terminal")
    folder.mkdir()
    return Terminal(
        folder.absolute(),
        "directory",  # The sources are the copies in this folder.
        *commands,
        arguments=[*GDB_WITHOUT_GLIBC, built(program)],
        columns=columns,
        rows=rows,
        environment=["TERM=xterm-256color", "COLORTERM=truecolor", "TILESCOPE_HISTORY="],
        executable="gdb",
    )


def console() -> Image.Image:
    with terminal_at("queue", "run", columns=126, rows=25) as terminal:
        terminal.enter("tile console", until="line 13>")
        terminal.keys("focus --thread 160", "Enter")
        terminal.keys("display --frame add_up batch, v, sum", "Enter")
        terminal.keys("display --frame wait_until *count, goal", "Enter")
        terminal.wait_for("─ 2: ")
        terminal.keys(*["C-Up"] * 10, *["C-Down"] * 5, "C-l", "stacks", "Enter")
        terminal.wait_for(r"(?s)threads live.*line 53>.*F1 help")
        return drawn(terminal.cells())


def heat_map() -> Image.Image:
    with terminal_at("blur", "break printf", "run", "up", columns=108, rows=40) as terminal:
        terminal.enter("tile array --shape 32x96 out")
        return drawn(terminal.cells().rpartition("(gdb)")[0].rpartition("\n")[0])


def report() -> Image.Image:
    with Debugger(*GDB_WITHOUT_GLIBC, built("queue"), executable="gdb") as debugger:
        for command in ("directory", "run", "tile report --html queue.html"):
            debugger(command)
    with Browser(Path("profile").absolute()) as browser:
        browser.call("Emulation.setScrollbarsHidden", hidden=True)
        browser.open(Path("queue.html").absolute(), width=1000)
        window = {"width": 1000, "height": 3000, "deviceScaleFactor": 1.5, "mobile": False}
        browser.call("Emulation.setDeviceMetricsOverride", **window)
        end = browser.evaluate("document.getElementById('stacks').getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": window["width"], "height": end + 16, "scale": 1}
        shot = browser.call("Page.captureScreenshot", clip=clip)["data"]
    return Image.open(io.BytesIO(base64.b64decode(shot))).convert("RGB")


PICTURES = {"console": console, "heat-map": heat_map, "report": report}

folder, *names = sys.argv[1:]
if unknown := set(names) - set(PICTURES):
    sys.exit(f"There is no picture {min(unknown)}. The pictures are {', '.join(PICTURES)}.")
os.chdir(shutil.copytree(ROOT / "examples", folder))
for name in names or PICTURES:
    path = ROOT / f"docs/pictures/{name}.png"
    PICTURES[name]().quantize(256, Image.MAXCOVERAGE, dither=Image.NONE).save(path, optimize=True)
    if path.stat().st_size > MOST_BYTES:
        sys.exit(f"{path} has over {MOST_BYTES} bytes. Show less in it.")
