import { h, table } from "./dom.js";

export function ranking(rows, ownName) {
  const cells = rows.map((row) => [
    String(row.place),
    h(
      row.isAgent ? "span" : "b",
      {},
      row.name,
      row.isAgent && h("small.badge", {}, "agent"),
      row.name === ownName && h("small.badge", {}, "you"),
    ),
    row.regret,
    row.net,
  ]);
  return [
    table("The ranking", ["#", "Player", "Regret", "Chips"], cells),
    h(
      "p.quiet",
      {},
      "Regret is the share of a bet that a player's moves gave up in a round. Chips are mostly luck.",
    ),
  ];
}
