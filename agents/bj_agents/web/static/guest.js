// A guest's page: a name, the challenge, and the ranking.

import { button, field, fill, h, main, panel } from "./dom.js";
import { ranking } from "./ranking.js";
import { activity, ask } from "./server.js";
import { sitting } from "./sitting.js";

const ADDRESS = "challenge/api";
const game = activity(ADDRESS, new AbortController().signal, draw);
const drawSitting = sitting(main, game.send);

function drawWelcome(state) {
  const name = h("input", {
    id: "name",
    maxlength: 24,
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
  const refresh = async () => drawRanking((await ask(ADDRESS)) ?? state);
  fill(
    main,
    h("h1", {}, "Well played"),
    panel(
      "The ranking",
      ranking(state.ranking, state.name),
      button("Refresh", refresh, { id: "refresh" }),
    ),
  );
}

function draw(state, before) {
  if (state.step === "join") drawWelcome(state);
  else if (state.step === "over") drawRanking(state);
  else drawSitting(state, before);
}

game.load();
