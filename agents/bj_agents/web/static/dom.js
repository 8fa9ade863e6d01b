// Builds the page. All text goes in as text, so no name can become markup.

export const main = document.querySelector("main");

/** An element. `spec` is a tag with classes, such as "p.notice". Empty children are left out. */
export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (name.startsWith("--")) {
      element.style.setProperty(name, value);
    } else if (value !== false && value !== undefined && value !== null) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== false && child !== "" && child != null);
}

/** Replaces what `parent` holds. The keyboard's place is kept, or goes to what asks for it. */
export function fill(parent, ...children) {
  const before = document.activeElement;
  const wasWithin = parent.contains(before) || before === document.body;
  const title = parent.querySelector("h1")?.textContent;
  parent.replaceChildren(...present(children));
  if (parent === main && main.querySelector("h1")?.textContent !== title) scrollTo(0, 0);
  parent.querySelector(".message:is(.hint, .warning)")?.scrollIntoView({ block: "nearest" });
  if (wasWithin) {
    const same = before.id && parent.querySelector(`#${CSS.escape(before.id)}`);
    const next = same || parent.querySelector("[data-focus]") || main;
    next.focus({ preventScroll: true });
  }
}

let unfinished = 0;

/** Marks the screen as busy until `work` is done: what it shows is about to change. */
export async function whileBusy(work) {
  unfinished += 1;
  main.setAttribute("aria-busy", true);
  try {
    return await work;
  } finally {
    unfinished -= 1;
    main.setAttribute("aria-busy", unfinished > 0);
  }
}

/** `keys` press it too. The main one of a screen also takes Enter and the space bar. */
export function button(label, onclick, { keys = [], kind = "", id } = {}) {
  const isMain = kind === "main";
  return h(
    `button.${kind}`,
    {
      type: "button",
      id,
      onclick,
      "data-keys": keys.join(" "),
      "data-focus": isMain,
      "aria-keyshortcuts": keys[0],
    },
    label,
    keys.length > 0 && h("kbd", { "aria-hidden": "true" }, keys[0]),
  );
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

/** `choices` are [value, label] pairs. */
export function select(id, choices, chosen, onchoose) {
  return h(
    "select",
    { id, onchange: (event) => onchoose(choices[event.target.selectedIndex][0]) },
    choices.map(([value, label]) => h("option", { selected: value === chosen }, label)),
  );
}

export function panel(title, ...children) {
  return h("section.panel", {}, title && h("h2", {}, title), children);
}

export function table(label, header, rows) {
  const head = h(
    "tr",
    {},
    header.map((cell) => h("th", { scope: "col" }, cell)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  const whole = h("table.figures", {}, h("thead", {}, head), h("tbody", {}, body));
  return h("div.scrolls", { role: "region", "aria-label": label, tabindex: 0 }, whole);
}

export function openDialog(title, ...children) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  const close = button("Close", () => dialog.close());
  dialog.append(h("div.heading", {}, h("h2", {}, title), close), ...present(children));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
}

/** For screen readers. */
export function speak(...sentences) {
  document.querySelector("#spoken").textContent = present(sentences).join(" ");
}

export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
