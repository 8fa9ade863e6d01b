import { button, field, fill, h, main, panel } from "../dom.js";
import { ranking } from "../ranking.js";
import { ask, pause } from "../server.js";

export function challengeScreen(visit) {
  const results = h("div");

  async function load(given) {
    const state = await ask("api/challenge", given);
    if (!state || visit.aborted) return;
    fill(
      main,
      h("h1", {}, "A challenge"),
      h("p.lead", {}, "Guests play the same deals as the agents, with no coach and no answer key."),
      state.challenge ? running(state) : offer(state),
    );
  }

  function offer(state) {
    const rounds = h("input", { id: "rounds", inputmode: "numeric", value: 30, required: true });
    const start = (event) => {
      event.preventDefault();
      load({ do: "start", rounds: rounds.value });
    };
    return panel(
      "",
      h(
        "p",
        {},
        "It will be of ",
        h("a", { href: "#game" }, state.game),
        ", at a flat bet, and shuffled for every round.",
      ),
      h(
        "form.row.start",
        { onsubmit: start },
        field("Rounds", rounds),
        h("button.main", {}, "Make the link"),
      ),
    );
  }

  function running({ challenge, host }) {
    const link = new URL(`/challenge?token=${challenge.token}`, location.href);
    link.hostname = host ?? link.hostname;
    const shown = h("input", {
      id: "link",
      readonly: true,
      value: link.href,
      onfocus: (event) => event.target.select(),
    });
    const close = () =>
      confirm("Close this challenge? Its link will stop working. Its recordings are kept.") &&
      load({ do: "close" });
    drawResults(challenge);
    return [
      panel(
        `${challenge.rounds} rounds at a bet of ${challenge.bet}`,
        h("p", {}, challenge.words),
        field("The guests' link", shown),
        !host &&
          h(
            "p.quiet",
            {},
            "Only this machine can open it. To let others in, start with: bj web --host 0.0.0.0",
          ),
        h("p.quiet", {}, `Each game is an ordinary recording, in ${challenge.folder}`),
        button("Close the challenge", close),
      ),
      panel("The ranking", results),
    ];
  }

  function drawResults(challenge) {
    const playing =
      challenge.playing.length > 0 &&
      h("p", {}, h("b", {}, "Still playing: "), challenge.playing.join(", "));
    const drawn = h("div", {}, ranking(challenge.ranking), playing);
    if (drawn.textContent !== results.textContent) results.replaceChildren(drawn);
  }

  async function follow() {
    while (!visit.aborted) {
      await pause(2000);
      const state = results.isConnected && (await ask("api/challenge", {}, { isQuiet: true }));
      if (state?.challenge) drawResults(state.challenge);
    }
  }

  load({});
  follow();
}
