// What this browser remembers of how its person likes to play.

import { field, select } from "./dom.js";

const KEY = "bj-env";
const DEFAULTS = {
  pace: 350,
  speed: 1000,
  coach: "warn",
  counting: "off",
  system: "hi-lo",
  judgesBets: false,
  hands: 1,
  companions: 0,
  companion: "basic",
  stake: {},
  showsDecimals: false,
};

export const preferences = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY)) };

export function remember(name, value) {
  preferences[name] = value;
  localStorage.setItem(KEY, JSON.stringify(preferences));
}

/** A field that sets one. `choices` are [value, label] pairs. */
export function preference(label, name, choices, onchange = () => {}) {
  if (!choices.some(([value]) => value === preferences[name])) preferences[name] = DEFAULTS[name];
  const choose = (value) => {
    remember(name, value);
    onchange();
  };
  return field(label, select(name, choices, preferences[name], choose));
}

export const hasTrueCount = (state) => state.withTrueCount.includes(preferences.system);

export const named = (names) => names.map((name) => [name, String(name)]);

export function paceField() {
  return preference("Dealer's pace", "pace", [
    [800, "Slow"],
    [350, "Steady"],
    [150, "Quick"],
    [0, "At once"],
  ]);
}
