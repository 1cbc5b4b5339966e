// A picture of cells with axes, as the heat maps and the maps of tiles and ranks are.

const LETTER_WIDTH = 7, LETTER_HEIGHT = 14, MOST_CELLS = 32768;
const painters = [];

// The pixels that a card has for cells, and the side of a square cell that fits them.
const pictureWidth = () => Math.max(Math.min(innerWidth, 1240) - (innerWidth > 700 ? 150 : 100), 200);
const cellSide = (columns, rows, most) =>
  Math.max(Math.min(Math.floor(pictureWidth() / columns), Math.floor(560 / rows), most), 2);

// The columns in which a plain list of cells is wrapped: a power of two, for a wide picture.
const wrappedColumns = count =>
  Math.min(count, 512, Math.max(2 ** Math.ceil(Math.log2(Math.sqrt(count * 3))), 32));

// The axes of such a list. A row has the number of its first cell. A column has what to add to
// that, if the numbers rise by one `step` from cell to cell.
function listAxes({name, count, columns, numberAt, step}) {
  if (count <= columns) return {corner: name, across: numberAt};
  return {corner: name, down: row => numberAt(row * columns), across: step && (column => `+${column * step}`)};
}

// Labels every cell, or every second, fourth and so on, so that each label has `room` pixels.
function axisLabels(count, size, room, label, place) {
  const step = 2 ** Math.max(Math.ceil(Math.log2(room / size)), 0), labels = [];
  for (let at = 0; !at || at * size + room <= count * size; at += step)
    labels.push(element(`span.${step > 1 ? "tick" : ""}`, {style: place(at * size)}, String(label(at))));
  return labels;
}

const widestLabel = (count, label) => LETTER_WIDTH * String(label(count - 1)).length + 6;

const topAxis = (columns, width, label) => element("div.axis.across", label &&
  axisLabels(columns, width, widestLabel(columns, label), label, left => `left: ${left}px; min-width: ${width}px`));

const leftAxis = (rows, height, label) => element("div.axis.down", label && [
  element("div", {style: `width: ${widestLabel(rows, label)}px`}),
  axisLabels(rows, height, LETTER_HEIGHT + 2, label, top => `top: ${top}px; line-height: ${Math.max(height, 12)}px`),
]);

function writeInCell({context, x, y, width, height}, text, fillStyle) {
  Object.assign(context, {font: "11px monospace", textAlign: "center", textBaseline: "middle", fillStyle});
  context.fillText(text, x + width / 2, y + height / 2 + 1, width);
}

// paint(cell, index) draws a cell, and describe(index) reads it out. The cursor begins at `start`.
// `axes` may have a `corner`, and across(column) and down(row), which give labels.
function cellPicture({count, columns, width, height = width, gap = 0, label, axes, paint, describe, start}) {
  const rows = Math.ceil(count / columns), scale = Math.ceil(devicePixelRatio);
  const canvas = element("canvas", {
    width: columns * width * scale, height: rows * height * scale,
    role: "application", ariaLabel: `${label}. The arrow keys move from cell to cell.`,
    style: `width: ${columns * width}px; height: ${rows * height}px`,
  });
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  const redraw = () => {
    const known = {}, colour = name => (known[name] ??= colourOf(name));
    context.clearRect(0, 0, canvas.width, canvas.height);
    for (let index = 0; index < count; index++)
      paint({context, colour, x: index % columns * width, y: Math.floor(index / columns) * height,
             width: width - gap, height: height - gap}, index);
  };
  painters.push(redraw);
  redraw();
  return element("div.picture",
    element("div.axis.corner", axes.corner), topAxis(columns, width, axes.across), leftAxis(rows, height, axes.down),
    element("div.cells", canvas, cellCursor(canvas, {count, columns, width, height, describe, start})));
}
