import { field, fill, h, main, panel, select, speak } from "../dom.js";
import { preferences } from "../preferences.js";
import { ask } from "../server.js";
import { explained } from "../terms.js";

const AIMS = [
  ["#learn", "♠", "Learn to play", "New to the game? A few hands, in five minutes."],
  ["#course", "♦", "Practise", "Learn the best move for every hand, a step at a time."],
  ["#course/counting", "♣", "Count cards", "Keep a count, and bet by it."],
];

const aim = (suit, title, about) => [
  h("span.suit", { "aria-hidden": "true" }, `${suit}\uFE0E`),
  h("b", {}, title),
  h("small", {}, about),
];

/** With the settings of last time. If they no longer fit, the table asks for new ones. */
async function sitDown() {
  const table = await ask("api/table");
  if (table?.step === "setup") {
    const company = Array(preferences.companions).fill(preferences.companion);
    await ask("api/table", { ...preferences, company, do: "sit", at: table.at });
  }
  location.hash = "table";
}

export function homeScreen(visit) {
  async function load(given) {
    const state = await ask("api/home", given);
    if (!state || visit.aborted) return;
    draw(state);
    if (given.place) speak(state.edge, state.warning);
  }

  function placeField({ places, ownGame }) {
    const choices = places.map(({ preset, words }) => [preset, words]);
    if (ownGame) choices.unshift([undefined, `Your own game: ${ownGame}`]);
    const chosen = places.find((each) => each.isChosen)?.preset;
    return field(
      "Your table",
      select("place", choices, chosen, (place) => load({ place })),
    );
  }

  function draw(state) {
    const seat = state.hasGame
      ? aim("♥", "Back to your game", "It is as you left it.")
      : aim("♥", "Just sit down", "Play for chips, with a coach.");
    fill(
      main,
      h(
        "div.home",
        {},
        h("h1", {}, "What did you come for?"),
        h(
          "div.aims",
          {},
          AIMS.map(([href, ...words]) => h("a.aim", { href }, aim(...words))),
          h("button.aim", { type: "button", onclick: sitDown }, seat),
        ),
        panel(
          "Where will you play?",
          placeField(state),
          h("p", {}, explained(state.edge)),
          h("p.caution", {}, explained(state.warning)),
          h("p.quiet", {}, h("a", { href: "#game" }, "See or change this table's rules")),
        ),
      ),
    );
  }

  load({});
}
