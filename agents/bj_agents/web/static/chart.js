// Draws a strategy chart. Its cells are one stop for the Tab key, and arrows move among them.

import { h } from "./dom.js";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const MARKS = ["·", "•", "••", "•••"];
const LEGEND = { H: "hit", S: "stand", D: "double", P: "split", R: "surrender" };

function moveAmongCells(event) {
  const step = STEPS[event.key];
  const from = event.target.closest("td");
  if (!step || !from) return;
  event.preventDefault();
  const rows = from.closest("table").rows;
  const next =
    rows[from.parentElement.rowIndex + step[0]]?.cells[from.cellIndex + step[1]]?.querySelector(
      "button",
    );
  if (next) {
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  }
}

/** `marks` is "cost" for an agent's mistakes, and otherwise they show where a count leaves basic strategy. */
export function chart(state, { onopen, marks, drawCell } = {}) {
  function cell(row, own, isFirst) {
    if (drawCell) return h("td", {}, drawCell(row, own));
    const isMarked = own.level !== undefined;
    const isHere = state.here?.hand === row.hand && state.here.up === own.up;
    const mark = marks === "cost" ? MARKS[own.level] : "*";
    const look = [
      `code-${own.code[0]}`,
      isMarked && (marks === "cost" ? `cost-${own.level}` : "marked"),
      isHere && "here",
    ];
    const classes = look.filter(Boolean).join(".");
    const content = [own.code, isMarked && h("sup", { "aria-hidden": "true" }, mark)];
    if (!onopen) return h("td", {}, h(`span.cell.${classes}`, { title: own.name }, content));
    const name = `${own.code}, ${own.name}${isMarked ? ", unlike basic strategy" : ""}`;
    const attributes = {
      type: "button",
      "aria-label": name,
      tabindex: isFirst ? 0 : -1,
      onclick: () => onopen(row.hand, own.up),
    };
    return h("td", {}, h(`button.cell.${classes}`, attributes, content));
  }

  const tables = state.sections.map((section) =>
    h(
      "table.chart",
      { onkeydown: moveAmongCells },
      h("caption", {}, section.title),
      h(
        "tr",
        {},
        h("td"),
        state.ups.map((up) => h("th", { scope: "col" }, up)),
      ),
      section.rows.map((row, down) =>
        h(
          "tr",
          {},
          h("th", { scope: "row" }, row.label),
          row.cells.map((own, across) => cell(row, own, down + across === 0)),
        ),
      ),
    ),
  );
  const legend = Object.entries(LEGEND).map(([code, word]) =>
    h("span", {}, h(`span.cell.code-${code}`, {}, code), word),
  );
  return h(
    `div.charts.${marks === "cost" ? "costs" : ""}`,
    {},
    h("div.sections", {}, tables),
    h(
      "p.legend",
      {},
      legend,
      h("span", {}, "Dh: double, else hit. The dealer's card is across the top."),
    ),
  );
}
