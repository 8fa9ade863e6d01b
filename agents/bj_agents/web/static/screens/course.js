import { button, fill, h, main, panel, speak } from "../dom.js";
import { named, preference, preferences } from "../preferences.js";
import { activity } from "../server.js";
import { explained } from "../terms.js";
import { question, recount } from "./drills.js";

const OFFERS = { lesson: "Open the lesson", drill: "Start the drill", test: "Take the test" };

/** `part` is "counting" for one who came to count. */
export function courseScreen(visit, part) {
  const course = activity("api/course", visit, draw, () => ({ system: preferences.system, part }));
  const send = course.send;

  function draw(state) {
    const back = button("All steps", () => send("stop"), { keys: ["q"] });
    if (state.kind === "ladder") drawLadder(state, send);
    else if (state.kind === "lesson") drawLesson(state, send, back);
    else if (state.kind === "over") drawOutcome(state, send, back);
    else drawQuestion(state, send, back);
  }

  course.load();
}

function nextButton(next, send) {
  const go = () => (next.step ? send(next.do, { step: next.step }) : (location.hash = "#ready"));
  return button(OFFERS[next.do] ?? "Am I ready?", go, { kind: "main" });
}

function drawLadder(state, send) {
  const { steps, next } = state;
  const passed = steps.filter((step) => step.isPassed).length;
  const rung = (step) => {
    const isNext = step.name === next.step;
    return h(
      `li.rung.${step.isPassed ? "passed" : ""}`,
      { "aria-current": isNext && "step" },
      h(
        "span.rung-number",
        { "aria-hidden": "true" },
        step.isPassed ? "✓" : steps.indexOf(step) + 1,
      ),
      h(
        "button.tile",
        { type: "button", onclick: () => send("lesson", { step: step.name }) },
        h("b", {}, step.title, step.isPassed && h("span.unseen", {}, ", passed")),
        h("small", {}, step.goal),
      ),
      h(
        "button",
        {
          type: "button",
          "aria-label": `Test: ${step.title}`,
          onclick: () => send("test", { step: step.name }),
        },
        "Test",
      ),
    );
  };
  const parts = [...new Set(steps.map((step) => step.part))];
  const system = preference("Counting system", "system", named(state.systems), () => send("stop"));
  fill(
    main,
    h("h1", {}, "The ladder"),
    h(
      "p.lead",
      {},
      state.hasPlan ? "By your plan, at " : "For ",
      h("a", { href: "#game" }, state.game),
      ".",
    ),
    h(
      "section.panel.next",
      {},
      h("p", {}, h("b", {}, next.words)),
      nextButton(next, send),
      h(
        "label.climbed",
        {},
        h("progress", { value: passed, max: steps.length }),
        `${passed} of ${steps.length} passed`,
      ),
    ),
    h("p.quiet", {}, state.remarks.join(" ")),
    h(
      "div.columns",
      {},
      parts.map((part, place) =>
        panel(
          part,
          h("ol.rungs", {}, steps.filter((step) => step.part === part).map(rung)),
          place > 0 && !state.hasPlan && system,
        ),
      ),
    ),
  );
}

function drawLesson(state, send, back) {
  const start = (what, kind) =>
    button(OFFERS[what], () => send(what, { step: state.step }), { kind });
  speak(state.title, state.lesson);
  fill(
    main,
    h("h1", {}, state.title),
    h("p.lead", {}, `${state.place}, for ${state.game}.`),
    h(
      "div.columns",
      {},
      panel(
        "The idea",
        state.lesson.map((paragraph) => h("p", {}, explained(paragraph))),
      ),
      panel(
        "Rules of thumb",
        h(
          "dl.thumb",
          {},
          state.rules.map(([when, what]) => [h("dt", {}, when), h("dd", {}, what)]),
        ),
      ),
    ),
    h("p", {}, state.terms),
    h("div.row.start", {}, start("drill", "main"), start("test"), back),
  );
}

function drawQuestion(state, send, back) {
  const number = state.number + (state.correction ? 0 : 1);
  fill(
    main,
    h(
      "div.sitting",
      {},
      h("h1.attempt", {}, state.title, h("small", {}, ` ${number} of ${state.questions}`)),
      h("p.status", {}, h("b", {}, state.score), state.system),
      question(state, send),
      h("div.aside", {}, back),
    ),
  );
}

function drawOutcome(state, send, back) {
  speak(state.verdict, state.next.words);
  fill(
    main,
    h("h1", {}, state.title),
    panel(
      state.verdict,
      h("p", {}, h("b", {}, state.next.words)),
      h("div.row.start", {}, nextButton(state.next, send), back),
    ),
    panel(
      "How it went",
      state.summary.map((line) => h("p", {}, line)),
      recount(state.recount),
    ),
  );
}
