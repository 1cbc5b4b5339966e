// Parallel stacks. A box holds a run of calls that the same threads are in, outermost first.

function frameEntry(node) {
  const share = line => [line.ranks !== node.ranks && shortened(line.ranks, 40), plural(line.count, "thread")];
  return element("div",
    element("p", element("code", {title: node.function ?? ""},
      element("strong", shortened(node.function ?? "??", 140))),
      node.inlined && element("span.dim", " inlined")),
    node.lines.filter(lineText).map(line => element("p.row", sourceLink(line),
      node.lines.length > 1 && element("span.dim", share(line).filter(Boolean).join(", ")))));
}

function stackBranch(first) {
  const run = [first];
  for (let node = first; node.children.length === 1 && node.children[0].count === first.count;)
    run.push(node = node.children[0]);
  const callees = run.at(-1).children;
  return element("li",
    element(`div.box.${first.focused ? "focused" : first.differs ? "odd" : ""}`,
      element("h3", plural(first.count, "thread"),
        first.ranks && element("span.dim", {title: first.ranks}, ` in ${shortened(first.ranks, 60)}`)),
      run.map(frameEntry)),
    callees.length && element("ul", callees.map(stackBranch)));
}

function stacksSection(report) {
  return report.roots.length && element("div.card",
    element("div.graph", element("ul", report.roots.map(stackBranch))),
    element("p.dim", "Callers are above their callees. ",
      report.roots.some(root => root.focused) && "The focused thread's path is outlined.",
      report.differs?.length && "Calls that only the differing ranks make are outlined."));
}
