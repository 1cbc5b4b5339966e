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

// "0-31 65-127:2" as [first, last, step], in BigInts.
function parseRanges(text) {
  return [...text.matchAll(/(\d+)(?:-(\d+))?(?::([1-9]\d*))?/g)].map(([, first, last, step]) =>
    [BigInt(first), BigInt(last ?? first), BigInt(step ?? 1)]);
}

function eachInRanges(ranges, from, past, visit) {
  for (const [first, last, step] of ranges) {
    const start = first >= from ? first : first + (from - first + step - 1n) / step * step;
    for (let index = start; index <= last && index < past; index += step) visit(index);
  }
}

const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const swatch = colour => element("span.swatch", {style: `background: var(--${colour})`});
const badge = (colour, text) => element("span.badge", {style: `--edge: var(--${colour})`}, text);
const edgedCard = (colour, ...children) =>
  element("div.card.edged", {style: `--edge: var(--${colour})`}, children);

// Tilescope's sentences quote commands and code in backticks.
const QUOTED_CODE = /`([^`]+)`/g;
const prose = sentence => sentence.split(QUOTED_CODE).map((part, at) => (at % 2 ? element("code.quoted", part) : part));
const bulleted = items => element("ul", items.map(item => element("li", item)));
const noteCard = (colour, sentence) => edgedCard(colour, element("p", prose(sentence)));
const cutCard = (count, noun) =>
  count && noteCard("barrier", `This page was cut for size, and lacks ${plural(count, noun)}.`);

// Of "ranks 0-4, 6, a.core". Names often differ only at their ends, so each is whole or left out.
function someNames(names, most) {
  const end = names.length > most ? Math.max(names.lastIndexOf(", ", most), names.indexOf(", ")) : -1;
  return end < 0 ? names : `${names.slice(0, end)}, …`;
}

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
