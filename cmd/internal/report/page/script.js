"use strict";

const { groups, exhibits } = JSON.parse(document.getElementById("data").textContent);
const dialog = document.getElementById("evidence");
const trials = document.getElementById("trials");

// A string becomes a text node, so nothing that a workflow wrote is ever parsed as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? plain(child) : child)));
  return node;
}

// Control characters are spelled out, since they could hide or reorder text.
function plain(text) {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

// A browser would break a line inside an edge's arrow.
function heading(text) {
  return text.split(/(->)/).map((part) => element("span", part === "->" && "arrow", part));
}

function run({ text, mark, item }) {
  if (!mark) return text;
  const node = element({ deleted: "del", inserted: "ins", omitted: "span" }[mark] ?? "mark", mark, text);
  if (item) node.title = item;
  return node;
}

function pane({ title, note, passages = [] }) {
  const body = passages.flatMap(({ label, runs = [] }) => [element("p", "", label), element("pre", "", ...runs.map(run))]);
  return element("div", "pane", element("h4", "", title, " ", element("small", "", note)), ...body);
}

function cell({ text, tone }) {
  return element("span", tone, text);
}

function link(href, text) {
  const node = element(href ? "a" : "span", "", text);
  if (href) node.href = href;
  return node;
}

// An address is "#figure@id", as in "#lost/a-%3Eb@55.2" for the second handoff of trial 55.
let shownKey = null;
const exhibitOf = (id) => exhibits[`${groups[shownKey].variant}@${id}`];
const addressOf = (id) => (exhibitOf(id) ? `#${shownKey}@${id}` : null);
const buttons = () => [...trials.querySelectorAll("button")];

function showExhibit(id) {
  const current = buttons().find((button) => button.value === id);
  for (const button of buttons()) {
    button.setAttribute("aria-current", button === current);
    button.tabIndex = button === (current ?? buttons()[0]) ? 0 : -1;
  }
  const shown = document.getElementById("exhibit");
  if (exhibitOf(id)) {
    const { trial, case: name, title, verdict, facts = [], leads = [], panes = [], course } = exhibitOf(id);
    const handoff = (number) => addressOf(`${trial}.${number}`);
    const rows = [...facts.map(({ label, cells }) => [label, cells.map(cell)]), ...leads.map(({ number, text }) => ["see", [link(handoff(number), text)]])];
    shown.replaceChildren(element("div", "",
      !current && element("p", "note", "You followed a link here. This is not one of those that the figure counts."),
      element("h3", "", ...heading(`Trial ${trial}${name ? ` (case ${name})` : ""}, ${title}: `), cell(verdict)),
      element("dl", "", ...rows.flatMap(([label, said]) => [element("dt", "", label), element("dd", "", ...said)])),
      course && drawCourse(course, handoff),
      element("div", "panes", ...panes.map(pane))));
  } else {
    shown.replaceChildren(element("p", "", id ? `This page does not hold the messages of trial ${nameOf(id, true)}.` : "This page has no room for their messages."));
  }
  for (const sample of document.querySelectorAll(".legend [data-mark]")) sample.hidden = !shown.querySelector(`pre .${sample.dataset.mark}`);
  // A long prompt would bury the evidence.
  for (const pane of shown.querySelectorAll(".pane")) {
    const mark = pane.querySelector(".dropped, .invented, del") ?? pane.querySelector("mark, ins");
    if (mark && mark.offsetTop + mark.offsetHeight > pane.clientHeight / 2) pane.scrollTop = mark.offsetTop - pane.clientHeight / 3;
  }
  (current ?? shown).focus();
}

function nameOf(id, inFull) {
  const [, trial, handoff] = id.match(/^(\d*)\D*(\d*)/);
  return inFull && handoff ? `${trial}, handoff ${handoff}` : trial;
}

function showGroup({ title, total, rows, command, wider }) {
  const ids = rows.flatMap((row) => row.ids);
  const repeats = new Set(ids.map((id) => nameOf(id))).size < ids.length;
  const short = (id) => nameOf(id, repeats).replace(", handoff ", "·");
  const held = ids.filter(exhibitOf).length;
  const sampled = held < rows.reduce((sum, row) => sum + row.entries, 0);
  document.getElementById("evidence-title").replaceChildren(...heading(title));
  document.getElementById("evidence-count").textContent =
    `${total} ${sampled ? `This page holds a sample of ${held}. ` : ""}${repeats ? "7·2 would be trial 7, handoff 2." : "The numbers are trials."}`;
  trials.replaceChildren(...rows.flatMap(({ tag, entries, ids }) => {
    const choices = ids.filter(exhibitOf).map((id) => {
      const button = Object.assign(element("button", "", short(id)), { value: id });
      button.setAttribute("aria-label", `Trial ${nameOf(id, true)}: ${plain(tag.text)}`);
      return button;
    });
    return [element("p", "", `${entries} `, cell(tag)), element("div", "", ...choices, entries > choices.length && element("small", "", `and ${entries - choices.length} more`))];
  }));
  const others = rows.flatMap(({ tag, entries, ids }) => {
    const rest = ids.filter((id) => !exhibitOf(id)).map(short);
    return rest.length ? [element("p", "", cell(tag), `: ${rest.join(", ")}`, entries > ids.length && ", and more")] : [];
  });
  document.getElementById("rest").replaceChildren(
    element("div", "",
      others.length && element("details", "", element("summary", "", "Trials beyond the sample"), ...others),
      command && element("p", "", wider ? "In a terminal, with others of their kind: " : "In a terminal: ", element("code", "", command))),
  );
}

// What is shown follows from the address alone, so a reload, Back, and a link sent to someone all give the same.
function follow() {
  const [key, named] = location.hash.slice(1).split("@");
  if (!Object.hasOwn(groups, key)) return dialog.close();
  if (key !== shownKey) showGroup(groups[(shownKey = key)]);
  const id = named || buttons()[0]?.value || "";
  if (id && !named) history.replaceState(null, "", addressOf(id));
  if (!dialog.open) dialog.showModal();
  showExhibit(id);
}

// Stepping through a list replaces the address, so that Back need not retrace every trial.
function pick(button) {
  history.replaceState(null, "", addressOf(button.value));
  follow();
}

// What is saved has the colours for paper, and no links.
function save(button) {
  const svg = button.closest("figure").querySelector("svg").cloneNode(true);
  for (const anchor of svg.querySelectorAll("a")) anchor.replaceWith(...anchor.querySelectorAll("path, text"));
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: `fumble-${button.dataset.save}.svg` }).click();
}

document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  if (anchor && !event.ctrlKey && !event.metaKey) {
    // Following the link itself would move the focus, and closing could not give it back.
    event.preventDefault();
    history.pushState(null, "", anchor.getAttribute("href"));
    follow();
    dialog.scrollTop = 0;
  } else if (event.target.matches("#trials button")) {
    pick(event.target);
  } else if (event.target.dataset.save) {
    save(event.target);
  } else if (event.target.id === "close") {
    dialog.close();
  }
});
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash) history.pushState(null, "", location.href.split("#")[0]);
});
dialog.addEventListener("keydown", (event) => {
  const at = buttons().findIndex((button) => button.ariaCurrent === "true");
  const next = event.altKey ? null : buttons()[at + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (next) pick(next);
});
// Paper cannot be clicked, and not every browser lets a style open what is folded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
addEventListener("hashchange", follow);
follow();
