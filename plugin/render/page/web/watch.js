// The tables of expressions.

function summaryNote(summary) {
  const oddities = [["nan", "NaN"], ["inf", "infinite"], ["unavailable", "unavailable"]]
    .filter(([key]) => summary[key]).map(([key, word]) => `${digits(summary[key])} ${word}`);
  const range = summary.min === null ? "" : [...new Set([summary.min, summary.max].map(valueText))].join(" to ");
  return [range || (!oddities.length && "\u00a0"), range && oddities.length && ", ",
          element("span.alarm", oddities.join(", "))];
}

function watchRows(table, {grid, block}) {
  const position = (name, extent) => ({
    name, isNumeric: true, value: row => linear(row[name], extent), text: row => positionText(row[name], extent),
  });
  return dataTable(table.rows, [position("tile", grid), position("thread", block),
    ...table.expressions.map((name, at) =>
      ({name, value: row => row.values[at], isNumeric: true, note: summaryNote(table.whole.summary[at])}))],
    {alwaysFilters: true, missing: table.count - table.rows.length});
}

function watchCard(report, table) {
  const isCut = table.rows?.length < table.count;
  return element("div.card.watch",
    element("div.row", element("h3", table.title),
      element("span.dim", `${plural(table.count, "thread")} of kernel ${table.kernel}`),
      table.undecided && element("span.dim", `The condition is unknown in ${digits(table.undecided)} more.`),
      isCut && badge("barrier", `Only the first ${digits(table.rows.length)} are here. The headings cover all.`)),
    table.rows ? watchRows(table, report.kernels.find(kernel => kernel.kernel === table.kernel))
               : dataTable(table.summary, ["expression", "count", "unavailable", "nan", "inf", "min", "max"].map(
                   (name, at) => ({name, value: row => row[name] ?? "", isNumeric: at > 0}))));
}

const tablesSection = report => report.tables.map(table => watchCard(report, table));
