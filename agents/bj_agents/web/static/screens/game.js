import { field, fill, h, main, panel, select, speak } from "../dom.js";
import { message } from "../felt.js";
import { ask } from "../server.js";
import { explained } from "../terms.js";

const percent = (share) => `${Math.abs(100 * share).toFixed(3)}%`;

export function gameScreen(visit) {
  let shown = null;

  async function change(given) {
    const state = (await ask("api/game_rules", given)) ?? shown;
    if (state && !visit.aborted) draw(state, shown ? state.houseEdge - shown.houseEdge : 0);
    shown = state;
  }

  function preset(name, isChosen, given) {
    return h(
      "button.pill",
      {
        type: "button",
        id: `preset-${name}`,
        "aria-pressed": String(isChosen),
        onclick: () => change(given),
      },
      isChosen && "✓ ",
      name,
    );
  }

  function ruleField({ rule, label, choices }) {
    const pairs = choices.map((each) => [each.value, each.label]);
    return field(
      label,
      select(rule, pairs, choices.find((each) => each.isChosen).value, (value) =>
        change({ rule, value }),
      ),
    );
  }

  function draw(state, rise) {
    const whose = state.houseEdge < 0 ? "Your edge" : "House edge";
    const moved =
      Math.abs(rise) > 5e-6 &&
      `${percent(rise)} ${rise > 0 ? "worse" : "better"} for you than before`;
    const pills = (presets) =>
      presets.map(({ name, isChosen }) =>
        preset(name, isChosen && !state.plan?.isChosen, { preset: name }),
      );
    const forResearch = state.presets.filter((each) => each.isForResearch);
    fill(
      main,
      h("h1", {}, "The game"),
      state.damage && message(state.damage, "warning"),
      h(
        "div.edge",
        {},
        h("span", {}, explained(whose)),
        h("b", {}, percent(state.houseEdge)),
        h("small", {}, moved || explained("exact, with basic strategy")),
      ),
      panel(
        "Presets",
        h(
          "div.pills",
          {},
          state.plan && preset("your plan", state.plan.isChosen, { plan: true }),
          pills(state.presets.filter((each) => !each.isForResearch)),
        ),
        h(
          "details.research",
          { open: forResearch.some((each) => each.isChosen) },
          h("summary", {}, "For researchers"),
          h("div.pills", {}, pills(forResearch)),
        ),
        h("p", {}, explained(state.words)),
        h(
          "p.quiet",
          {},
          "Your choice is remembered. A game or a drill that is under way keeps its own rules.",
        ),
      ),
      state.sheet &&
        panel(
          "Your plan's sheet",
          h("pre.scrolls", { tabindex: 0, role: "region", "aria-label": "The sheet" }, state.sheet),
        ),
      h(
        "div.columns",
        {},
        state.groups.map((group) =>
          panel(group.title, h("div.fields", {}, group.fields.map(ruleField))),
        ),
      ),
    );
    speak(`${whose} ${percent(state.houseEdge)}.`, moved);
  }

  change({});
}
