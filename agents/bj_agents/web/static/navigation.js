// The bar holds what a beginner needs, and fits a phone. Every other screen is under "More".

import { h } from "./dom.js";

const IN_THE_BAR = ["home", "course", "table", "progress"];
const FOR_EXPERTS = ["agents", "challenge"];
const nav = document.querySelector("nav");

/** `screens` has each one's title first, by its name. */
export function drawNavigation(screens, current) {
  const names = Object.keys(screens);
  const link = (name) =>
    h("a", { href: `#${name}`, "aria-current": name === current && "page" }, screens[name][0]);
  const others = names.filter((name) => ![...IN_THE_BAR, ...FOR_EXPERTS].includes(name));
  const more = h(
    `details.more.${IN_THE_BAR.includes(current) ? "" : "current"}`,
    {},
    h("summary", {}, "More"),
    h(
      "div.menu",
      {},
      others.map(link),
      h("p", {}, "For researchers and teachers"),
      FOR_EXPERTS.map(link),
    ),
  );
  nav.replaceChildren(...IN_THE_BAR.filter((name) => names.includes(name)).map(link), more);
}

function closeMenu() {
  nav.querySelector("details").open = false;
}

for (const kind of ["click", "focusin"]) {
  const staysOpenIn = kind === "click" ? "nav summary" : "nav details";
  document.addEventListener(kind, (event) => event.target.closest(staysOpenIn) || closeMenu());
}

nav.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  closeMenu();
  nav.querySelector("summary").focus();
});
