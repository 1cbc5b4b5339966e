// The source, with the threads and the findings at each line.

const sourceIds = new Map(), findingsAtLines = new Map();
const lineKey = place => `${place.line} ${place.file}`;

// What a finding says happens at which place. With no kernel running, no thread marks a line.
function placesOf(finding, hasThreads) {
  const {hazard} = finding;
  if (!hazard?.allocated) return hasThreads || finding.kind === "fault" ? [] : [[finding.kind, finding]];
  return [hazard.first, hazard.second].filter(Boolean).map(side =>
    [`${hazard.kind}: ${side.access}`, [...side.stack, ...side.host_stack].find(frame => sourceIds.has(lineKey(frame)))]);
}

function indexSource(report) {
  report.source?.rows.forEach((row, index) => sourceIds.set(lineKey(row), `line-${index}`));
}

function indexFindings(report) {
  for (const [words, place] of report.findings.flatMap(finding => placesOf(finding, report.roots.length)))
    if (place) findingsAtLines.set(lineKey(place), new Set(findingsAtLines.get(lineKey(place))).add(words));
}

function sourceLink(place) {
  const id = sourceIds.get(lineKey(place));
  return element(id ? "a.mono" : "code", {title: place.file, ...(id && {href: `#${id}`})}, lineText(place));
}

function sourceRow(row) {
  const markers = [
    row.focused && badge("link", "focus"),
    row.fault && badge("fault", "fault"),
    row.count > row.waiting && badge("active", `${digits(row.count - row.waiting)} here`),
    row.waiting && badge("barrier", `${digits(row.waiting)} waiting`),
    row.in_call && badge("exited", `${digits(row.in_call)} in call`),
    ...[...findingsAtLines.get(lineKey(row)) ?? []].map(words => badge("barrier", words)),
  ].filter(Boolean);
  return element(`tr.${row.fault ? "faulted" : markers.length ? "marked" : ""}`,
    {id: sourceIds.get(lineKey(row))},
    element("td.margin", markers), element("td.line", String(row.line)),
    element("td", !isUnavailable(row.text) && row.text));
}

function sourceCard(file, rows) {
  const gap = () => element("tr", element("td.margin"), element("td.line", "⋮"), element("td"));
  const trouble = rows.find(row => isUnavailable(row.text))?.text.unavailable;
  const marked = rows.filter(row => row.count || row.in_call || row.fault || findingsAtLines.has(lineKey(row)));
  return element("div.card.source",
    element("div.row", element("h3.mono", file), marked.length > 1 &&
      marked.map(row => element("a.mono", {href: `#${sourceIds.get(lineKey(row))}`}, `:${row.line}`))),
    trouble && element("p.dim", prose(trouble)),
    element("div.scroll", element("table.mono", rows.map((row, at) =>
      [at && rows[at - 1].line + 1 !== row.line && gap(), sourceRow(row)]))));
}

function sourceSection(report) {
  indexFindings(report);
  const {source} = report, files = [...new Set(source.rows.map(row => row.file))];
  return [
    files.map(file => sourceCard(file, source.rows.filter(row => row.file === file))),
    source.unplaced && noteCard("exited",
      `${plural(source.unplaced, "thread")} in code without line information. Build with -lineinfo.`),
  ];
}

function scrollSourceToThreads() {
  for (const pane of document.querySelectorAll(".source .scroll"))
    pane.scrollTop = ((pane.querySelector(".faulted") ?? pane.querySelector(".marked"))?.offsetTop ?? 0) - 100;
}
