// The findings.

function placeText(place) {
  return [element("code", {title: place.function ?? ""}, shortened(place.function ?? "??", 120)),
          lineText(place) && [" at ", sourceLink(place)]];
}

function stackLines(frames) {
  return frames.map((frame, level) => element("p", element("code.dim", `#${level} `), placeText(frame)));
}

// A report of release 1 has no stacks.
function hazardStacks({first, second, allocated}) {
  const titled = (title, frames) => frames.length && element("div", element("p.dim", title), stackLines(frames));
  const who = side => side.by === "host" ? "the host" : side.call ?? `kernel ${shortened(side.kernel ?? "??", 60)}`;
  return [
    [first, second].filter(Boolean).map(side => titled(`The ${side.access} by ${who(side)}`, [...side.stack, ...side.host_stack])),
    titled("The allocation", allocated),
  ];
}

function findingCard(finding) {
  const isUnmade = finding.kind === "not-checked", isKnown = !isUnmade && finding.certainty === "known";
  const colour = finding.kind === "fault" ? "fault" : "barrier";
  // As in "tile races on, in a debugger, to stop there".
  const [, command, advice] = finding.next.match(/^(.*?)(, (?:in|to|when) .*)?$/s);
  const tiles = finding.tiles && `tile${/\D/.test(finding.tiles) ? "s" : ""} ${shortened(finding.tiles, 80)}`;
  return edgedCard(colour,
    element("div.row", element("h3", finding.hazard?.kind ?? finding.kind), !isUnmade && badge(colour, isKnown ? "Known" : "Suspected"),
      finding.ranks && element("strong", someNames(finding.ranks, 120)),
      tiles && element("span.dim",
        `${tiles} of kernel ${finding.kernel} (${shortened(finding.kernel_name ?? "??", 60)})`)),
    element("p", prose(finding.message)),
    finding.hazard?.allocated ? hazardStacks(finding.hazard)
      : finding.frames?.length ? element("div", stackLines(finding.frames))
      : finding.function ? element("p", placeText(finding)) : lineText(finding) && element("p", sourceLink(finding)),
    element("p", element("span.dim", "Try "), element("code.command", command), element("span.dim", advice)));
}

function triageSection(report) {
  const SHOWN = 6, cards = report.findings.map(findingCard);
  return [
    cards.slice(0, SHOWN),
    cards.length > SHOWN && element("details",
      element("summary", `${digits(cards.length - SHOWN)} more`), element("div.column", cards.slice(SHOWN))),
    cutCard(report.cut?.findings, "finding"),
    report.summary && noteCard("active", report.summary),
    !report.checked && report.scope !== "job" && !cards.length && report.roots.length &&
      noteCard("exited", "This report has no findings, but it does not record what was checked."),
    report.notes.map(note => noteCard("exited", note)),
  ];
}
