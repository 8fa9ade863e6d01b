// Takes keys and taps in the order of their pressing, each on the step that it was meant for.

import { main, whileBusy } from "./dom.js";

const TIME_TO_SEE = 500; // milliseconds, before a new control under the finger takes a tap
const FINGER = 80; // pixels, within which two taps are in one place
const CONTROLS = ":is(main, dialog) :is(button, a, label), dialog";

const holds = new Set();
const waiting = []; // what was pressed during a hold, as functions that do it
let endThePause = () => {};
let lastTap = null;
let changedAt = -Infinity; // when the screen last answered a press

/** Keys and taps wait until `work` is done, and are then taken in order. */
export async function holdInput(work) {
  holds.add(work);
  try {
    return await whileBusy(work);
  } finally {
    holds.delete(work);
    changedAt = performance.now();
    while (holds.size === 0 && waiting.length > 0) waiting.shift()();
  }
}

/** For when the screen is no longer the one that the presses were meant for. */
export function dropWaitingInput() {
  waiting.length = 0;
}

export const isInputWaiting = () => waiting.length > 0;

/** A pause that the next press ends, and is then taken. */
export function pauseUntilPressed(milliseconds) {
  return holdInput(
    new Promise((resolve) => {
      endThePause = resolve;
      setTimeout(resolve, milliseconds);
    }),
  );
}

const numberField = () => main.querySelector(".controls input");

/** So that the next number is not joined to one that was refused. */
export function clearNumber() {
  const field = numberField();
  field?.form.reset();
  if (field === document.activeElement) field.select();
}

function takeLater(press) {
  waiting.push(press);
  endThePause();
}

function type(key, field) {
  if (field !== document.activeElement) {
    field.focus();
    field.select();
  }
  const { selectionStart: start, selectionEnd: end } = field;
  if (key !== "Backspace") field.setRangeText(key, start, end, "end");
  else field.setRangeText("", start === end ? Math.max(start - 1, 0) : start, end, "end");
}

const goesOn = (key) => key === "Enter" || key === " ";
const isText = (key) => key.length === 1 || key === "Backspace";

/** Does what `key` means in the game. False if it is left to whatever has the focus. */
function play(key) {
  const focused = document.activeElement;
  const field = numberField();
  if (document.querySelector("dialog")) return false;
  if (focused.matches("input, textarea") && focused !== field) return false;
  if (goesOn(key) && focused.matches("button, a, summary, input")) return false;
  if (key === " " && focused.matches("select")) return false;
  const pressed = [...main.querySelectorAll("button[data-keys]")].find((each) =>
    goesOn(key) ? each.matches(".main") : each.dataset.keys.split(" ").includes(key.toLowerCase()),
  );
  if (pressed) {
    pressed.click();
    return true;
  }
  if (field && field !== focused && /^([\d.+-]|Backspace)$/.test(key)) {
    type(key, field);
    return true;
  }
  return focused.matches(".sitting select") && isText(key); // or S would choose "Slow"
}

/** A key that has waited is past the browser's own handling, so that is done here. */
function playLate(key) {
  if (play(key)) return;
  const focused = document.activeElement;
  if (key === "Escape") document.querySelector("dialog")?.close();
  else if (focused.matches("input") && isText(key)) type(key, focused);
  else if (focused.matches("input")) focused.form?.requestSubmit();
  else if (focused.matches("button, a, summary") && goesOn(key)) focused.click();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isModified = event.altKey || event.ctrlKey || event.metaKey;
  if (isModified || !(isText(key) || key === "Enter" || key === "Escape")) return;
  if (target.closest("header")) return;
  lastTap = null;
  if (event.repeat) {
    const isTyping = target.matches("textarea") || (target.matches("input") && isText(key));
    if (!isTyping) event.preventDefault();
  } else if (holds.size > 0) {
    event.preventDefault();
    takeLater(() => playLate(key));
  } else if (play(key)) {
    event.preventDefault();
  }
});

/** Whether it lands where the last tap did, on a control that has only just come there. */
function isSecondTap({ target, clientX: x, clientY: y, timeStamp }) {
  const control = target.closest(CONTROLS);
  if (!control || !lastTap || timeStamp - changedAt > TIME_TO_SEE) return false;
  const box = lastTap.boxes.get(control);
  const wasThere = box && box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  return !wasThere && Math.hypot(x - lastTap.x, y - lastTap.y) < FINGER;
}

function noteTap({ clientX: x, clientY: y, timeStamp }, button) {
  const controls = [...document.querySelectorAll(CONTROLS)];
  const boxes = new Map(controls.map((each) => [each, each.getBoundingClientRect()]));
  lastTap = { x, y, button, boxes };
  changedAt = timeStamp;
}

// A tapped chip or move does not take the focus, or Enter would press it again.
document.addEventListener("mousedown", (event) => {
  if (event.target.closest(".controls button") || isSecondTap(event)) event.preventDefault();
});

document.addEventListener(
  "click",
  (event) => {
    if (event.detail === 0) return; // from a key
    const button = event.target.closest("main button");
    if (!isSecondTap(event)) {
      const isRepeated = button === lastTap?.button;
      noteTap(event, button);
      if (!button || holds.size === 0) return;
      if (!isRepeated) takeLater(() => button.isConnected && button.click());
    }
    event.stopPropagation();
    event.preventDefault();
  },
  { capture: true },
);

window.addEventListener("hashchange", () => {
  holds.clear();
  dropWaitingInput();
});
