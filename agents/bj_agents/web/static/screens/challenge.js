// The owner's view of challenges: the open one, its guests, and those that are past.

import { button, field, fill, h, main, openDialog, panel } from "../dom.js";
import { guestLink, qrCode, reachNote } from "../links.js";
import { ranking } from "../ranking.js";
import { ask, pause } from "../server.js";

const ADDRESS = "api/challenge";

/** An element that is drawn again only when what it shows has changed. */
function part(draw) {
  const element = h("div");
  let drawn;
  const show = (...what) => {
    if (JSON.stringify(what) === drawn) return;
    drawn = JSON.stringify(what);
    element.replaceChildren(h("div", {}, draw(...what)));
  };
  return { element, show };
}

function linkField(label, link) {
  const onfocus = (event) => event.target.select();
  return field(label, h("input", { readonly: true, value: link, onfocus }));
}

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h("a", { href, download: name }).click();
}

function results({ id, ranking: rows, notes, sheet, troubles = [], folder }) {
  return [
    [...troubles, ...notes].map((note) => h("p.challenge-note", {}, note)),
    ranking(rows),
    rows && button("Save the mark sheet", () => save(`marks-${id.slice(0, 17)}.csv`, sheet)),
    h("p.quiet.folder", {}, `Each game is an ordinary recording, in ${folder}`),
  ];
}

/** A challenge's folder is named by when it began, in UTC. */
function dateOf(id) {
  const parts = /^(\d{4}-\d\d-\d\d)-(\d\d)(\d\d)/.exec(id);
  if (!parts) return id;
  const date = new Date(`${parts[1]}T${parts[2]}:${parts[3]}Z`);
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function challengeScreen(visit) {
  const top = part((id, game, trouble, reach) => (id ? running(reach) : offer(game, trouble)));
  const standing = part(results);
  const guests = part(guestList);
  const past = part(pastList);
  let state = null;
  let shownId = null; // of the past challenge whose ranking is open

  async function load(given = {}, options = {}) {
    const next = await ask(ADDRESS, { show: shownId, ...given }, options);
    if (!next || visit.aborted) return false;
    state = next;
    const { challenge, reach } = state;
    top.show(challenge?.id, state.game, state.trouble, reach);
    if (challenge) {
      guests.show(challenge.id, challenge.links, reach);
      standing.show(challenge);
    }
    past.show(state.past, shownId);
    if (!top.element.isConnected) {
      const lead = "Guests play the same deals as the agents, with no coach and no answer key.";
      fill(main, h("h1", {}, "A challenge"), h("p.lead", {}, lead), top.element, past.element);
    }
    return true;
  }

  function offer(game, trouble) {
    const rounds = h("input", { id: "rounds", inputmode: "numeric", value: 30, required: true });
    const start = (event) => {
      event.preventDefault();
      load({ do: "start", rounds: rounds.value });
    };
    return panel(
      "",
      trouble && h("p.challenge-note", {}, trouble),
      h(
        "p",
        {},
        "It will be of ",
        h("a", { href: "#game" }, game),
        ", at a flat bet, and shuffled for every round.",
      ),
      h(
        "form.row.start",
        { onsubmit: start },
        field("Rounds", rounds),
        h("button.main", {}, "Make the link"),
      ),
    );
  }

  function running(reach) {
    const { id, token, rounds, bet, words } = state.challenge;
    const link = guestLink(token, reach);
    const close = () => {
      if (!confirm("Close this challenge? Its links will stop working. Its ranking is kept."))
        return;
      shownId = id;
      load({ do: "close", id });
    };
    return [
      panel(
        `${rounds} rounds at a bet of ${bet}`,
        h("p", {}, words),
        linkField("The open link, for anyone", link),
        qrCode(link),
        reachNote(reach),
        button("Close the challenge", close),
      ),
      panel("The ranking", standing.element),
      panel("Guests", guests.element, classForm(id)),
    ];
  }

  function classForm(id) {
    const names = h("textarea", { id: "class", rows: 4, required: true });
    const add = async (event) => {
      event.preventDefault();
      if (await load({ do: "add-class", id, names: names.value })) names.value = "";
    };
    return h(
      "form.class-list",
      { onsubmit: add },
      field("A class list, with one name on each line", names),
      h("button", {}, "Give each a link"),
    );
  }

  function guestList(id, links, reach) {
    if (links.length === 0) return h("p.quiet", {}, "Nobody has joined yet.");
    const item = ({ name, token }) => {
      const link = guestLink(token, reach);
      const show = () => openDialog(name, linkField("Their own link", link), qrCode(link));
      const remove = () =>
        confirm(`Remove ${name} from the ranking? Their link will stop working.`) &&
        load({ do: "remove", id, token });
      const about = (label, onclick) =>
        h("button", { type: "button", onclick, "aria-label": `${label}: ${name}` }, label);
      return h("li", {}, h("bdi", {}, name), about("Link", show), about("Remove", remove));
    };
    const all = links.map(({ name, token }) => `${name}: ${guestLink(token, reach)}\n`).join("");
    return [
      h("p.quiet", {}, "A guest's own link opens their one game, in any browser."),
      h("ul.guests", {}, links.map(item)),
      button("Save all the links", () => save("links.txt", `\ufeff${all}`)),
    ];
  }

  function pastList(challenges) {
    const item = (each) => {
      if (each.trouble) return h("li", {}, h("p.challenge-note", {}, each.trouble));
      const isShown = each.id === shownId;
      const onclick = async () => {
        shownId = isShown ? null : each.id;
        await load();
        document.getElementById(`past-${each.id}`)?.focus();
      };
      const title = `${dateOf(each.id)} · ${each.game} · rounds: ${each.rounds} · guests: ${each.guests}`;
      const attributes = { id: `past-${each.id}`, onclick, "aria-expanded": String(isShown) };
      return h("li", {}, h("button", attributes, title), isShown && each.notes && results(each));
    };
    return (
      challenges.length > 0 && panel("Past challenges", h("ul.past", {}, challenges.map(item)))
    );
  }

  async function follow() {
    await load();
    for (;;) {
      await pause(2000);
      if (visit.aborted) return;
      await load({}, { isQuiet: true });
    }
  }

  follow();
}
