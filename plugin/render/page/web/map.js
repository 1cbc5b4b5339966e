// The grid, as a map of tiles and as groups of threads.

const STATUSES = ["active", "divergent", "barrier", "exited", "not-resident"];
const WIDEST_MAP = 512, MOST_PLANES = 64;
const statusName = status => status.replace("-", " ");
const isResident = row => row.places.length > 0;
const isUnbroken = tiles => tiles.at(-1) - tiles[0] + 1n === BigInt(tiles.length);

// Which tiles to draw, and how: the grid's own shape if it fits, or else only where it is resident.
function layOut(grid, rows) {
  const [width, height, depth] = grid, total = volume(grid);
  const span = (from, count) => Array.from({length: Number(count)}, (_, at) => from + BigInt(at));
  if (total <= MOST_CELLS && !isFlat(grid) && Math.max(width, height) <= WIDEST_MAP && depth <= MOST_PLANES)
    return {tiles: span(0n, total), columns: width, planes: depth, caption: "x runs across, and y down.",
            axes: {corner: "y\\x", across: String, down: String}};
  let tiles = [], caption = "In linear order.";
  if (total <= MOST_CELLS) {
    tiles = span(0n, total);
  } else {
    for (const row of rows.filter(isResident)) eachInRanges(row.ranges, 0n, total, tile => tiles.push(tile));
    tiles.sort(compare);
    const [first, last] = [tiles[0], tiles.at(-1)], isClose = tiles.length && last - first < MOST_CELLS;
    if (isClose) tiles = span(first, last - first + 1n);
    caption = `The grid is too large to draw whole. These are ${
      isClose ? `tiles ${first} to ${last}, which include all the resident ones` : "the resident tiles"
    }, in linear order.`;
  }
  const count = tiles.length, columns = wrappedColumns(count), step = count && isUnbroken(tiles) ? 1 : 0;
  return {tiles, columns, planes: 1, caption, axes: listAxes({name: "tile", count, columns, step, numberAt: at => tiles[at]})};
}

// Each tile to draw, with its row of the list and the findings about it.
function cellsOf(tiles, rows, findings) {
  const cells = new Map(tiles.map(tile => [tile, {tile, findings: []}]));
  const from = tiles[0], past = tiles.at(-1) + 1n, isDense = isUnbroken(tiles);
  for (const row of rows.filter(each => isDense || isResident(each)))
    eachInRanges(row.ranges, from, past, tile => (cells.get(tile).row = row));
  for (const finding of findings)
    eachInRanges(parseRanges(finding.tiles ?? ""), from, past, tile => cells.get(tile)?.findings.push(finding.kind));
  return [...cells.values()];
}

// A tile is a stack of bands, one for each status that its threads have.
function paintTile({context, colour, x, y, width, height}, cell, isFocused) {
  const counts = cell.row?.threads ?? {}, present = STATUSES.filter(status => counts[status]);
  const total = present.reduce((sum, status) => sum + counts[status], 0);
  const least = Math.min(2, height / present.length), spare = height - least * present.length;
  const fill = (name, ...box) => {
    context.fillStyle = colour(name);
    context.fillRect(...box);
  };
  let top = y;
  for (const status of present) {
    const band = least + spare * counts[status] / total;
    fill(status, x, top, width, band);
    top += band;
  }
  if (!present.length) fill("soft", x + width / 3, y + height / 3, width / 3, height / 3);
  if (cell.findings.includes("fault")) fill("fault", x, y, width, height);
  if (cell.row?.frozen) fill("frozen", x, y, Math.ceil(width / 3), height);
  if (isFocused) {
    context.strokeStyle = colour("text");
    context.lineWidth = 2;
    context.strokeRect(x + 1, y + 1, width - 2, height - 2);
  }
}

function describeTile({tile, row, findings}, grid) {
  const [width, height] = grid.map(BigInt);
  const name = `Tile ${positionText([tile % width, tile / width % height, tile / width / height], grid)}`;
  if (!row) return `${name}\nnot in this report`;
  const counts = {...row.threads, flagged: row.flagged, frozen: row.frozen};
  return [
    name,
    Object.entries(counts).filter(([, count]) => count).map(([key, count]) => `${count} ${statusName(key)}`).join(", "),
    row.places.slice(0, 8).map(place => lineText(place) || place.function).join(", "),
    [...new Set(findings)].join(", "),
  ].filter(Boolean).join("\n");
}

function tileMap(kernel, rows, findings) {
  const {tiles, columns, planes, caption, axes} = layOut(kernel.grid, rows);
  if (!tiles.length) return null;
  const cells = cellsOf(tiles, rows, findings), count = cells.length / planes;
  const focus = kernel.focus && linear(kernel.focus.tile, kernel.grid);
  const across = Math.min(planes, Math.ceil(Math.sqrt(planes * 2)));
  const side = cellSide(columns * across, Math.ceil(count / columns) * Math.ceil(planes / across), 28);
  const plane = z => element("div", planes > 1 && element("p.dim", `z = ${z}`), cellPicture({
    count, columns, width: side, gap: side > 11 ? 2 : side > 3 ? 1 : 0, axes,
    label: `Tiles of kernel ${kernel.kernel}${planes > 1 ? ` at z = ${z}` : ""}`,
    start: Math.max(tiles.slice(z * count, (z + 1) * count).indexOf(focus), 0),
    paint: (box, at) => paintTile(box, cells[z * count + at], cells[z * count + at].tile === focus),
    describe: at => describeTile(cells[z * count + at], kernel.grid),
  }));
  return [
    element("div.row.planes.scroll", {style: "max-height: 720px"}, Array.from({length: planes}, (_, z) => plane(z))),
    element("div.row.dim",
      element("span", `Each square is a tile, banded by its threads' status. ${caption}`),
      findings.some(each => each.kind === "fault") && element("span", swatch("fault"), "fault"),
      rows.some(row => row.frozen) && element("span", swatch("frozen"), "frozen"),
      tiles.includes(focus) && element("span", "The focused tile is outlined.")),
  ];
}

// Selectors, or a cut for size, may have left threads out.
function statusBar({grid, block}, rows) {
  const parts = STATUSES.map(status =>
    [status, rows.reduce((sum, row) => sum + BigInt(row.count) * BigInt(row.threads[status]), 0n), statusName(status)]);
  const rest = parts.reduce((left, [, count]) => left - count, volume(grid) * volume(block));
  return proportions([...parts, ["soft", rest, "not in this report"]].map(([colour, count, words]) =>
    [colour, count, `${digits(count)} ${words}`]));
}

function kernelCard(report, kernel) {
  const own = list => list.filter(each => each.kernel === kernel.kernel);
  const rows = own(report.list.rows).map(row => ({...row, ranges: parseRanges(row.tiles)}));
  const extentText = (extent, noun) =>
    plural(volume(extent), noun) + (isFlat(extent) ? "" : ` (${extent.join(" × ")})`);
  return element("div.card",
    element("div.row", element("h3", `Kernel ${kernel.kernel}, ${kernel.name ?? "??"}`),
      element("span.dim", `${extentText(kernel.grid, "tile")} of ${extentText(kernel.block, "thread")}`)),
    statusBar(kernel, rows),
    tileMap(kernel, rows, own(report.findings)),
    dataTable(own(report.threads.rows), [
      {name: "count", value: row => row.count, show: row => digits(row.count), isNumeric: true},
      {name: "status", value: row => statusName(row.status),
       show: row => [STATUSES.includes(row.status) && swatch(row.status), statusName(row.status)]},
      {name: "place", value: row => `${row.function ?? ""} ${lineText(row)}`,
       show: row => (row.function || row.file) && placeText(row)},
      {name: "threads", value: row => row.threads},
    ]));
}

const gridSection = report => [
  cutCard(report.cut?.list, "tile group"), cutCard(report.cut?.threads, "thread group"),
  report.kernels.map(kernel => kernelCard(report, kernel)),
];
