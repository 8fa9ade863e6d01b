// The owner's page. The address says which screen is open, so reloading and going back just work.

import { fill, h, main } from "./dom.js";
import { agentsScreen } from "./screens/agents.js";
import { challengeScreen } from "./screens/challenge.js";
import { drillsScreen } from "./screens/drills.js";
import { gameScreen } from "./screens/game.js";
import { keyScreen } from "./screens/key.js";
import { tableScreen } from "./screens/table.js";
import { complain, dropToken } from "./server.js";

const SCREENS = {
  table: ["Table", tableScreen],
  game: ["Game", gameScreen],
  drills: ["Drills", drillsScreen],
  key: ["Key", keyScreen],
  agents: ["Agents", agentsScreen],
  challenge: ["Challenge", challengeScreen],
};
const nav = document.querySelector("nav");
let visit = new AbortController();

function open() {
  const asked = location.hash.slice(1);
  const name = Object.hasOwn(SCREENS, asked) ? asked : "table";
  const [title, show] = SCREENS[name];
  visit.abort();
  visit = new AbortController();
  document.title = `${title} · Blackjack`;
  document.querySelector("dialog")?.close();
  complain("");
  const links = Object.entries(SCREENS).map(([each, [label]]) =>
    h("a", { href: `#${each}`, "aria-current": each === name && "page" }, label),
  );
  nav.replaceChildren(...links);
  fill(main);
  main.focus({ preventScroll: true });
  show(visit.signal);
}

dropToken();
window.addEventListener("hashchange", open);
open();
