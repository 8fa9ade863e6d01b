import { coachCard, remarkInWords } from "../coach.js";
import { button, fill, h, main, panel, speak, table } from "../dom.js";
import { card, felt, inWords, message, moveButtons } from "../felt.js";
import { holdInput, pauseUntilPressed } from "../input.js";
import { hasTrueCount, named, preference, preferences } from "../preferences.js";
import { activity, pause } from "../server.js";
import { numberForm } from "../sitting.js";

const MENU = {
  "Playing the hand": [
    ["all", "Everything", "Any hand, and whatever you have missed"],
    ["hard", "Hard totals", "When to stand, hit and double"],
    ["soft", "Soft totals", "Hands with an ace as 11"],
    ["pairs", "Pairs", "When to split"],
    ["surrender", "Surrender", "When to give up half"],
    ["insurance", "Insurance", "Against an ace"],
    ["review", "Last game", "Its mistakes, with the same cards"],
  ],
  Counting: [
    ["tags", "Tags", "What each card adds"],
    ["running-count", "Running count", "Cards go by at a speed that you set"],
    ["deck", "Count a deck", "Against the clock"],
    ["discard-tray", "Discard tray", "Judge the decks that are left"],
    ["true-count", "True count", "From the running count"],
    ["bets", "Bets", "Your bet at each count"],
    ["deviations", "Deviations", "Where the count changes the move"],
  ],
};
const SPEEDS = [
  [2000, "A card in 2 seconds"],
  [1000, "A card a second"],
  [500, "2 cards a second"],
  [333, "3 cards a second"],
];

export function drillsScreen(visit) {
  const drill = activity("api/drill", visit, draw);

  function draw(state) {
    const send = drill.send;
    if (state.kind === "menu") return drawMenu(state, send);
    const back = button("All drills", () => send("stop"), { keys: ["q"] });
    if (state.kind === "over") {
      return fill(
        main,
        h("h1", {}, "All done"),
        panel(
          "",
          state.summary.map((line) => h("p", {}, line)),
          back,
        ),
      );
    }
    return fill(
      main,
      h(
        "div.sitting",
        {},
        h("h1.unseen", {}, "A drill"),
        h("p.status", {}, h("b", {}, state.score), state.system),
        question(state, send),
        h("div.aside", {}, back),
      ),
    );
  }

  drill.load();
}

function drawMenu(state, send) {
  const tile = ([kind, title, about]) =>
    h(
      "button.tile",
      { type: "button", onclick: () => send("start", { kind, system: preferences.system }) },
      h("b", {}, title),
      h("small", {}, about),
    );
  const isOffered = ([kind]) =>
    ({
      insurance: state.hasInsurance,
      surrender: state.hasSurrender,
      "true-count": hasTrueCount(state),
    })[kind] ?? true;
  const redraw = () => drawMenu(state, send);
  const system =
    !state.hasPlan &&
    h("div.fields", {}, preference("Counting system", "system", named(state.systems), redraw));
  const days = state.days.length
    ? table("Progress", ["Day", "Drill", "Asked", "Right"], state.days)
    : h("p", {}, "There is none yet.");
  fill(
    main,
    h("h1", {}, "Drills"),
    h(
      "p.lead",
      {},
      state.hasPlan ? "By your plan, at " : "For ",
      h("a", { href: "#game" }, state.game),
      ". What you miss comes back.",
    ),
    Object.entries(MENU).map(([title, kinds]) =>
      panel(
        title,
        h("div.tiles", {}, kinds.filter(isOffered).map(tile)),
        title === "Counting" && system,
      ),
    ),
    panel(
      "Your progress",
      state.isKept ? days : h("p", {}, "It is not being kept."),
      state.missed.length > 0 && h("p", {}, h("b", {}, "To practise: "), state.missed.join(", ")),
    ),
  );
}

/** The felt and the controls of a drill that is under way. */
export function question(state, send) {
  return state.kind === "hand" ? handQuestion(state, send) : countQuestion(state, send);
}

/** A count that was missed, card by card. */
export function recount(counted = []) {
  if (counted.length === 0) return null;
  const one = (each) =>
    h(
      "li",
      {},
      card(each.card),
      h("small", {}, each.tag),
      h("b", {}, h("span.unseen", {}, "makes "), each.count),
    );
  return h(
    "div.recounted",
    {},
    h("p", {}, "Card by card, with each tag and the count so far:"),
    h("ol.recount", {}, counted.map(one)),
  );
}

function handQuestion(state, send) {
  const turn = state.turn;
  const said = turn.remark ? coachCard(turn.remark) : message(state.notice);
  const answers = state.correction
    ? h(
        "div.row",
        {},
        button("Go on", () => send("go-on"), { kind: "main" }),
      )
    : [
        turn.question && h("p.question", {}, turn.question),
        h("div.row", {}, moveButtons(turn, send)),
        !state.isTest &&
          h(
            "div.row.help",
            {},
            button("Hint", () => send("hint"), { keys: ["?"], id: "hint" }),
          ),
      ];
  speak(
    remarkInWords(turn.remark) ?? state.notice,
    !state.correction && [state.score, inWords(state.felt)],
  );
  return [felt(state.felt), h("div.controls", {}, answers, said)];
}

function countQuestion(state, send) {
  const picture = h(
    "div.felt.stage",
    {},
    recount(state.recount),
    h(state.recount.length > 0 ? "p" : "p.facts", {}, state.facts),
    state.card && h("div.cards.spread", {}, card(state.card, { isNew: true })),
    state.tray ? tray(state.tray) : null,
  );
  const controls = h("div.controls");
  const askFor = (seconds) =>
    fill(
      controls,
      numberForm(state.asks, (value) => send("number", { value, seconds })),
      message(""),
    );
  const show = (cards) => {
    fill(
      picture,
      h(
        "div.cards.spread",
        {},
        cards.map((each) => card(each, { isNew: true })),
      ),
    );
    speak(cards.map((each) => each.name).join(", "));
  };
  const finish = (seconds) => {
    fill(picture, h("p.facts", {}, "That was the last card."));
    askFor(seconds);
    controls.querySelector("input").focus();
  };

  async function atASpeed() {
    fill(controls, message(""));
    for (const each of state.cards) {
      if (!picture.isConnected) return;
      show([each]);
      if (each !== state.cards.at(-1)) await pause(preferences.speed);
    }
    // The answer may be typed as soon as the last card shows.
    await holdInput(pauseUntilPressed(preferences.speed).then(() => finish()));
  }

  // The button stays, so that it can be tapped as fast as one counts.
  function byHand() {
    const started = performance.now();
    const counted = message(" ");
    let from = 0;
    const showMore = () => {
      if (from >= state.cards.length) return finish((performance.now() - started) / 1000);
      show(state.cards.slice(from, from + state.atATime));
      counted.textContent = `${from} of ${state.cards.length} counted.`;
      from += state.atATime;
    };
    const more = button("More", showMore, { kind: "main", id: "more" });
    fill(controls, h("div.row", {}, more), counted);
    showMore();
  }

  speak(state.notice, state.facts, state.card?.name);
  if (state.cards.length === 0) {
    const answer = (value) => send("number", { value });
    const form = numberForm(state.asks, answer);
    const onTwoHands = () => form.reportValidity() && answer(`2x${form.elements.number.value}`);
    // A phone's number pad has no letters.
    if (state.mayPlayTwo) form.append(button("On two hands", onTwoHands));
    if (state.mayLeave) form.append(button("Leave", () => answer("leave")));
    controls.append(form, message(state.notice));
  } else {
    const isTimed = state.atATime === 1;
    const start = button("Start", isTimed ? atASpeed : byHand, { kind: "main" });
    controls.append(
      h("div.row", {}, isTimed && preference("Speed", "speed", SPEEDS), start),
      message(state.notice),
    );
  }
  return [picture, controls];
}

function tray({ cards, of }) {
  const filled = Math.round((100 * cards) / of);
  const stack = (size) => h("div.stack", { "--share": size / of });
  return h(
    "div.trays",
    {
      role: "img",
      "aria-label": `A tray that would hold the whole shoe, ${filled}% full, beside one deck`,
    },
    h("div", {}, h("div.tray", {}, stack(cards)), "Discards"),
    h("div", {}, h("div.tray.plain", {}, stack(52)), "One deck"),
  );
}
