// What the sections share. Text reaches the page only through `element`, and so only as text nodes.

// `name` is "tag.class.class". A leading plain object sets properties; empty children are skipped.
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

// JSON.parse would round a 64-bit integer, so those become BigInts.
function parseExactly(text) {
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, token =>
    /^-?\d{16,}$/.test(token) ? `{"#": "${token}"}` : token);
  return JSON.parse(marked, (_, value) => (value?.["#"] ? BigInt(value["#"]) : value));
}

const isNumber = value => typeof value === "number" || typeof value === "bigint";
const isUnavailable = value => typeof value?.unavailable === "string";
const digits = count => count.toLocaleString("en-US");
const plural = (count, noun) => `${digits(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
const baseName = path => path.slice(path.lastIndexOf("/") + 1);
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const lineText = place => (place.file && place.line ? `${baseName(place.file)}:${place.line}` : "");
const volume = extent => extent.reduce((product, side) => product * BigInt(side), 1n);
const linear = (at, [width, height]) =>
  BigInt(at[0]) + BigInt(width) * (BigInt(at[1]) + BigInt(height) * BigInt(at[2]));
const isFlat = extent => extent[1] === 1 && extent[2] === 1;
const positionText = (at, extent) => (isFlat(extent) ? `${at[0]}` : `(${at.join(",")})`);

function valueText(value) {
  if (isUnavailable(value)) return `<${value.unavailable}>`;
  if (Array.isArray(value)) return `{${value.map(valueText).join(", ")}}`;
  if (value && typeof value === "object")
    return `{${Object.entries(value).map(([key, part]) => `${key} = ${valueText(part)}`).join(", ")}}`;
  return Object.is(value, -0) ? "-0" : String(value);
}

// "0-31 65-127:2" as [first, last, step], in BigInts.
function parseRanges(text) {
  return [...text.matchAll(/(\d+)(?:-(\d+))?(?::([1-9]\d*))?/g)].map(([, first, last, step]) =>
    [BigInt(first), BigInt(last ?? first), BigInt(step ?? 1)]);
}

const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const swatch = colour => element("span.swatch", {style: `background: var(--${colour})`});
const badge = (colour, text) => element("span.badge", {style: `--edge: var(--${colour})`}, text);
const edgedCard = (colour, ...children) =>
  element("div.card.edged", {style: `--edge: var(--${colour})`}, children);
const bulleted = sentences => element("ul", sentences.map(sentence => element("li", sentence)));

// Parts are [colour, amount, label]. However small, each stays visible.
function proportions(parts) {
  const shown = parts.filter(([, amount]) => amount > 0);
  const total = shown.reduce((sum, [, amount]) => sum + Number(amount), 0);
  return [
    element("div.bar", shown.map(([colour, amount]) =>
      element("span", {style: `flex: ${1000 * Number(amount) / total}; background: var(--${colour})`}))),
    element("div.row", shown.map(([colour, , label]) => element("span", swatch(colour), label))),
  ];
}

const tip = element("div.mono", {id: "tip", hidden: true});
const painters = [];

// A canvas of cells. paint(cell, index) draws one, and describe(index) gives its tip.
function cellCanvas({count, columns, width, height = width, gap = 0, label, paint, describe}) {
  const rows = Math.ceil(count / columns), scale = Math.ceil(devicePixelRatio);
  const canvas = element("canvas", {
    width: columns * width * scale, height: rows * height * scale, role: "img", ariaLabel: label,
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
  canvas.onmousemove = event => {
    const column = Math.min(Math.floor(event.offsetX / width), columns - 1);
    const index = Math.floor(event.offsetY / height) * columns + column;
    tip.hidden = !(index >= 0 && index < count);
    if (tip.hidden) return;
    tip.textContent = describe(index);
    tip.style.left = `${Math.max(Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20), 0)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
  };
  canvas.onmouseleave = () => (tip.hidden = true);
  return canvas;
}

// The pixels that a card has for a picture, and the side of a square cell that fits them.
const pictureWidth = () => Math.max(Math.min(innerWidth, 1240) - 100, 280);
const cellSide = (columns, rows, most) =>
  Math.max(Math.min(Math.floor(pictureWidth() / columns), Math.floor(560 / rows), most), 2);

// The columns in which a plain list of cells is wrapped: a power of two, for a wide picture.
const wrappedColumns = count =>
  Math.min(count, 512, Math.max(2 ** Math.ceil(Math.log2(Math.sqrt(count * 3))), 32));
