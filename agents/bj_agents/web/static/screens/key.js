import { chart } from "../chart.js";
import { capitalised, field, fill, h, main, openDialog, panel, select } from "../dom.js";
import { handAgainst, valueBars } from "../felt.js";
import { named, preference, preferences } from "../preferences.js";
import { ask } from "../server.js";

function explanation(state) {
  return [
    h("p", {}, h("b", {}, state.verdict), " ", state.why),
    valueBars(state.values),
    h("p.quiet", {}, state.about),
  ];
}

const insurance = (state) => (state.insurance ? [h("p", {}, state.insurance)] : []);

function lookUp() {
  const input = (id, placeholder, required) =>
    h("input", { id, placeholder, required, autocomplete: "off", autocapitalize: "characters" });
  const [hand, up, seen] = [
    input("hand", "T 6", true),
    input("up", "T", true),
    input("seen", "5 5 4", false),
  ];
  const found = h("div", { "aria-live": "polite" });
  const submit = async (event) => {
    event.preventDefault();
    const state = await ask("api/look_up", { hand: hand.value, up: up.value, seen: seen.value });
    found.replaceChildren(...(state ? [...insurance(state), ...explanation(state)] : []));
  };
  const fields = h(
    "div.fields",
    {},
    field("Your cards", hand),
    field("Dealer's card", up),
    field("Cards that have gone", seen),
  );
  return panel(
    "Look up any hand",
    h(
      "form",
      { onsubmit: submit },
      fields,
      h("div.row.start", {}, h("button.main", {}, "Look up")),
    ),
    found,
  );
}

const MIDDLE = "middle"; // the server knows which count that is
const signed = (counts) => counts.map((each) => [each, each > 0 ? `+${each}` : String(each)]);

export function keyScreen(visit) {
  const shown = h("div");
  let count = null;
  let isOpen = false; // a plan's own chart comes first
  const asked = () => ({ count, system: preferences.system });

  async function openCell(hand, up) {
    const state = await ask("api/cell", { hand, up, ...asked() });
    if (state) openDialog(state.title, handAgainst(state.cards, state.up), explanation(state));
  }

  function setCount(chosen) {
    count = chosen;
    load();
  }

  async function load() {
    const given = asked();
    const state = await ask("api/chart", given);
    const isOutdated = given.count !== count || given.system !== preferences.system;
    if (!state || isOutdated || visit.aborted) return;
    if (state.hasPlan && !isOpen) {
      isOpen = true;
      setCount(MIDDLE);
      return;
    }
    count = state.count;
    const hasCount = count !== null;
    const kinds = [
      [false, "Basic strategy"],
      [true, state.hasPlan ? "Your plan, at a count" : "At a count"],
    ];
    const choices = h(
      "div.fields",
      {},
      field(
        "Chart",
        select("kind", kinds, hasCount, (wanted) => setCount(wanted ? MIDDLE : null)),
      ),
      hasCount &&
        field(capitalised(state.countName), select("count", signed(state.counts), count, setCount)),
      hasCount &&
        !state.hasPlan &&
        preference("Counting system", "system", named(state.systems), () => setCount(MIDDLE)),
    );
    if (!shown.isConnected) fill(main, h("h1", {}, "The answer key"), shown, lookUp());
    fill(
      shown,
      h(
        "p.lead",
        {},
        "For ",
        h("a", { href: "#game" }, state.game),
        ". Open a cell for each move's value, and the reason.",
      ),
      panel(
        "",
        state.mayCount && choices,
        hasCount && h("p", {}, "* marks a cell that leaves basic strategy. ", state.note),
        chart(state, { onopen: openCell }),
      ),
    );
  }

  load();
}
