import { chart } from "../chart.js";
import { button, field, fill, h, main, panel, select, speak, table } from "../dom.js";
import { deal, inWords, message, valueBars } from "../felt.js";
import { named } from "../preferences.js";
import { activity, ask, pause } from "../server.js";

const LISTED = 8;

function mistakeTables(mistakes) {
  const rest = mistakes.slice(LISTED);
  return [
    table(
      "Its costliest mistakes",
      ["Costliest mistakes", "Cost a round"],
      mistakes.slice(0, LISTED),
    ),
    rest.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `${rest.length} more`),
        table("Its other mistakes", ["Other mistakes", "Cost a round"], rest),
      ),
  ];
}

export function agentsScreen(visit) {
  const watch = activity("api/watch", visit, draw);
  const [cards, controls, itsChart, board] = [h("div"), h("div.controls"), h("div"), h("div")];
  const caveat = h("p.quiet");
  let game = null;
  let charted = null;

  function drawFrame(state) {
    game = state.game;
    charted = null;
    const chooser = select("agent", named(state.agents), state.chosen, (name) =>
      watch.send("start", { name }),
    );
    fill(
      main,
      h("h1", {}, "The agents"),
      h("p.lead", {}, "They play ", h("a", { href: "#game" }, state.game), "."),
      h(
        "div.columns",
        {},
        h("div", {}, h("div.fields", {}, field("Watch", chooser)), caveat, cards),
        panel("Its move", controls),
      ),
      panel("Its chart", itsChart),
      panel("The leaderboard", board),
    );
    followTheRanking(game);
  }

  async function draw(state, before) {
    const own = state.watching;
    if (!own && !state.fault) return watch.send("start", { name: state.chosen });
    if (state.game !== game) drawFrame(state);
    main.querySelector("#agent").value = state.chosen;
    if (state.chosen !== charted) drawChart(state.chosen);
    caveat.textContent = state.caveat;
    caveat.hidden = !state.caveat;
    if (!own) {
      fill(cards);
      fill(controls, message(state.fault, "warning"));
      return speak(state.fault);
    }
    const last = before?.watching;
    await deal(cards, own.felt, last?.felt, last?.name === own.name && last.values.length > 0);
    const next = own.isOver
      ? () => watch.send("start", { name: own.name })
      : () => watch.send("go-on");
    fill(
      controls,
      h(
        "div.row",
        {},
        button(
          own.isOver ? "Start again" : own.values.length ? "Make the move" : "Next round",
          next,
          {
            kind: "main",
            id: "go-on",
          },
        ),
      ),
      message(own.message || "The round is over."),
      valueBars(own.values),
      h("p.quiet", {}, own.count && `${own.count}. `, own.summary),
    );
    return speak(inWords(own.felt), own.message);
  }

  async function drawChart(name) {
    const itsGame = game;
    charted = name;
    itsChart.replaceChildren();
    const state = await ask("api/agent_chart", { name });
    if (!state || charted !== name || game !== itsGame) return;
    const hasMistakes = state.mistakes.length > 0;
    itsChart.replaceChildren(
      h(
        "div",
        {},
        h(
          "p",
          {},
          state.about,
          hasMistakes &&
            " Its mistakes are marked: the deeper the red and the more dots, the more one costs. Those that come after a split or later in the hand are only listed.",
        ),
        state.chart && chart(state.chart, { marks: "cost" }),
        hasMistakes && h("div.listed-mistakes", {}, mistakeTables(state.mistakes)),
      ),
    );
  }

  async function followTheRanking(itsGame) {
    for (let share = 0; share < 1 && !visit.aborted; await pause(1000)) {
      const state = await ask("api/leaderboard", {}, { isQuiet: true });
      if (!state || game !== itsGame) return;
      share = state.share;
      board.replaceChildren(
        h(
          "div",
          {},
          share < 1 &&
            h(
              "p.progress",
              {},
              "The agents are playing… ",
              h("progress", { value: share, "aria-label": "Agents ranked" }),
            ),
          state.tables.map(([header, ...rows]) => table(header[0], header, rows)),
          state.notes.map((note) => h("p.quiet", {}, note)),
          h(
            "p.quiet",
            {},
            "In % of a minimum bet a round, with the luck taken out, and 95% intervals. Regret is what mistakes cost. SCORE weighs the win against its risk.",
          ),
        ),
      );
    }
  }

  watch.load();
}
