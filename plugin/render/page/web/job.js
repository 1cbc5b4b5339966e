// Many ranks: which of them differ, and how.

const ODD_COLOURS = ["fault", "barrier", "divergent", "frozen", "inf"];

function groupColour(report, group) {
  if (report.groups[group].usual) return "active";
  return ODD_COLOURS[(group - report.groups[0].usual) % ODD_COLOURS.length];
}

function groupCard(report, group, at) {
  const facts = (words, list) => list.length && element("div", element("p.dim", words), bulleted(list));
  return edgedCard(groupColour(report, at),
    element("div.row", element("h3", shortened(group.ranks, 200)),
      badge(groupColour(report, at), group.usual ? "usual" : "differs"),
      element("span.dim", plural(group.count, "rank"))),
    facts(at ? `Has, unlike ${shortened(report.groups[0].ranks, 60)}` : "Has", group.has),
    facts("Lacks", group.lacks));
}

function rankMap(report) {
  const {inputs} = report, columns = wrappedColumns(inputs.length);
  const side = cellSide(columns, Math.ceil(inputs.length / columns), 34);
  const paint = ({context, colour, x, y, width, height}, at) => {
    context.fillStyle = colour(groupColour(report, inputs[at].group));
    context.fillRect(x, y, width, height);
    Object.assign(context, {font: "11px monospace", textAlign: "center", textBaseline: "middle", fillStyle: "#000"});
    if (side > 24) context.fillText(inputs[at].rank ?? "", x + width / 2, y + height / 2 + 1, width);
  };
  const describe = at => [inputs[at].rank !== null && `Rank ${inputs[at].rank}`, inputs[at].host, inputs[at].file]
    .filter(Boolean).join("\n");
  return element("div.card",
    element("div.scroll", cellCanvas({count: inputs.length, columns, width: side, gap: side > 5 ? 2 : 0,
                                      label: "Ranks by group", paint, describe})),
    element("p.dim", "Each square is a rank, in the colour of its group below."));
}

function ranksSection(report) {
  const MOST_GROUPS = 50;
  return [
    rankMap(report),
    report.groups.slice(0, MOST_GROUPS).map((group, at) => groupCard(report, group, at)),
    report.groups.length > MOST_GROUPS && element("p.dim", `The table covers ${report.groups.length - MOST_GROUPS} more groups.`),
    element("details", element("summary", "All files"), element("div.card", dataTable(report.inputs, [
      {name: "rank", value: input => input.rank ?? "", isNumeric: true},
      {name: "alike", value: input => report.groups[input.group].ranks},
      {name: "host", value: input => input.host ?? ""},
      {name: "file", value: input => input.file},
    ]))),
  ];
}

const failuresSection = report => report.failures.map(failure =>
  edgedCard("fault", element("h3.mono", failure.file), element("p", failure.error)));
