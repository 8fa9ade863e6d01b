import { fill, h, main, panel } from "../dom.js";
import { TERMS } from "../glossary.js";

export function glossaryScreen() {
  const titles = new Set(TERMS.map((term) => term.section));
  const sections = [...titles].map((title) => {
    const terms = TERMS.filter((term) => term.section === title);
    const entries = terms.map(({ name, meaning }) => [h("dt", {}, name), h("dd", {}, meaning)]);
    return panel(title, h("dl.glossary", {}, entries));
  });
  fill(main, h("h1", {}, "Glossary"), sections);
}
