import { button, capitalised, field, fill, h, main, panel, select, speak, table } from "../dom.js";
import { message } from "../felt.js";
import { holdInput } from "../input.js";
import { named } from "../preferences.js";
import { ask, pause } from "../server.js";
import { explained } from "../terms.js";

const BETWEEN_LOOKS = 400; // milliseconds
const LENGTHS = [
  [2_000_000, "Rough"],
  [10_000_000, "Usual"],
  [100_000_000, "Precise"],
];

export function planScreen(visit) {
  let state = null;
  let form = null; // as it is typed, which outlasts each drawing
  let isWatching = false;
  const bar = h("progress", { "aria-label": "Making your plan" });

  async function exchange(given) {
    const next = await holdInput(ask("api/plan", given));
    if (!next || visit.aborted) return false;
    draw(next, given.do === "open");
    if (!isWatching) watch();
    return !next.wasStale;
  }

  const send = (action, more = {}) =>
    exchange({ do: action, at: state.at, press: Math.random(), ...more });

  /** Only the bar moves meanwhile, so that nothing that is being typed is disturbed. */
  async function watch() {
    isWatching = true;
    while (state.share !== null && !visit.aborted) {
      await pause(BETWEEN_LOOKS);
      const next = await ask("api/plan", {}, { isQuiet: true });
      if (!next || visit.aborted) break;
      if (next.share === null) draw(next, !next.fault);
      else bar.value = next.share;
    }
    isWatching = false;
  }

  function draw(next, showsPlan) {
    state = next;
    form ??= { ...state.form, smallest: state.form.smallest || String(state.smallest) };
    bar.value = state.share ?? 0;
    fill(
      main,
      h("h1", {}, "A counter's plan"),
      h(
        "p.lead",
        {},
        "What to bet at each count, and what that wins, at ",
        h("a", { href: "#game" }, state.game),
        ".",
      ),
      state.saved.length > 0 && savedPlans(state, send),
      panel("Make a plan", planForm(state, form, bar, send)),
      state.plan && shownPlan(state, send),
    );
    if (showsPlan) main.querySelector("#your-plan")?.focus();
    if (state.taken) main.querySelector("#plan-name").focus();
    speak(main.querySelector(".message")?.textContent, state.share !== null && "Making your plan.");
  }

  exchange({});
}

function submits(act) {
  return (event) => {
    event.preventDefault();
    act();
  };
}

function planForm(state, form, bar, send) {
  const typed = (label, id, more) =>
    field(
      label,
      h("input", {
        id,
        value: form[id],
        autocomplete: "off",
        oninput: (event) => (form[id] = event.target.value),
        ...more,
      }),
    );
  const chosen = (label, id, choices) =>
    field(
      label,
      select(id, choices, form[id], (value) => (form[id] = value)),
    );
  const others = Array.from({ length: state.mostOthers + 1 }, (_, count) => count);
  return h(
    "form.plan-form",
    { onsubmit: submits(() => send("make", form)) },
    h(
      "p.quiet",
      {},
      explained(
        "The spread is your largest bet, in smallest bets. Your bankroll is all that you can " +
          `afford to lose. With one, the bets are fitted to keep the risk of ruin to ${state.risk}.`,
      ),
    ),
    h(
      "div.fields.short",
      {},
      typed("Smallest bet", "smallest", { inputmode: "numeric", required: true }),
      typed("Spread: 1 to", "spread", { inputmode: "numeric", required: true }),
      typed("Bankroll", "bankroll", { placeholder: "e.g. $20,000" }),
      chosen("Counting system", "system", named(state.systems)),
      chosen("Other players", "others", named(others)),
      chosen("Forecast", "rounds", LENGTHS),
    ),
    state.share === null
      ? h("div.row.start", {}, h("button.main", { id: "make" }, "Make the plan"))
      : [
          h(
            "div.row.start",
            {},
            bar,
            button("Stop", () => send("stop"), { id: "stop" }),
          ),
          h("p.quiet", {}, "Making your plan. You can use the other screens meanwhile."),
        ],
    state.fault && message(state.fault, "warning"),
  );
}

function savedPlans(state, send) {
  const pill = (name) =>
    h(
      "button.pill",
      {
        type: "button",
        "aria-pressed": String(name === state.plan?.name),
        onclick: () => send("open", { name }),
      },
      name,
    );
  return panel("Your saved plans", h("div.pills", {}, state.saved.map(pill)));
}

function shownPlan(state, send) {
  const { plan } = state;
  const figures = plan.forecast.map(([name, value]) => [
    h("dt", {}, explained(name)),
    h("dd", {}, value),
  ]);
  const practise = async () => (await send("practise")) && (location.hash = "course");
  const test = async () => (await send("practise")) && (location.hash = "ready");
  return h(
    "section.panel.plan",
    {},
    h("h2", { id: "your-plan", tabindex: -1 }, plan.title),
    h(
      "div.columns",
      {},
      h("div", {}, h("h3", {}, "Forecast"), h("dl", {}, figures)),
      h(
        "div",
        {},
        h("h3", {}, "Your bets"),
        table("Your bets", [capitalised(plan.countName), "Bet"], plan.ramp),
        plan.habits.map((each) => h("p", {}, explained(each))),
      ),
    ),
    h("p", {}, h("a", { href: "sheet", target: "_blank" }, "Open the whole sheet, to print")),
    plan.name ? h("p.quiet.folder", {}, `Saved as ${plan.file}`) : saveForm(state.taken, send),
    (plan.name || plan.isInForce) &&
      h(
        "div.row.start",
        {},
        button("Practise it", practise, { kind: "main" }),
        button("Am I ready?", test),
      ),
    plan.isInForce && h("p.quiet", {}, "The table, the course and the test go by this plan now."),
  );
}

function saveForm(taken, send) {
  const name = h("input", { id: "plan-name", value: taken, autocomplete: "off", required: true });
  return h(
    "form",
    { onsubmit: submits(() => send("save", { name: name.value })) },
    h(
      "div.row.start.level",
      {},
      field("Name it, to save and practise it", name),
      h("button", {}, "Save"),
      taken && button(`Replace “${taken}”`, () => send("save", { name: taken, replaces: true })),
    ),
    taken && message(`You have a plan called “${taken}”. Replace it, or rename this.`, "warning"),
  );
}
