// Tables that sort and filter.

const ROWS_AT_ONCE = 200, MOST_ROWS_UNASKED = 25000, FEWEST_ROWS_TO_FILTER = 12;
const tableFinishers = [];

// Rows are drawn as they are scrolled to, but printing and Find see only what is drawn.
const drawAllRows = () => tableFinishers.forEach(finish => finish());
addEventListener("beforeprint", drawAllRows);
addEventListener("keydown", ({key, ctrlKey, metaKey}) => {
  if (key === "F3" || ((ctrlKey || metaKey) && /^[fg]$/i.test(key))) drawAllRows();
});

function dataCell(row, column) {
  const value = column.value(row), text = column.text(row);
  const style = isUnavailable(value) ? "dim" : ["nan", "inf", "-inf"].includes(value) ? "alarm" : "";
  return element(`td.${style}.${column.isNumeric ? "number.mono" : ""}`,
    {title: text.length > 60 ? shortened(text, 2000) : ""}, column.show ? column.show(row) : text);
}

// Unavailable values stay last in either order.
function sortedRows(rows, column, order) {
  return !order ? rows : [...rows].sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    return isUnavailable(a) - isUnavailable(b) || compareValues(a, b) * (order === "ascending" ? 1 : -1);
  });
}

function filterInput(column, rows, refresh) {
  const oninput = ({target}) => {
    column.filter = column.problem = undefined;
    try {
      column.filter = filterOf(target.value, column, rows);
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      column.problem = `The filter of ${column.name} is not applied. ${error.message}`;
    }
    target.ariaInvalid = String(Boolean(column.problem));
    refresh();
  };
  return element("input", {placeholder: "filter", ariaLabel: `Filter ${column.name}`, size: 6, oninput});
}

const filterHint = (rows, columns) => element("span.dim.hint",
  "Click a heading to sort. Filter with 5, > 5, != 0, 1..8, 100.., nan or any text.",
  columns.some(column => rows.some(row => isAggregate(column.value(row)))) &&
    " A struct or an array matches if any member does. To choose one, type x > 5 or [2] > 5.");

// A column has a name and value(row). It may have text(row), show(row), isNumeric and a note.
// `missing` counts the rows that the page had no room for.
function dataTable(rows, columns, {alwaysFilters = false, missing = 0} = {}) {
  for (const column of columns) column.text ??= row => valueText(column.value(row));
  const hasFilters = alwaysFilters || rows.length >= FEWEST_ROWS_TO_FILTER;
  const body = element("tbody"), tally = element("span.dim.tally", {role: "status"});
  const problems = element("p.warning.problem", {role: "alert"}), undrawn = element("span.dim.undrawn");
  let sorted = rows, matching = rows;
  const draw = count => {
    for (const row of matching.slice(body.rows.length, body.rows.length + count))
      body.append(element("tr", columns.map(column => dataCell(row, column))));
    undrawn.replaceChildren(...(body.rows.length === matching.length ? [] : [
      `Only the first ${digits(body.rows.length)} are drawn so far. `,
      element("button", {onclick: () => draw(Infinity)}, "Draw all")]));
  };
  const refresh = () => {
    matching = sorted.filter(row => columns.every(column => column.filter?.(row) ?? true));
    tally.textContent = `${digits(matching.length)} of ${plural(rows.length, "row")}`;
    problems.textContent = columns.map(column => column.problem).filter(Boolean).join(" ");
    body.replaceChildren();
    draw(ROWS_AT_ONCE);
    pane.scrollTop = 0;
  };
  // Each click moves on: ascending, descending, and as it was.
  const sortBy = (column, heading) => {
    const order = {null: "ascending", ascending: "descending"}[heading.ariaSort] ?? null;
    for (const each of headings) each.ariaSort = each === heading ? order : null;
    sorted = sortedRows(rows, column, order);
    refresh();
  };
  const headings = columns.map((column, at) => element(`th.${column.isNumeric ? "number" : ""}`,
    element("button", {title: "Sort", onclick: () => sortBy(column, headings[at])}, column.name),
    alwaysFilters && element("div.dim", column.note ?? "\u00a0"),
    hasFilters && filterInput(column, rows, refresh)));
  const pane = element("div.scroll",
    {onscroll: () => pane.scrollTop + 3 * pane.clientHeight > pane.scrollHeight && draw(ROWS_AT_ONCE)},
    element("table.data", element("thead", element("tr", headings)), body));
  tableFinishers.push(() => draw(Math.max(MOST_ROWS_UNASKED - body.rows.length, 0)));
  refresh();
  return [
    pane, problems,
    missing > 0 && element("p.warning.missing", `This table was cut for size, and lacks ${plural(missing, "row")}. `,
      "Sorting, filters, Find and printing cover only the rest."),
    hasFilters && element("div.row", tally, undrawn, filterHint(rows, columns)),
  ];
}
