// The owner's page. The address says which screen is open, so reloading and going back just work.

import { fill, main } from "./dom.js";
import { drawNavigation } from "./navigation.js";
import { agentsScreen } from "./screens/agents.js";
import { challengeScreen } from "./screens/challenge.js";
import { courseScreen } from "./screens/course.js";
import { drillsScreen } from "./screens/drills.js";
import { gameScreen } from "./screens/game.js";
import { glossaryScreen } from "./screens/glossary.js";
import { homeScreen } from "./screens/home.js";
import { keyScreen } from "./screens/key.js";
import { learnScreen } from "./screens/learn.js";
import { planScreen } from "./screens/plan.js";
import { progressScreen } from "./screens/progress.js";
import { readyScreen } from "./screens/ready.js";
import { tableScreen } from "./screens/table.js";
import { complain, dropToken } from "./server.js";

const SCREENS = {
  home: ["Home", homeScreen],
  learn: ["Learn to play", learnScreen],
  table: ["Table", tableScreen],
  game: ["Game", gameScreen],
  course: ["Course", courseScreen],
  drills: ["Drills", drillsScreen],
  progress: ["Progress", progressScreen],
  ready: ["Am I ready?", readyScreen],
  plan: ["Plan", planScreen],
  key: ["Key", keyScreen],
  glossary: ["Glossary", glossaryScreen],
  agents: ["Agents", agentsScreen],
  challenge: ["Challenge", challengeScreen],
};
let visit = new AbortController();

function open() {
  const [asked, part] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(SCREENS, asked) ? asked : "home";
  const [title, show] = SCREENS[name];
  visit.abort();
  visit = new AbortController();
  document.title = `${title} · Blackjack`;
  document.querySelector("dialog")?.close();
  complain("");
  drawNavigation(SCREENS, name);
  fill(main);
  main.focus({ preventScroll: true });
  show(visit.signal, part);
}

dropToken();
window.addEventListener("hashchange", open);
open();
