// Draws what the coach says: a verdict, the reason, and each move's value as a bar.

import { h } from "./dom.js";
import { valueBars } from "./felt.js";
import { preferences, remember } from "./preferences.js";
import { explained } from "./terms.js";

const MARKS = { hint: "?", warning: "!", wrong: "✗", right: "✓" };

export function coachCard({ tone, verdict, why, values }) {
  return h(
    `div.coach.${tone}`,
    {},
    h(
      `p.message.${tone === "wrong" ? "warning" : tone}`,
      {},
      h("span.mark", { "aria-hidden": "true" }, MARKS[tone]),
      verdict,
    ),
    values.length > 0 && worth(values),
    why && h("p.why", {}, explained(why)),
  );
}

export const remarkInWords = (remark) => remark && `${remark.verdict} ${remark.why}`;

function worth(values) {
  const toggle = () => {
    remember("showsDecimals", !preferences.showsDecimals);
    decimals.setAttribute("aria-pressed", preferences.showsDecimals);
  };
  const decimals = h(
    "button.pill",
    { type: "button", onclick: toggle, "aria-pressed": String(preferences.showsDecimals) },
    "Decimals",
  );
  const key = h("small", {}, "Average loss or win, in bets");
  return h("div.worth", {}, valueBars(values), h("div.scale", {}, key, decimals));
}
