// Asks the server, and says plainly when it is busy, refuses, or cannot be reached.

import { whileBusy } from "./dom.js";
import { clearNumber, dropWaitingInput, holdInput } from "./input.js";

const trouble = document.querySelector("#trouble");
const working = document.querySelector("#working");
const PATIENCE = 400;
const RETRY = 1500;
const NOT_REACHED = [502, 504]; // as a proxy says it

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function complain(message) {
  trouble.textContent = message;
  trouble.hidden = !message;
}

function showWork(doing, share) {
  working.hidden = false;
  working.firstElementChild.textContent = `${doing}…`;
  if (share === undefined) working.lastElementChild.removeAttribute("value");
  else working.lastElementChild.value = share;
}

// Requests to one address go in turn, or a slow answer would be drawn over a newer one.
const lastAnswers = new Map();

/** The answer, or null if it was refused. An answer that is sent again is never taken twice. */
export function ask(address, given = {}, { isQuiet = false } = {}) {
  const itsTurn = Promise.allSettled([lastAnswers.get(address)]);
  const answer = itsTurn.then(() => askUntilAnswered(address, given, isQuiet));
  lastAnswers.set(address, answer);
  return isQuiet ? answer : whileBusy(answer);
}

async function askUntilAnswered(address, given, isQuiet) {
  const timer = isQuiet ? 0 : setTimeout(() => showWork("Working it out"), PATIENCE);
  try {
    for (let wasLost = false; ;) {
      const answer = await post(address, given).catch(() => null);
      if (answer === null) {
        clearTimeout(timer);
        wasLost = true;
        complain("The connection to the table is lost. Finished rounds are kept. Trying again…");
        await pause(RETRY);
        continue;
      }
      if (answer.preparing) {
        clearTimeout(timer);
        showWork(answer.preparing.doing, answer.preparing.share);
        await pause(PATIENCE);
        continue;
      }
      if (answer.error || wasLost || !isQuiet) complain(answer.error ?? "");
      return answer.error ? null : answer;
    }
  } finally {
    clearTimeout(timer);
    if (!isQuiet) working.hidden = true;
  }
}

async function post(address, given) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(given) });
  if (NOT_REACHED.includes(response.status)) return null;
  return response.ok ? response.json() : { error: await response.text() };
}

/**
 * Something on the server that takes one answer at a time. `visit` ends when its screen is left.
 * `always` gives what goes with every request.
 */
export function activity(address, visit, draw, always = () => ({})) {
  let state = null;
  let isWaiting = false;

  const exchange = (given) => holdInput(askAndDraw(given));

  async function askAndDraw(given) {
    if (isWaiting) return;
    isWaiting = true;
    const next = await ask(address, { ...always(), ...given });
    isWaiting = false;
    if (visit.aborted) return;
    if (!next) return clearNumber();
    if (next.wasStale) {
      const cause = next.wasRestarted
        ? "The server was restarted."
        : "This had moved on in another tab.";
      complain(`${cause} Here is where it stands.`);
      dropWaitingInput();
    }
    const isNews = !state || !next.at || next.at !== state.at;
    const before = given.do && !next.wasStale ? state : null;
    state = next;
    if (isNews) await draw(state, before);
  }

  document.addEventListener(
    "visibilitychange",
    () => !document.hidden && state?.at && exchange({}),
    { signal: visit },
  );
  return {
    load: () => exchange({}),
    send: (action, more = {}) =>
      exchange({ do: action, at: state?.at, press: Math.random(), ...more }),
  };
}

/** The link's token is now in a cookie, and need not lie in the address bar. */
export function dropToken() {
  history.replaceState(null, "", location.pathname + location.hash);
}
