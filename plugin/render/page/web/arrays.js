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
  if (!value || typeof value !== "object") return numberOf(value) === undefined ? null : Number(numberOf(value));
  const parts = Object.values(value).map(heatOf);
  if (parts.some(Number.isNaN)) return NaN;
  if (!parts.length || parts.includes(null)) return null;
  return parts.every(Number.isFinite) ? parts.reduce((sum, part) => sum + part / parts.length, 0) : Infinity;
}

function elementName(array, index) {
  const axes = array.shape.map((extent, axis) =>
    Math.floor(index / array.shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % extent);
  if (array.patch === 1) return array.expression + axes.map(at => `[${at}]`).join("");
  return `mean from row ${axes[0] * array.patch}, column ${axes[1] * array.patch}`;
}

function arrayCard(array) {
  const values = array.values.flat(array.shape.length - 1), heats = values.map(heatOf);
  const finite = heats.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), Infinity), high = finite.reduce((a, b) => Math.max(a, b), -Infinity);
  const last = array.shape.at(-1), isWrapped = last === values.length || last > 2048 || values.length / last > 2048;
  const columns = isWrapped ? wrappedColumns(values.length) : last;
  const rows = Math.ceil(values.length / columns);
  const texts = values.length <= 2048 ? values.map(value => (isUnavailable(value) ? "?" : valueText(value))) : null;
  const labelWidth = texts ? 12 + 7 * Math.max(...texts.map(text => text.length), 3) : Infinity;
  const hasLabels = labelWidth * columns <= pictureWidth(), side = cellSide(columns, rows, 24);
  const warning = heat => (heat === null ? "exited" : Number.isNaN(heat) ? "fault" : Number.isFinite(heat) ? "" : "inf");
  const paint = ({context, colour, x, y, width, height}, index) => {
    // Halves keep the span of the largest doubles finite.
    const heat = heats[index], share = high > low ? (heat / 2 - low / 2) / (high / 2 - low / 2) : 0;
    context.fillStyle = warning(heat) ? colour(warning(heat)) : rampColour(share);
    context.fillRect(x, y, width, height);
    if (!hasLabels) return;
    Object.assign(context, {font: "11px monospace", textAlign: "center", textBaseline: "middle",
                            fillStyle: warning(heat) || share < 0.4 ? "#fff" : "#000"});
    context.fillText(texts[index], x + width / 2, y + height / 2 + 1);
  };
  const [title, ...facts] = array.title.split("\n"), warnings = new Set(heats.map(warning));
  return element("div.card.array",
    element("div", element("h3", title), element("p.dim", facts.join(" "))),
    element("div.scroll", {style: "max-height: 600px"}, cellCanvas({
      count: values.length, columns, width: hasLabels ? labelWidth : side, height: hasLabels ? 22 : side,
      gap: hasLabels || side > 7 ? 1 : 0, label: `Heat map of ${array.expression}`, paint,
      describe: index => `${elementName(array, index)} = ${shortened(valueText(values[index]), 400)}`,
    })),
    element("div.row.dim",
      finite.length && element("span.row", {style: "gap: 8px"}, String(+low.toPrecision(6)),
        element("span.ramp", {style: `background: linear-gradient(90deg, ${RAMP.map(rgb => `rgb(${rgb})`)})`}),
        String(+high.toPrecision(6))),
      [["fault", "NaN"], ["inf", "infinite"], ["exited", "unavailable"]].map(([colour, word]) =>
        warnings.has(colour) && element("span", swatch(colour), word)),
      isWrapped && rows > 1 && element("span", `Wrapped every ${columns} cells.`),
      array.patch > 1 && element("span", `Each cell is the mean of up to ${array.patch} × ${array.patch} elements.`)));
}

const arraysSection = report => report.arrays.map(arrayCard);
