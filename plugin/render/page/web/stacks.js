// Parallel stacks. A box holds a run of calls that the same threads are in, outermost first.

function frameEntry(node) {
  const share = line => [line.ranks !== node.ranks && someNames(line.ranks, 40), plural(line.count, "thread")];
  return element("div",
    element("p", element("code", {title: node.function ?? ""},
      element("strong", shortened(node.function ?? "??", 140))),
      node.inlined && element("span.dim", " inlined")),
    node.lines.filter(lineText).map(line => element("p.row", sourceLink(line),
      node.lines.length > 1 && element("span.dim", share(line).filter(Boolean).join(", ")))));
}

const leadsToDifference = node => Boolean(node.differs) || node.children.some(leadsToDifference);
const stackBranches = nodes =>
  element("ul", [...nodes].sort((a, b) => leadsToDifference(b) - leadsToDifference(a)).map(stackBranch));

function stackBranch(first) {
  const run = [first];
  for (let node = first; node.children.length === 1 && node.children[0].count === first.count;)
    run.push(node = node.children[0]);
  const callees = run.at(-1).children;
  return element("li",
    element(`div.box.${first.focused ? "focused" : first.differs ? "odd" : ""}`,
      element("h3", plural(first.count, "thread"),
        first.ranks && element("span.dim", {title: first.ranks}, ` in ${someNames(first.ranks, 60)}`)),
      run.map(frameEntry)),
    callees.length && stackBranches(callees));
}

function stacksSection(report) {
  return [cutCard(report.cut?.roots, "call"), report.roots.length && element("div.card",
    element("div.graph", stackBranches(report.roots)),
    element("p.dim", "Callers are above their callees. ",
      report.roots.some(root => root.focused) && "The focused thread's path is outlined.",
      report.roots.some(leadsToDifference) && "Calls that only the differing ranks make come first, and are outlined."))];
}

const stackTrees = () => [...document.querySelectorAll(".graph > ul > li")];
const layOutTrees = (trees, layout) => trees.forEach(tree => (tree.className = layout));

// A tree that is wider than the page becomes an indented list, so that no call is out of sight.
function fitStacks() {
  layOutTrees(stackTrees(), "spread");
  layOutTrees(stackTrees().filter(tree => tree.offsetWidth > tree.parentNode.clientWidth), "indented");
}

addEventListener("resize", fitStacks);
addEventListener("beforeprint", () => layOutTrees(stackTrees(), "indented"));
addEventListener("afterprint", fitStacks);
