// A guest's page: a name, the challenge, and the ranking.

import { button, field, fill, h, main, panel, speak } from "./dom.js";
import { ranking } from "./ranking.js";
import { activity, ask } from "./server.js";
import { sitting } from "./sitting.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const ADDRESS = `challenge/api?${new URLSearchParams({ token })}`;
const game = activity(ADDRESS, new AbortController().signal, draw);
const drawSitting = sitting(main, game.send);
const whoPlays = h("footer.who-plays");
main.after(whoPlays);
let shown = null;

function drawWelcome(state) {
  speak(); // the last guest's cards are this one's too
  const name = h("input", {
    id: "name",
    maxlength: 48,
    required: true,
    autocomplete: "nickname",
    "data-focus": true,
  });
  const join = (event) => {
    event.preventDefault();
    game.send("join", { name: name.value });
  };
  fill(
    main,
    h("h1", {}, "Take the challenge"),
    panel(
      "",
      h(
        "p",
        {},
        `You play ${state.rounds} rounds at a bet of ${state.bet}, with no coach. Everyone gets the same deals, and so do the agents. You are ranked by your decisions, and not by your luck.`,
      ),
      h("p.quiet", {}, state.words),
      h(
        "form.row.start",
        { onsubmit: join },
        field("Your name", name),
        h("button.main", {}, "Start"),
      ),
      h(
        "p.quiet",
        {},
        "Your name and your moves are kept by whoever sent the link. Other guests see your name and your result.",
      ),
    ),
  );
}

function drawRanking(state) {
  const refresh = async (options) => {
    const next = await ask(ADDRESS, {}, options);
    if (next && shown === state) draw(next);
  };
  fill(
    main,
    h("h1", {}, "Well played"),
    panel(
      "The ranking",
      ranking(state.ranking, state.name),
      button("Refresh", () => refresh(), { id: "refresh" }),
    ),
  );
  if (!state.ranking) setTimeout(() => shown === state && refresh({ isQuiet: true }), 2000);
}

function drawHeld(state) {
  const again = button("Try again", () => game.send("try-again"), { kind: "main" });
  fill(main, h("h1", {}, "Your game is on hold"), panel("", h("p", {}, state.reason), again));
}

/** On a shared computer, the open link takes one guest after another. */
function drawWhoPlays({ name, step, isOpenLink }) {
  const question = `${name} has not finished, and will need their own link to go on. Hand over?`;
  const handOver = () =>
    (step === "over" || confirm(question)) && game.send("next-guest", { name });
  whoPlays.replaceChildren(h("bdi", {}, name), isOpenLink ? button("Next guest", handOver) : "");
}

function draw(state, before) {
  shown = state;
  drawWhoPlays(state);
  if (state.step === "join") return drawWelcome(state);
  if (state.step === "over") return drawRanking(state);
  if (state.step === "held") return drawHeld(state);
  return drawSitting(state, before);
}

game.load();
