import { chart } from "../chart.js";
import { field, fill, h, main, panel, speak, table } from "../dom.js";
import { preferences, remember } from "../preferences.js";
import { ask } from "../server.js";
import { explained } from "../terms.js";

// Each has a sign as well as a colour.
const LEVELS = {
  known: ["✓", "known"],
  due: ["↻", "due again"],
  weak: ["✗", "missed"],
  unknown: ["", "still to be asked"],
};
const LISTED = 10;

export function progressScreen(visit) {
  const figures = h("div");
  const details = h("div");

  async function load(stake) {
    const state = await ask("api/progress", stake);
    if (!state || visit.aborted) return;
    remember("stake", stake);
    fill(figures, money(state));
    fill(details, toPractise(state), known(state), trend(state));
    if (figures.isConnected) return speak(state.figures.flat());
    fill(
      main,
      h("h1", {}, "Your progress"),
      h("p.lead", {}, "For ", h("a", { href: "#game" }, state.game), "."),
      !state.isKept && panel("", h("p", {}, "Your answers are not being kept.")),
      panel("", figures, stakeForm(state, load)),
      details,
    );
  }

  load(preferences.stake);
}

function money(state) {
  const figure = ([label, amount]) =>
    h("p", {}, h("span", {}, explained(label)), h("b", {}, amount));
  return [
    h("div.hourly", {}, state.figures.map(figure)),
    state.notes.map((note) => h("p.quiet", {}, explained(note))),
  ];
}

function stakeForm(state, load) {
  const input = (id, value) =>
    h("input", { id, value, inputmode: "decimal", autocomplete: "off", required: true });
  const bet = input("stake", state.bet);
  const pace = input("rounds-an-hour", state.pace);
  const onsubmit = (event) => {
    event.preventDefault();
    load({ bet: bet.value, pace: pace.value });
  };
  return h(
    "form.stake-form",
    { onsubmit },
    field("Your bet", bet),
    field("Rounds an hour", pace),
    h("button", {}, "Work it out"),
  );
}

function toPractise(state) {
  const more = state.mistakes.length - LISTED;
  const header = ["Hand", "You chose", "Right move", "An hour"];
  return h(
    "div.wrapping",
    {},
    panel(
      "To practise",
      state.mistakes.length > 0 && table("Mistakes", header, state.mistakes.slice(0, LISTED)),
      more > 0 && h("p.quiet", {}, `And ${more} more that cost less.`),
      state.unpriced.length > 0 &&
        h("p", {}, h("b", {}, "Missed, with no price in this game: "), state.unpriced.join(", ")),
      h(
        "p",
        {},
        h("a", { href: "#drills" }, "The drills"),
        " start with your costliest mistake. Then come new hands, and those that are due again.",
      ),
    ),
  );
}

function known(state) {
  const swatch = (level, text) =>
    h(`span.cell.${level}`, {}, text, h("sup", { "aria-hidden": "true" }, LEVELS[level][0]));
  const drawCell = (row, own) => {
    const level = state.levels[row.hand][own.up];
    const drawn = swatch(level, [own.code, h("span.unseen", {}, `, ${LEVELS[level][1]}`)]);
    drawn.title = own.name;
    return drawn;
  };
  const key = Object.entries(LEVELS).map(([level, [, words]]) =>
    h("span", {}, swatch(level), words),
  );
  return panel(
    "What you know",
    h("div.knowledge", {}, h("p.legend", {}, key), chart(state.chart, { drawCell })),
  );
}

function trend(state) {
  if (state.days.length === 0) return null;
  const rows = state.days.map((day) => [
    day.day,
    [h("span.share", { "--share": day.share }), `${day.right} of ${day.answers}`],
    day.cellsMet,
    day.cost,
  ]);
  const header = ["Day", "Right", "Cells met", "Mistakes, an hour"];
  return h("div.wrapping", {}, panel("Day by day", table("Day by day", header, rows)));
}
