// Draws cards and the table that they lie on.

import { button, capitalised, fill, h } from "./dom.js";
import { isInputWaiting, pauseUntilPressed } from "./input.js";
import { preferences } from "./preferences.js";
import { explained } from "./terms.js";

const AS_TEXT = "\uFE0E"; // or a phone would draw a suit as an emoji

export function card(face, { isNew = false, isDown = !face.name } = {}) {
  const motion = isNew ? "new" : "";
  if (isDown)
    return h(`div.card.back.${motion}`, { role: "img", "aria-label": "A card face down" });
  return h(
    `div.card.${face.isRed ? "red" : "black"}.${motion}`,
    { role: "img", "aria-label": face.name },
    h("span.corner", {}, face.rank, h("small", {}, face.suit + AS_TEXT)),
    h("span.pip", {}, face.suit + AS_TEXT),
  );
}

export function handAgainst(cards, up) {
  return h(
    "div.against",
    {},
    h(
      "div.cards",
      {},
      cards.map((each) => card(each)),
    ),
    h("span", {}, "v"),
    card(up),
  );
}

/** The cards that had come by the moment `now`, in the order of the round's events. */
function cardsAt(cards, now) {
  const dealt = cards.filter((each) => each.order <= now);
  const drawn = dealt.map((each) =>
    card(each, {
      isNew: each.order === now || each.turned === now,
      isDown: !each.name || each.turned > now,
    }),
  );
  return h("div.cards", { "--count": Math.max(dealt.length, 2) }, drawn);
}

const isWhole = (cards, now) =>
  cards.every((each) => Math.max(each.order, each.turned ?? -1) <= now);

function hand(own, now) {
  const isSettled = now === Infinity;
  const isActive = isSettled && own.isActive;
  return h(
    `div.hand.${isActive ? "active" : ""}`,
    { "aria-current": isActive && "true" },
    cardsAt(own.cards, now),
    h(
      "div.tags",
      {},
      isWhole(own.cards, now) && h("span.total", {}, isActive && "▸ ", own.label),
      h(`span.stake.chip-${own.chip}`, {}, h("span.unseen", {}, "Bet "), own.stake),
    ),
    isSettled &&
      own.outcome &&
      h(`p.outcome.${own.outcome.kind}`, {}, capitalised(own.outcome.text)),
  );
}

function seat(own, now) {
  const moves = !own.isOwn && now === Infinity && own.moves?.length > 0 && own.moves.join(", ");
  const empty = h(`div.spot.${own.isBetting ? "active" : ""}`, {}, own.isBetting && "Bet");
  return h(
    `div.seat.${own.isOwn ? "own" : "other"}`,
    { role: "group", "aria-label": own.name },
    h("div.hands", {}, own.hands.length ? own.hands.map((each) => hand(each, now)) : empty),
    h(
      "p.name",
      {},
      h("bdi", { title: own.name }, own.name),
      moves && h("small", {}, moves),
      now === Infinity && own.insurance && h("small", {}, own.insurance),
    ),
  );
}

/** The discard tray and the shoe, to judge the decks by. */
function furniture({ share, discarded }) {
  const holder = (kind, name, part) =>
    h(
      `div.holder.${kind}`,
      { role: "img", "aria-label": `${name}, ${Math.round(100 * part)}% full` },
      h("div", {}, h("div.stack", { "--share": part })),
      name,
    );
  return [holder("discards", "Discards", discarded), holder("shoe", "Shoe", share)];
}

export function felt(state, now = Infinity) {
  const dealer = state.dealer;
  const total =
    dealer.cards.length > 0 && isWhole(dealer.cards, now) && h("span.total", {}, dealer.label);
  const hands = state.seats.reduce(
    (sum, each) => sum + (each.isOwn ? Math.max(each.hands.length, 1) : 0),
    0,
  );
  return h(
    `div.felt.${hands > 2 || state.seats.length > 2 ? "crowded" : ""}`,
    {},
    state.shoe && furniture(state.shoe),
    h(
      "div.dealer",
      { role: "group", "aria-label": "Dealer" },
      cardsAt(dealer.cards, now),
      h("p.name", {}, "Dealer ", total),
    ),
    h("p.motto", {}, explained(state.motto)),
    h(
      "div.seats",
      {},
      state.seats.map((each) => seat(each, now)),
    ),
  );
}

function moments(state) {
  const cards = [
    ...state.dealer.cards,
    ...state.seats.flatMap((each) => each.hands.flatMap((own) => own.cards)),
  ];
  return cards.flatMap((each) => [each.order, each.turned ?? -1]).sort((one, other) => one - other);
}

/** Deals the cards that `before` did not show, at the dealer's pace, or at once if a key is pressed. */
export async function deal(place, state, before, isSameRound) {
  if (before && preferences.pace) {
    const seen = isSameRound ? Math.max(-1, ...moments(before)) : -1;
    for (const now of moments(state).filter((each) => each > seen)) {
      if (isInputWaiting()) break;
      fill(place, felt(state, now));
      await pauseUntilPressed(preferences.pace);
    }
  }
  fill(place, felt(state));
  showOwnHand(place.querySelector(".seats"));
}

/** Where the seats need more room than the screen has, they scroll, and the dealer stays. */
function showOwnHand(seats) {
  const own = seats.querySelector(".active") ?? seats.querySelector(".own");
  if (!own || seats.scrollHeight <= seats.clientHeight) return;
  seats.tabIndex = 0;
  seats.scrollTop = own.getBoundingClientRect().top - seats.getBoundingClientRect().top;
}

export function inWords(state) {
  const names = (cards) => cards.map((each) => each.name ?? "a card face down").join(", ");
  const hands = state.seats.flatMap((each) =>
    each.hands.map(
      (own) =>
        `${each.name}${own.isActive ? ", to play" : ""}: ${names(own.cards)}; ${own.label}. ${own.outcome?.text ?? ""}`,
    ),
  );
  return state.dealer.cards.length
    ? `Dealer: ${names(state.dealer.cards)}. ${hands.join(" ")}`
    : "";
}

export function moveButtons(turn, send) {
  return turn.moves.map(({ move, keys, isWarned, isAdvised }) =>
    button(capitalised(move) + (isWarned ? " anyway" : ""), () => send("move", { value: move }), {
      keys,
      kind: `move.${move}.${isAdvised ? "advised" : ""}`,
      id: `move-${move}`,
    }),
  );
}

export function message(text, tone = "note") {
  return h(
    `p.message.${text ? tone : "empty"}`,
    {},
    text && tone === "warning" && h("strong", {}, "! "),
    text,
  );
}

/** Each move's value, as a bar from the middle. */
export function valueBars(values) {
  const rows = values.map(({ move, value, isChosen, isYours }) =>
    h(
      `li.${isChosen ? "chosen" : ""}`,
      {},
      h("span", {}, isChosen && "▸ ", capitalised(move), isYours && h("small", {}, " yours")),
      h(
        "span.bar",
        { "aria-hidden": "true" },
        h(`i.${value < 0 ? "loss" : "gain"}`, { "--size": Math.min(Math.abs(value), 1) }),
      ),
      h("b", {}, `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`),
    ),
  );
  return h("ul.values", {}, rows);
}
