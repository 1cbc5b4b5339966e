// Tables that sort and filter.

const ROWS_AT_ONCE = 200, FEWEST_ROWS_TO_FILTER = 12;
const compare = (a, b) => (a > b) - (a < b);

// What a value, or what the user typed, is as a number. Undefined when it is none.
function numberOf(value) {
  if (isNumber(value)) return value;
  if (typeof value === "boolean") return Number(value);
  if (typeof value !== "string") return undefined;
  if (/^(0x[\da-f]+|-?\d+)$/i.test(value)) return BigInt(value);
  if (/^-?inf$/.test(value)) return value === "inf" ? Infinity : -Infinity;
  return /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(value) ? Number(value) : undefined;
}

function compareValues(a, b) {
  const [first, second] = [numberOf(a), numberOf(b)];
  if (first !== undefined && second !== undefined) return compare(first, second);
  if (first !== undefined || second !== undefined) return first === undefined ? 1 : -1;
  if (!a || !b || typeof a !== "object" || typeof b !== "object") return compare(valueText(a), valueText(b));
  const others = Object.values(b);
  return Object.values(a).reduce((order, part, at) => order || compareValues(part, others[at]), 0);
}

// "5", "> 5", "!= nan" or "1..5". Anything else is looked for in the cell's text.
function filterOf(typed) {
  const [, relation, operand] = typed.trim().match(/^(<=|>=|!=|==|[<>=])?\s*(.*)$/s);
  const [low, high] = operand.split("..").map(part => numberOf(part.trim()));
  if (!operand) return () => true;
  if (!relation && low !== undefined && high !== undefined)
    return value => numberOf(value) >= low && numberOf(value) <= high;
  const number = numberOf(operand);
  const equals = (value, text) => text === operand || (number !== undefined && numberOf(value) == number);
  const contains = text => text.toLowerCase().includes(operand.toLowerCase());
  return {
    "<": value => numberOf(value) < number,
    "<=": value => numberOf(value) <= number,
    ">": value => numberOf(value) > number,
    ">=": value => numberOf(value) >= number,
    "!=": (value, text) => !isUnavailable(value) && !equals(value, text),
    "=": equals,
    "==": equals,
  }[relation] ?? ((value, text) =>
    number !== undefined && numberOf(value) !== undefined ? equals(value, text) : contains(text));
}

function dataCell(row, column) {
  const value = column.value(row), text = column.text(row);
  const style = isUnavailable(value) ? "dim" : ["nan", "inf", "-inf"].includes(value) ? "alarm" : "";
  return element(`td.${style}.${column.isNumeric ? "number.mono" : ""}`,
    {title: text.length > 60 ? shortened(text, 2000) : ""}, column.show ? column.show(row) : text);
}

// A column has a name and value(row). It may have text(row), show(row), isNumeric and a note.
function dataTable(rows, columns, alwaysFilters = false) {
  for (const column of columns) column.text ??= row => valueText(column.value(row));
  const hasFilters = alwaysFilters || rows.length >= FEWEST_ROWS_TO_FILTER;
  const body = element("tbody"), tally = element("span.dim.tally");
  let sorted = rows, matching = rows;
  const extend = () => body.append(...matching.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)
    .map(row => element("tr", columns.map(column => dataCell(row, column)))));
  const refresh = () => {
    matching = sorted.filter(row =>
      columns.every(column => column.filter?.(column.value(row), column.text(row)) ?? true));
    tally.textContent = `${digits(matching.length)} of ${plural(rows.length, "row")}`;
    body.replaceChildren();
    extend();
  };
  // Each click moves on: ascending, descending, and as it was. Unavailable values stay last.
  const sortBy = (column, heading) => {
    const order = {null: "ascending", ascending: "descending"}[heading.ariaSort] ?? null;
    for (const each of headings) each.ariaSort = each === heading ? order : null;
    sorted = !order ? rows : [...rows].sort((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      return isUnavailable(a) - isUnavailable(b) || compareValues(a, b) * (order === "ascending" ? 1 : -1);
    });
    refresh();
  };
  const headings = columns.map((column, at) => element(`th.${column.isNumeric ? "number" : ""}`,
    element("button", {title: "Sort", onclick: () => sortBy(column, headings[at])}, column.name),
    alwaysFilters && element("div.dim", column.note ?? "\u00a0"),
    hasFilters && element("input", {placeholder: "filter", ariaLabel: `Filter ${column.name}`, size: 6,
      oninput: event => {
        column.filter = filterOf(event.target.value);
        refresh();
      }})));
  refresh();
  const pane = element("div.scroll",
    {onscroll: () => pane.scrollTop + 3 * pane.clientHeight > pane.scrollHeight && extend()},
    element("table.data", element("thead", element("tr", headings)), body));
  return [pane, hasFilters && element("div.row", tally,
    element("span.dim", "Click a heading to sort. Filter with 5, > 5, != 0, 1..8, nan or any text."))];
}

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
      ({name, value: row => row.values[at], isNumeric: true, note: summaryNote(table.whole.summary[at])}))], true);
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
