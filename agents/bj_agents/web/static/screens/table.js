import { chart } from "../chart.js";
import { button, fill, h, main, openDialog, panel } from "../dom.js";
import { card, handAgainst } from "../felt.js";
import { holdInput } from "../input.js";
import { hasTrueCount, named, paceField, preference, preferences } from "../preferences.js";
import { activity, ask } from "../server.js";
import { sitting } from "../sitting.js";
import { explained } from "../terms.js";

const BLACKJACK = [
  { rank: "A", suit: "♠", name: "Ace of spades" },
  { rank: "J", suit: "♥", name: "Jack of hearts", isRed: true },
];
const COACHES = [
  ["warn", "Warns first"],
  ["comment", "Comments"],
  ["off", "Keeps silent"],
];
const COUNTS = [
  ["off", "Not kept"],
  ["show", "Shown"],
  ["quiz", "Running quiz"],
  ["true-quiz", "True quiz"],
];

export function tableScreen(visit) {
  const game = activity("api/table", visit, draw);
  const help = h(
    "div.row.help",
    {},
    button("Hint", () => game.send("hint"), { keys: ["?"], id: "hint" }),
    button("Chart", () => holdInput(showChart()), { keys: ["c"], id: "chart" }),
  );
  const leave = button("Leave and review", () => game.send("leave"), { keys: ["q"] });
  const drawSitting = sitting(main, game.send, { help, leave });

  function draw(state, before) {
    if (state.step === "setup") return drawSetup(state, game.send);
    if (state.step === "over") return drawReview(state.review, game.send);
    return drawSitting(state, before);
  }

  game.load();
}

async function showChart() {
  const state = await ask("api/table_chart");
  if (state) openDialog(state.count ? `The chart at a ${state.count}` : "The chart", chart(state));
}

function drawSetup(state, send) {
  const counts = COUNTS.filter(([kind]) => kind !== "true-quiz" || hasTrueCount(state));
  const redraw = () => drawSetup(state, send);
  const sit = () =>
    send("sit", {
      ...preferences,
      company: Array(preferences.companions).fill(preferences.companion),
    });
  fill(
    main,
    h(
      "div.felt.welcome",
      {},
      h(
        "div.cards",
        {},
        BLACKJACK.map((each) => card(each)),
      ),
      h("h1", {}, "Take a seat"),
      h(
        "p.lead",
        {},
        state.hasPlan ? "Your plan, at " : "The game is ",
        h("a", { href: "#game" }, state.game),
        ".",
      ),
      button("Sit down", sit, { kind: "main" }),
    ),
    h(
      "details.panel.settings",
      { open: main.querySelector(".settings")?.open },
      h("summary", {}, "Table settings ", h("small", {}, "coach, pace, company and counting")),
      h(
        "div.fields.short",
        {},
        preference("The coach", "coach", COACHES),
        paceField(),
        !state.hasPlan && preference("Your hands", "hands", named([1, 2, 3])),
        preference("Agents beside you", "companions", named([0, 1, 2, 3, 4])),
        preference("Who they are", "companion", named(state.agents)),
        preference("The count", "counting", counts),
        !state.hasPlan && preference("Counting system", "system", named(state.systems), redraw),
        !state.hasPlan &&
          preference("Your bets", "judgesBets", [
            [false, "Not judged"],
            [true, "By the count"],
          ]),
      ),
    ),
  );
}

async function saveRecording() {
  const recording = await ask("api/recording");
  if (recording)
    h("a", {
      href: URL.createObjectURL(new Blob([recording.text])),
      download: "game.jsonl",
    }).click();
}

async function drillMistakes() {
  const menu = await ask("api/drill");
  if (menu && (await ask("api/drill", { do: "start", kind: "review", at: menu.at })))
    location.hash = "drills";
}

function drawReview(review, send) {
  const parts = review.parts.map((part) =>
    h(
      "div.figure",
      {},
      h("span", {}, part.name),
      h("b", {}, part.chips),
      h("small", {}, part.about),
    ),
  );
  const figures = review.figures.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  const mistakes = review.mistakes.map((each) =>
    h(
      "li",
      {},
      each.cards ? handAgainst(each.cards, each.up) : h("span", {}, each.about),
      h(
        "div",
        {},
        h("b", {}, each.verdict),
        h(
          "small",
          {},
          `Round ${each.round}`,
          each.wasCalledOff && ", called off",
          each.cost && `; it cost ${each.cost}`,
        ),
        each.why && h("p", {}, explained(each.why)),
      ),
    ),
  );
  fill(
    main,
    h("h1", {}, "Your game"),
    h("p.lead", {}, review.reason),
    panel(
      "",
      h("div.parts", {}, parts),
      h("dl", {}, figures),
      h(
        "div.row.start",
        {},
        // No key presses it, or one Enter too many would put the review away unread.
        button("New game", () => send("again")),
        review.mistakes.some((each) => each.cards) && button("Drill these mistakes", drillMistakes),
        review.hasRecording && button("Save the recording", saveRecording),
      ),
    ),
    panel("Mistakes", mistakes.length ? h("ol.mistakes", {}, mistakes) : h("p", {}, "None.")),
  );
}
