// Turns what the reader types under a table's heading into a test of cells.

class FilterError extends Error {}

const ORDERS = {"<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b};
const NAMED_NUMBERS = new Map([["nan", NaN], ["inf", Infinity], ["infinity", Infinity], ["true", 1], ["false", 0]]);

// A number as C or this page writes it: -0x10, 2,000, 1'000u or 2.5e3f. Undefined when it is none.
function typedNumber(typed) {
  const [, sign, unsigned] = typed.trim().toLowerCase().match(/^([-+−]?)(.*)$/s);
  const text = unsigned.replace(/^[1-9]\d{0,2}(,\d{3})+(?![\d,])/, groups => groups.replaceAll(",", ""))
    .replace(/(?<=[\da-f])'(?=[\da-f])/g, "");
  const integer = text.match(/^(0x[\da-f]+|0b[01]+|\d+)(ul{0,2}|l{1,2}u?)?$/)?.[1];
  const real = text.match(/^((\d+\.?\d*|\.\d+)(e[+-]?\d+)?)[fl]?$/)?.[1];
  const size = integer ? BigInt(integer) : real ? Number(real) : NAMED_NUMBERS.get(text);
  return size !== undefined && sign && sign !== "+" ? -size : size;
}

function boundOf(typed) {
  const number = typedNumber(typed);
  if (number === undefined) throw new FilterError(`"${typed.trim()}" is not a number.`);
  if (Number.isNaN(number)) throw new FilterError("A NaN has no order. Type nan or != nan.");
  return number;
}

// "1..8", "100.." or "..8".
function rangeTest(typed) {
  const ends = typed.split("..");
  if (ends.length > 2 || typed.includes("...")) throw new FilterError("Write a range as 1..8, 100.. or ..8.");
  const [low, high] = ends.map((end, at) => (end.trim() ? boundOf(end) : at ? Infinity : -Infinity));
  if (low > high) throw new FilterError("Put the low end of the range first.");
  return scalar => numberOf(scalar) >= low && numberOf(scalar) <= high;
}

// A test of one scalar, or undefined if the operand is text. No unavailable value passes it.
function numberTest(relation, operand) {
  if (ORDERS[relation]) {
    const bound = boundOf(operand);
    return scalar => ORDERS[relation](numberOf(scalar), bound);
  }
  if (!relation && operand.includes("..") && !operand.startsWith("<")) return rangeTest(operand);
  const number = typedNumber(operand);
  if (number === undefined) return undefined;
  // Only the loose == compares a BigInt with a Number.
  const equals = scalar => (Number.isNaN(number) ? /^-?nan$/.test(valueText(scalar)) : numberOf(scalar) == number);
  return relation === "!=" ? scalar => !isUnavailable(scalar) && !equals(scalar) : equals;
}

// "x > 0" and "rows[1].x 1..8" name a member of a struct or an array.
function parseFilter(typed, hasMembers) {
  const named = hasMembers && typed.match(/^((?:\.?[a-z_]\w*|\[\d+\])(?:\.[a-z_]\w*|\[\d+\])*)(?:\s*(?=[<>=!])|\s+(?=[-\d.]))(.*)$/is);
  const rest = named ? named[2] : typed;
  const isReason = /^<[a-z]/i.test(rest) && typedNumber(rest.slice(1)) === undefined; // As in <optimized out>.
  const [, relation, operand] = isReason ? [rest, undefined, rest] : rest.match(/^(<=|>=|!=|==|[<>=])?\s*(.*)$/s);
  return {member: named ? named[1] : "", relation, operand};
}

// Undefined when the value has no such member.
const memberOf = (value, path) => path.reduce((part, key) =>
  (isUnavailable(part) ? part : isAggregate(part) && Object.hasOwn(part, key) ? part[key] : undefined), value);

function textTest(relation, operand, texts, hasNumbers) {
  const wanted = operand.toLowerCase();
  const has = text => (relation ? text === operand : text.toLowerCase().includes(wanted));
  // Among numbers, text that no cell has is more likely a mistyped number than a search.
  if (hasNumbers && !/^<.*>$/s.test(operand) && !texts.some(has))
    throw new FilterError(`"${operand}" is not a number or a range, and no cell has that text.`);
  return relation === "!=" ? text => !has(text) : has;
}

// Gives a test of rows, or undefined for no filter. It throws a FilterError for what it cannot apply.
function filterOf(typed, column, rows) {
  const {member, relation, operand} = parseFilter(typed.trim(), rows.some(row => isAggregate(column.value(row))));
  if (!operand) return undefined;
  const path = member.match(/\w+/g) ?? [], valueIn = row => memberOf(column.value(row), path);
  const textIn = member ? row => valueText(valueIn(row)) : column.text;
  if (member && !rows.some(row => isAggregate(column.value(row)) && valueIn(row) !== undefined))
    throw new FilterError(`It has no member ${member}.`);
  const isNumeral = scalar => scalar === "nan" || numberOf(scalar) !== undefined;
  const hasNumbers = column.isNumeric && rows.some(row => scalarsOf(valueIn(row)).some(isNumeral));
  if (!hasNumbers && ORDERS[relation]) throw new FilterError("It has no numbers to compare.");
  const byNumber = hasNumbers && numberTest(relation, operand);
  if (byNumber) return row => scalarsOf(valueIn(row)).some(byNumber);
  const byText = textTest(relation, operand, rows.map(textIn), hasNumbers);
  return row => byText(textIn(row)) && !(relation === "!=" && isUnavailable(valueIn(row)));
}
