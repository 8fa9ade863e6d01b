import { h, table } from "./dom.js";

/** `rows` is null while the server works them out. */
export function ranking(rows, ownName) {
  if (!rows) return h("p.quiet", {}, "The ranking is being worked out…");
  const cells = rows.map((row) => [
    row.place || "–",
    h(
      row.isAgent ? "span" : "b",
      {},
      h("bdi", {}, row.name),
      row.isAgent && h("small.badge", {}, "agent"),
      row.name === ownName && h("small.badge", {}, "you"),
    ),
    row.rounds,
    row.regret,
    row.net,
  ]);
  return [
    table("The ranking", ["#", "Player", "Rounds", "Regret", "Chips"], cells),
    h(
      "p.quiet",
      {},
      "Regret is the share of a bet that a player's moves gave up in a round. Chips are mostly luck. Only a finished game has a place.",
    ),
  ];
}
