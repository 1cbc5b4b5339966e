// Puts the sections together.

function leftOutSection(report) {
  return report.left_out.length && element("div.card", bulleted(report.left_out.map(prose)),
    report.cut && element("p.dim", prose("`tile report --all` lifts the limits of size.")));
}

const RANK_SECTIONS = {
  "Triage": triageSection, "Grid": gridSection, "Stacks": stacksSection, "Source": sourceSection,
  "Tables": tablesSection, "Arrays": arraysSection, "Left out": leftOutSection,
};
const JOB_SECTIONS = {
  "Not merged": failuresSection, "Ranks": ranksSection, "Triage": triageSection,
  "Stacks": stacksSection,
};

function rankHeading({origin, kernels, selectors, title}, file) {
  return {
    title: shortened(title ?? kernels.map(kernel => kernel.name ?? "??").join(", "), 100) || "No kernel is running",
    facts: [file, origin.rank !== null && `rank ${origin.rank}`, origin.program,
            selectors && `only ${selectors}`,
            origin.dump ? "core dump" : `process ${origin.pid}`,
            `written ${origin.written} on ${origin.host ?? "an unknown host"}`],
  };
}

// A damaged part of a stored report must not take the others with it.
function drawSection(name, draw, report) {
  let content;
  try {
    content = [draw(report)].flat(Infinity).filter(Boolean);
  } catch (error) {
    content = [edgedCard("barrier", element("p.broken", `This part of the report is damaged: ${error.message}`))];
  }
  return content.length && element("section", {id: name.toLowerCase().replace(" ", "-")}, element("h2", name), content);
}

function drawPage() {
  const {file, report} = parseExactly(document.getElementById("data").textContent);
  const isJob = report.scope === "job";
  const {title, facts} = isJob ? jobHeading(report) : rankHeading(report, file);
  indexSource(report);
  const sections = Object.entries(isJob ? JOB_SECTIONS : RANK_SECTIONS)
    .map(([name, draw]) => drawSection(name, draw, report)).filter(Boolean);
  document.title = `${title} · Tilescope`;
  document.body.append(
    element("nav.row", element("strong", "Tilescope"),
      sections.map(section => element("a", {href: `#${section.id}`}, section.firstChild.textContent)),
      element("button", {onclick: switchTheme}, "Light / dark")),
    element("main",
      element("header", element("h1", title), element("p.dim", facts.filter(Boolean).join(" · "))), sections),
    tip);
  fitStacks();
  scrollSourceToThreads();
}

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(each => (each.open = true)));
followTheme();
try {
  drawPage();
} catch (error) {
  document.body.append(element("main", element("p.broken", `This report is damaged: ${error.message}`)));
}
