// Terms that explain themselves on a tap. The server makes glossary.js from the one glossary.

import { h, openDialog } from "./dom.js";
import { TERMS } from "./glossary.js";

// A word in capitals is an abbreviation: SCORE is a term, and a score is not.
const spellings = (word) =>
  word === word.toUpperCase()
    ? [word]
    : [word, word.toLowerCase(), word[0].toUpperCase() + word.slice(1)];
const BY_WORD = new Map(
  TERMS.flatMap((term) => term.words.flatMap(spellings).map((word) => [word, term])),
);
const longestFirst = [...BY_WORD.keys()].sort((one, other) => other.length - one.length);
const ANY_WORD = new RegExp(`(?<![\\w-])(${longestFirst.join("|")})(?![\\w-])`);

/** `text` as nodes, in which the first mention of each term is a button. Not for use in a control. */
export function explained(text) {
  const met = new Set();
  return (text || "").split(ANY_WORD).map((part, place) => {
    const term = place % 2 === 1 && BY_WORD.get(part);
    if (!term || met.has(term)) return part;
    met.add(term);
    return termButton(part, term);
  });
}

function termButton(word, { name, meaning }) {
  return h(
    "button.term",
    {
      type: "button",
      "aria-label": `${word} (explain)`,
      "aria-haspopup": "dialog",
      onclick: () => openDialog(name, h("p", {}, meaning)),
      // A tapped term does not take the focus, or Enter would open it again.
      onmousedown: (event) => event.preventDefault(),
    },
    word,
  );
}
