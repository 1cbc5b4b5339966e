// Arrays as heat maps, in the colours of `tile array`.

const RAMP = [[0, 0, 95], [0, 0, 175], [0, 135, 175], [0, 215, 175], [135, 215, 135], [215, 215, 135], [255, 255, 135]];

function rampColour(share) {
  const step = share * (RAMP.length - 1), below = Math.min(Math.floor(step), RAMP.length - 2);
  return `rgb(${RAMP[below].map((from, at) => from + (step - below) * (RAMP[below + 1][at] - from))})`;
}

// An element with several numbers is shaded by their mean. NaN has none; null is unavailable.
function heatOf(value) {
  if (isUnavailable(value)) return null;
  if (value === "nan") return NaN;
  if (!isAggregate(value)) return numberOf(value) === undefined ? null : Number(numberOf(value));
  const parts = Object.values(value).map(heatOf);
  if (parts.some(Number.isNaN)) return NaN;
  if (!parts.length || parts.includes(null)) return null;
  return parts.every(Number.isFinite) ? parts.reduce((sum, part) => sum + part / parts.length, 0) : Infinity;
}

const indicesOf = (index, shape) =>
  shape.map((extent, axis) => Math.floor(index / Number(volume(shape.slice(axis + 1)))) % extent);

// The cells of an averaged array form a matrix, whose rows are all the leading axes together.
function cellName({expression, shape, patch, full_shape: full}, index) {
  const indices = indicesOf(index, shape);
  if (patch === 1) return expression + indices.map(at => `[${at}]`).join("");
  const [rows, columns] = [Number(volume(full.slice(0, -1))), full.at(-1)].map((extent, axis) =>
    [...new Set([indices[axis] * patch, Math.min((indices[axis] + 1) * patch, extent) - 1])].join(".."));
  if (full.length > 2) return `mean of rows ${rows}, columns ${columns} of ${expression}`;
  return `mean of ${expression}${full.length > 1 ? `[${rows}]` : ""}[${columns}]`;
}

function arrayAxes({shape, patch}, count, columns, isWrapped) {
  const position = (index, extents) => indicesOf(index, extents).map(at => at * patch).join(",");
  if (!isWrapped)
    return {corner: "row\\col", across: column => column * patch, down: row => position(row, shape.slice(0, -1))};
  const isList = shape.at(-1) === count;
  return listAxes({name: "index", count, columns, step: isList && patch,
                   numberAt: index => position(index, isList ? [count] : shape)});
}

function patchNote({patch, full_shape: full}) {
  const size = volume(full.slice(0, -1)) > 1 ? `${patch} × ${patch}` : patch;
  return `Each cell is the mean of up to ${size} elements, and the scale is that of the means. ` +
    "One NaN, infinity or unavailable element marks its cell.";
}

function arrayCard(array) {
  const values = array.values.flat(array.shape.length - 1), heats = values.map(heatOf);
  const finite = heats.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity), high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const last = array.shape.at(-1), isWrapped = last === values.length || last > 2048 || values.length / last > 2048;
  const columns = isWrapped ? wrappedColumns(values.length) : last;
  const rows = Math.ceil(values.length / columns);
  const texts = values.length <= 2048 ? values.map(value => (isUnavailable(value) ? "?" : valueText(value))) : null;
  const labelWidth = texts ? 12 + LETTER_WIDTH * Math.max(...texts.map(text => text.length), 3) : Infinity;
  const hasLabels = labelWidth * columns <= pictureWidth(), side = cellSide(columns, rows, 24);
  const warning = heat => (heat === null ? "exited" : Number.isNaN(heat) ? "fault" : Number.isFinite(heat) ? "" : "inf");
  const paint = (cell, index) => {
    // Halves keep the span of the largest doubles finite.
    const heat = heats[index], share = high > low ? (heat / 2 - low / 2) / (high / 2 - low / 2) : 0;
    cell.context.fillStyle = warning(heat) ? cell.colour(warning(heat)) : rampColour(share);
    cell.context.fillRect(cell.x, cell.y, cell.width, cell.height);
    if (hasLabels) writeInCell(cell, texts[index], warning(heat) || share < 0.4 ? "#fff" : "#000");
  };
  const [title, ...facts] = array.title.split("\n"), warnings = new Set(heats.map(warning));
  return element("div.card.array",
    element("div", element("h3", title), element("p.dim", prose(facts.join(" ")))),
    element("div.scroll", {style: "max-height: 600px"}, cellPicture({
      count: values.length, columns, width: hasLabels ? labelWidth : side, height: hasLabels ? 22 : side,
      gap: hasLabels || side > 7 ? 1 : 0, label: `Heat map of ${array.expression}`, paint,
      axes: arrayAxes(array, values.length, columns, isWrapped),
      describe: index => `${cellName(array, index)} = ${shortened(valueText(values[index]), 400)}`,
    })),
    element("div.row.dim",
      finite.length && element("span.row", {style: "gap: 8px"}, String(+low.toPrecision(6)),
        element("span.ramp", {style: `background: linear-gradient(90deg, ${RAMP.map(rgb => `rgb(${rgb})`)})`}),
        String(+high.toPrecision(6))),
      [["fault", "NaN"], ["inf", "infinite"], ["exited", "unavailable"]].map(([colour, word]) =>
        warnings.has(colour) && element("span", swatch(colour), word)),
      isWrapped && rows > 1 && element("span", `Wrapped every ${columns} cells.`),
      array.patch > 1 && element("span", patchNote(array))));
}

const arraysSection = report => report.arrays.map(arrayCard);
