// The program's values, as the report's JSON has them.

// JSON.parse would round a 64-bit integer, so those become BigInts.
function parseExactly(text) {
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, token =>
    /^-?\d{16,}$/.test(token) ? `{"#": "${token}"}` : token);
  return JSON.parse(marked, (_, value) => (value?.["#"] ? BigInt(value["#"]) : value));
}

const isNumber = value => typeof value === "number" || typeof value === "bigint";
const isUnavailable = value => typeof value?.unavailable === "string";
const isAggregate = value => Boolean(value) && typeof value === "object" && !isUnavailable(value);
const scalarsOf = value => (isAggregate(value) ? Object.values(value).flatMap(scalarsOf) : [value]);
const compare = (a, b) => (a > b) - (a < b);

function valueText(value) {
  if (isUnavailable(value)) return `<${value.unavailable.replace(QUOTED_CODE, "$1")}>`;
  if (Array.isArray(value)) return `{${value.map(valueText).join(", ")}}`;
  if (value && typeof value === "object")
    return `{${Object.entries(value).map(([key, part]) => `${key} = ${valueText(part)}`).join(", ")}}`;
  return Object.is(value, -0) ? "-0" : String(value);
}

// What a value is as a number. Undefined when it is none.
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
