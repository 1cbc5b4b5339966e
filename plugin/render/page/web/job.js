// Many ranks: which of them differ, and how.

const ODD_COLOURS = ["barrier", "divergent", "frozen", "active"];

// Red is kept for a fault.
function groupColour({groups}, at) {
  if (groups[at].faulted) return "fault";
  return groups[at].usual ? "exited" : ODD_COLOURS[(at - groups[0].usual) % ODD_COLOURS.length];
}

function groupCard(report, group, at) {
  const facts = (words, list) => list.length && element("div", element("p.dim", words), bulleted(list));
  const colour = groupColour(report, at);
  return edgedCard(colour,
    element("div.row", element("h3", someNames(group.ranks, 200)), badge(colour, group.usual ? "usual" : "differs"),
      group.faulted && badge("fault", "fault"), group.count > 1 && element("span.dim", plural(group.count, "rank"))),
    facts(at ? `Has, unlike ${someNames(report.groups[0].ranks, 60)}` : "Has", group.has),
    // Where no group is the usual one, what the first has is no more expected than anything else.
    report.groups[0].usual ? facts("Lacks", group.lacks)
      : group.lacks.length && element("details", element("summary.dim", "Lacks"), bulleted(group.lacks)));
}

const isNumbered = input => input.name === `rank ${input.rank}`;
const missingCount = report => parseRanges(report.missing)
  .reduce((sum, [first, last, step]) => sum + Number((last - first) / step) + 1, 0);

// The inputs, and between them the ranks that gave none, which have no group.
function rankCells(report) {
  const missing = [];
  if (missingCount(report) <= MOST_CELLS)
    eachInRanges(parseRanges(report.missing), 0n, 2n ** 32n, rank => missing.push({rank: Number(rank), name: `rank ${rank}`}));
  const numbered = [...report.inputs.filter(isNumbered), ...missing].sort((a, b) => a.rank - b.rank);
  return [...numbered, ...report.inputs.filter(input => !isNumbered(input))];
}

function describeRank({groups}, {name, host, file, group}) {
  if (group === undefined) return `${name}\nno report`;
  const {usual, faulted} = groups[group];
  return [name, `${usual ? "usual" : "differs"}${faulted ? ", fault" : ""}`, host, file !== name && file]
    .filter(Boolean).join("\n");
}

// A few files get cells that are wide enough for their names.
function layOutRanks(cells, labels) {
  const MOST_NAMED = 64, count = cells.length, allNumbered = cells.every(isNumbered);
  if (!allNumbered && count <= MOST_NAMED) {
    const width = 16 + LETTER_WIDTH * Math.max(...labels.map(label => label.length));
    return {columns: Math.min(Math.max(Math.floor(pictureWidth() / width), 1), count), width, height: 28, axes: {}};
  }
  const columns = wrappedColumns(count), side = cellSide(columns, Math.ceil(count / columns), 34);
  const step = cells.at(-1).rank - cells[0].rank + 1 === count ? 1 : 0;
  const axes = allNumbered ? listAxes({name: "rank", count, columns, step, numberAt: at => cells[at].rank}) : {};
  return {columns, width: side, height: side, axes};
}

function rankMap(report) {
  const LONGEST = 32, cells = rankCells(report);
  const labels = cells.map(cell => (isNumbered(cell) ? String(cell.rank)
    : cell.name.length > LONGEST ? `…${cell.name.slice(1 - LONGEST)}` : cell.name));
  const layout = layOutRanks(cells, labels);
  const paint = (box, at) => {
    const {context, colour, x, y, width, height} = box, isMissing = cells[at].group === undefined;
    context.fillStyle = colour(isMissing ? "not-resident" : groupColour(report, cells[at].group));
    context.fillRect(x, y, width, height);
    if (height > 14 && LETTER_WIDTH * labels[at].length <= width)
      writeInCell(box, labels[at], isMissing ? colour("dim") : "#000");
  };
  return element("div.card",
    element("div.scroll", cellPicture({...layout, count: cells.length, gap: layout.width > 5 ? 2 : 0,
                                       label: "Ranks by group", paint, describe: at => describeRank(report, cells[at])})),
    element("div.row.dim", element("span", "Each cell is a rank, in the colour of its group below."),
      report.groups.some(group => group.faulted) && element("span", swatch("fault"), "fault"),
      report.missing && element("span", swatch("not-resident"), `no report: ${shortened(report.missing, 80)}`)));
}

function ranksSection(report) {
  const MOST_GROUPS = 50;
  const faultsFirst = [...report.groups.entries()].sort(([, a], [, b]) => b.faulted - a.faulted);
  return [
    rankMap(report),
    faultsFirst.slice(0, MOST_GROUPS).map(([at, group]) => groupCard(report, group, at)),
    report.groups.length > MOST_GROUPS && element("p.dim", `The table covers ${report.groups.length - MOST_GROUPS} more groups.`),
    element("details", element("summary", "All files"), element("div.card", dataTable(report.inputs, [
      {name: "rank", value: input => (isNumbered(input) ? input.rank : input.name), isNumeric: true},
      {name: "alike", value: input => report.groups[input.group].ranks},
      {name: "host", value: input => input.host ?? ""},
      {name: "file", value: input => input.file},
    ]))),
  ];
}

const failuresSection = report => report.failures.map(failure =>
  edgedCard("barrier", element("h3.mono", failure.file), element("p", prose(failure.error))));

function jobHeading(report) {
  return {
    title: report.verdict,
    facts: [plural(report.inputs.length, "rank"), report.missing && `${digits(missingCount(report))} more with no report`,
            report.failures.length && `${plural(report.failures.length, "file")} that could not be read`],
  };
}
