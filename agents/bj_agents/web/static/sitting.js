// Draws a game that is under way, for the owner and for guests.

import { coachCard, remarkInWords } from "./coach.js";
import { button, fill, h, speak } from "./dom.js";
import { deal, inWords, message, moveButtons } from "./felt.js";
import { paceField } from "./preferences.js";

/** A form for one number. A phone's number pad has no minus, so there is a key for that. */
export function numberForm(label, onanswer) {
  const input = h("input", {
    id: "number",
    inputmode: "decimal",
    autocomplete: "off",
    required: true,
    "data-focus": true,
  });
  const flip = () => {
    input.value = input.value.startsWith("-") ? input.value.slice(1) : `-${input.value}`;
    input.focus();
  };
  const submit = (event) => {
    event.preventDefault();
    onanswer(input.value);
  };
  return h(
    "form.row",
    { onsubmit: submit },
    h("label.field", {}, h("span", {}, label), input),
    h("button.chip.sign", { type: "button", onclick: flip, "aria-label": "Change the sign" }, "±"),
    h("button.main", {}, "Answer"),
  );
}

function betForm(bet, send) {
  const input = h("input", {
    id: "bet",
    inputmode: "numeric",
    autocomplete: "off",
    value: bet.last,
    onfocus: () => input.select(),
  });
  let isUntouched = true; // the first chip replaces the last bet, and later ones add to it
  const add = (chips) => {
    input.value = (isUntouched ? 0 : Number(input.value) || 0) + chips;
    isUntouched = false;
  };
  const submit = (event) => {
    event.preventDefault();
    send("bet", { value: input.value });
  };
  const chips = bet.chips.map((each) =>
    h(
      `button.chip.chip-${each}`,
      { type: "button", onclick: () => add(each), "aria-label": `Chip of ${each}` },
      each,
    ),
  );
  return h(
    "form.row",
    { onsubmit: submit, onreset: () => (isUntouched = true) },
    h("div.chips", {}, chips),
    h("label.field", {}, h("span", {}, bet.label), input),
    h("button.main", { "data-focus": true, "data-keys": "" }, "Deal"),
    bet.maySitOut && button("Sit out", () => send("bet", { value: 0 })),
    bet.mayLeaveShoe && button("New shoe", () => send("new-shoe"), { keys: ["n"] }),
  );
}

function controlsFor(state, send, help) {
  switch (state.step) {
    case "bet":
      return betForm(state.bet, send);
    case "move":
      return [
        state.turn.question && h("p.question", {}, state.turn.question),
        h("div.row", {}, moveButtons(state.turn, send)),
        help,
      ];
    case "quiz":
      return numberForm(state.quiz, (value) => send("count", { value }));
    case "another-shoe":
      return h(
        "div.row",
        {},
        button("Another shoe", () => send("another-shoe", { value: true }), {
          keys: ["y"],
          kind: "main",
        }),
        button("Stop here", () => send("another-shoe", { value: false }), { keys: ["n"] }),
      );
    default:
      return h(
        "div.row",
        {},
        button(state.round === state.rounds ? "Finish" : "Next round", () => send("go-on"), {
          kind: "main",
        }),
      );
  }
}

function status(state, showsLength) {
  const shoe = state.shoe;
  const left = shoe?.cards === undefined ? "" : `${shoe.cards} cards`;
  return [
    h("span", {}, "Chips ", h("b", {}, state.chips)),
    h("span", {}, "Round ", h("b", {}, state.round), showsLength && ` of ${state.rounds}`),
    shoe && h("span", {}, h("meter", { value: shoe.share, "aria-label": "The shoe" }), left),
    state.count && h("span.count", {}, state.count),
  ];
}

/** Gives the function that draws each state into `parent`. Guests have no `help` and no `leave`. */
export function sitting(parent, send, { help, leave } = {}) {
  const bar = h("p.status");
  const cards = h("div.table");
  const controls = h("div.controls");
  const aside = h("div.aside");
  const whole = h("div.sitting", {}, h("h1.unseen", {}, "The table"), bar, cards, controls, aside);
  return async (state, before) => {
    if (!whole.isConnected) {
      aside.replaceChildren(paceField(), leave ?? "");
      fill(parent, whole);
    }
    if (!before?.felt) fill(bar, status(state, !leave));
    fill(controls, message(""));
    await deal(
      cards,
      { ...state.felt, shoe: state.shoe },
      before?.felt,
      before?.round === state.round && before.step !== "bet",
    );
    const remark = state.turn?.remark ?? state.remark;
    const notice = state.turn?.remark ? "" : state.notice;
    fill(bar, status(state, !leave));
    const isIdle = document.activeElement === parent;
    fill(controls, controlsFor(state, send, help), message(notice), remark && coachCard(remark));
    if (isIdle) controls.querySelector("[data-focus]")?.focus({ preventScroll: true });
    speak(
      remarkInWords(remark),
      !state.turn?.remark && inWords(state.felt),
      notice,
      state.quiz,
      state.turn?.question,
    );
  };
}
