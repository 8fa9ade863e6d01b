import { button, field, fill, h, main, panel, select, speak } from "../dom.js";
import { handAgainst } from "../felt.js";
import { activity } from "../server.js";
import { sitting } from "../sitting.js";
import { explained } from "../terms.js";

const LENGTHS = [1, 3, 5, 10, 30].map((shoes) => [shoes, shoes > 1 ? `${shoes} shoes` : "1 shoe"]);

const prose = (text) => h("p", {}, explained(text));

export function readyScreen(visit) {
  const test = activity("api/ready", visit, draw);
  const leave = button("End the test", () => test.send("leave"), { keys: ["q"] });
  const drawSitting = sitting(main, test.send, { leave });

  function draw(state, before) {
    return state.step === "verdict" ? drawVerdict(state, test.send) : drawSitting(state, before);
  }

  test.load();
}

function drawVerdict(state, send) {
  const { verdict, mistakes, hasPlan } = state;
  let shoes = hasPlan ? state.shoes : null;
  fill(
    main,
    h("h1", {}, "Am I ready?"),
    h(
      "p.lead",
      {},
      hasPlan ? "A test of " : "A test of basic strategy, at ",
      hasPlan && [h("a", { href: "#plan" }, "your plan"), ", at "],
      h("a", { href: "#game" }, state.game),
      ".",
    ),
    verdict &&
      h(
        `section.panel.readiness.${verdict.answer}`,
        {},
        h("h2", {}, verdict.headline),
        verdict.evidence.map(prose),
        h("p", {}, h("b", {}, verdict.advice)),
      ),
    panel(
      "The test",
      prose(state.about.join(" ")),
      h(
        "div.row.start.level",
        {},
        hasPlan &&
          field(
            "This time",
            select("shoes", LENGTHS, shoes, (chosen) => (shoes = chosen)),
          ),
        // After a test no key presses it, or one Enter too many would put the verdict away unread.
        button(verdict ? "Take another test" : "Start the test", () => send("start", { shoes }), {
          kind: mistakes ? "" : "main",
        }),
      ),
      !hasPlan &&
        h(
          "p.quiet",
          {},
          "Do you count cards? ",
          h("a", { href: "#plan" }, "Make or open a plan"),
          " first, and the test says what you win an hour.",
        ),
    ),
    mistakes?.length > 0 &&
      panel("Mistakes in your last test", h("ol.mistakes", {}, mistakes.map(mistake))),
  );
  speak(verdict?.headline);
}

function mistake(each) {
  return h(
    "li",
    {},
    each.cards ? handAgainst(each.cards, each.up) : h("span", {}, each.about),
    h(
      "div",
      {},
      h("b", {}, each.verdict),
      h("small", {}, `Round ${each.round}`),
      each.why && prose(each.why),
    ),
  );
}
