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

function showExhibit(button, { trial, case: name, title, verdict, facts = [], panes = [] }) {
  for (const other of trials.children) {
    other.setAttribute("aria-current", other === button);
    other.tabIndex = other === button ? 0 : -1;
  }
  document.getElementById("exhibit").replaceChildren(
    element("h3", "", ...heading(`Trial ${trial}${name ? ` (case ${name})` : ""}, ${title}: `), cell(verdict)),
    element("dl", "", ...facts.flatMap(({ label, cells }) => [element("dt", "", label), element("dd", "", ...cells.map(cell))])),
    element("div", "panes", ...panes.map(pane)),
  );
}

function showGroup(group) {
  const shown = group.exhibits.map((i) => exhibits[i]);
  const sampled = shown.length < group.count;
  document.getElementById("evidence-title").replaceChildren(...heading(group.title));
  document.getElementById("evidence-count").textContent =
    `${group.count} in all.` + (!sampled ? "" : shown.length ? ` This page holds a sample: the first ${shown.length}, by trial.` : " This page has no room for their messages.");
  document.getElementById("exhibit").replaceChildren();
  trials.replaceChildren(
    ...shown.map((exhibit) => {
      const button = element("button", "", String(exhibit.trial));
      button.setAttribute("aria-label", `Trial ${exhibit.trial}`);
      button.addEventListener("click", () => showExhibit(button, exhibit));
      return button;
    }),
  );
  const others = group.trials.filter((trial) => !shown.some((exhibit) => exhibit.trial === trial));
  document.getElementById("rest").replaceChildren(
    element("div", "",
      others.length && element("details", "", element("summary", "", "Trials beyond the sample"), others.join(", "), group.more && ", and more"),
      group.command && element("p", "", "In a terminal: ", element("code", "", group.command))),
  );
  if (!dialog.open) dialog.showModal();
  trials.firstChild?.click();
  trials.firstChild?.focus();
}

// The address names the open evidence, so it can be sent to someone, and Back closes it.
function follow() {
  const key = location.hash.slice(1);
  if (Object.hasOwn(groups, key)) showGroup(groups[key]);
  else dialog.close();
}

// What is saved has the colours for paper, and no links.
function save(button) {
  const svg = button.closest("figure").querySelector("svg").cloneNode(true);
  for (const link of svg.querySelectorAll("a")) link.replaceWith(...link.querySelectorAll("path, text"));
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: `fumble-${button.dataset.save}.svg` }).click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && !event.ctrlKey && !event.metaKey) {
    // Following the link itself would move the focus, and closing could not give it back.
    event.preventDefault();
    history.pushState(null, "", link.getAttribute("href"));
    follow();
  } else if (event.target.dataset.save) {
    save(event.target);
  } else if (event.target.id === "close") {
    dialog.close();
  }
});
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash) history.replaceState(null, "", location.href.split("#")[0]);
});
dialog.addEventListener("keydown", (event) => {
  const current = trials.querySelector("[aria-current='true']");
  const next = event.altKey ? null : { ArrowLeft: current?.previousSibling, ArrowRight: current?.nextSibling }[event.key];
  next?.click();
  next?.focus();
});
addEventListener("hashchange", follow);
follow();
