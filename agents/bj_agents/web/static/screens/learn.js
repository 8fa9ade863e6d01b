import { button, fill, h, main, panel, speak } from "../dom.js";
import { deal, inWords, message, moveButtons } from "../felt.js";
import { activity } from "../server.js";
import { explained } from "../terms.js";

export function learnScreen(visit) {
  const hands = activity("api/learn", visit, draw);
  const heading = h("div.heading");
  const cards = h("div.table");
  const controls = h("div.controls");
  const whole = h("div.sitting.first-hands", {}, heading, cards, controls);

  function buttons(state) {
    if (!state.turn)
      return button(state.isLast ? "Finish" : "Next hand", () => hands.send("go-on"), {
        kind: "main",
      });
    const moves = moveButtons(state.turn, hands.send);
    moves.find((each) => each.id === `move-${state.taught}`).classList.add("taught");
    return moves;
  }

  async function draw(state, before) {
    if (state.closing) return drawClosing(state.closing);
    fill(heading, h("h1", {}, state.title), h("span.quiet", {}, state.place));
    if (!whole.isConnected) fill(main, whole);
    fill(controls);
    await deal(cards, state.felt, before?.felt, before?.place === state.place);
    fill(
      controls,
      h("p.teaching", {}, explained(state.words)),
      h("div.row", {}, buttons(state)),
      message(state.correction, "hint"),
    );
    speak(state.correction || [`${state.title}.`, inWords(state.felt), state.words]);
  }

  function drawClosing(closing) {
    fill(
      main,
      h(
        "div.home",
        {},
        h("h1", {}, "You know how to play"),
        panel(
          "",
          h("p", {}, explained(closing)),
          h("p", {}, "Wherever a word has a dotted line under it, a tap explains it."),
          h(
            "div.row.start",
            {},
            button("Start the course", () => (location.hash = "course"), { kind: "main" }),
            button("Go to the table", () => (location.hash = "table")),
            button("Play these hands again", () => hands.send("again")),
          ),
        ),
      ),
    );
    speak(closing);
  }

  hands.load();
}
