// Reads out the cell of a picture that the mouse or the keyboard is on.

const tip = element("div.mono", {id: "tip", role: "status", hidden: true});
let tipAnchor; // Gives the rectangle that the tip stands beside.

function placeTip() {
  if (tip.hidden) return;
  const {top, right, bottom} = tipAnchor(), GAP = 8;
  const fitsBelow = bottom + GAP + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(Math.min(right + GAP, document.body.clientWidth - tip.offsetWidth - GAP), 0)}px`;
  tip.style.top = `${fitsBelow ? bottom + GAP : top - GAP - tip.offsetHeight}px`;
}

function showTip(text, anchor) {
  Object.assign(tip, {textContent: text, hidden: false});
  tipAnchor = anchor;
  placeTip();
}

const hideTip = () => (tip.hidden = true);
addEventListener("scroll", placeTip, {capture: true});

// Where a key moves the cursor from `at`. Undefined for a key that is not the cursor's.
function cellAfterKey({key, ctrlKey}, at, count, columns) {
  const PAGE = 16, column = at % columns, row = (at - column) / columns;
  const lastRow = Math.floor((count - 1 - column) / columns);
  const inRow = wanted => Math.max(Math.min(wanted, lastRow), 0) * columns + column;
  return {
    ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, count - 1),
    ArrowUp: inRow(row - 1), ArrowDown: inRow(row + 1), PageUp: inRow(row - PAGE), PageDown: inRow(row + PAGE),
    Home: ctrlKey ? 0 : at - column, End: Math.min(ctrlKey ? count : at - column + columns, count) - 1,
  }[key];
}

// Gives the element that outlines the keyboard's cell. It belongs after the canvas.
function cellCursor(canvas, {count, columns, width, height, describe, start = 0}) {
  const cursor = element("div.cursor", {style: `width: ${width}px; height: ${height}px`});
  let at = start;
  const moveTo = index => {
    at = index;
    Object.assign(cursor.style, {left: `${at % columns * width}px`, top: `${Math.floor(at / columns) * height}px`});
    if (canvas.matches(":focus-visible")) cursor.scrollIntoView({block: "nearest", inline: "nearest"});
    showTip(describe(at), () => cursor.getBoundingClientRect());
  };
  const cellUnder = ({offsetX, offsetY}) => Math.floor(Math.max(offsetY, 0) / height) * columns +
    Math.min(Math.floor(Math.max(offsetX, 0) / width), columns - 1);
  Object.assign(canvas, {
    tabIndex: 0, onfocus: () => moveTo(at), onblur: hideTip, onmouseleave: hideTip,
    onmousedown: event => moveTo(Math.min(cellUnder(event), count - 1)),
    onmousemove: event => (cellUnder(event) < count
      ? showTip(describe(cellUnder(event)), () => new DOMRect(event.clientX, event.clientY, 6, 6)) : hideTip()),
    onkeydown: event => {
      const next = cellAfterKey(event, at, count, columns);
      if (event.key === "Escape") hideTip();
      if (next === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      moveTo(next);
    },
  });
  return cursor;
}
