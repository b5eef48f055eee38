"use strict";

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// A thread is at work from when it is handed something until it has handed on, as often as it does.
function spells(steps, thread) {
  const all = [];
  steps.forEach(({ from, to }, i) => {
    if (from === thread && !all.length) all.push({ start: -0.4 });
    if (from === thread) all.at(-1).end = i;
    if (to === thread && (!all.length || "end" in all.at(-1))) all.push({ start: i });
  });
  return all.map(({ start, end = steps.length - 0.6 }) => [start, end]);
}

// drawCourse gives each thread a lane, and each handoff an arrow. addressOf(number) is null if the page lacks that handoff.
function drawCourse({ title, steps }, addressOf) {
  const threads = [...new Set(steps.flatMap(({ from, to }) => [from, to]))];
  const [across, down, top] = [36, 26, 28];
  const x = (i) => (i + 0.5) * across;
  const y = (thread) => top + (threads.indexOf(thread) + 0.5) * down;
  const [width, height] = [steps.length * across, top + threads.length * down];
  const bars = threads.flatMap((thread) => [
    shape("path", { class: "lane", d: `M0 ${y(thread)}H${width}` }),
    ...spells(steps, thread).map(([start, end]) => shape("path", { class: "spell", d: `M${x(start)} ${y(thread)}H${x(end)}` })),
  ]);
  const arrows = steps.map(({ number, from, to, verdict, here }, i) => {
    const [tail, head, way] = from === to ? [y(to) - 13, y(to), 1] : [y(from), y(to), Math.sign(y(to) - y(from))];
    const href = addressOf(number);
    // The list beside it has the same links, for the keyboard.
    return shape(href ? "a" : "g", { class: verdict.tone ?? "", ...(href && { href, tabindex: -1 }) },
      shape("rect", { class: here ? "here" : "", x: x(i) - 14, width: 28, height, rx: 6 }),
      shape("text", { x: x(i), y: 18 }, String(number)),
      shape("path", { class: "hand", d: `M${x(i)} ${tail}V${head}m-4 ${-6 * way}l4 ${6 * way}l4 ${-6 * way}` }));
  });
  const list = steps.map(({ number, from, to, verdict, here }) => {
    const item = element("li", here && "here", link(here ? null : addressOf(number), `${from} → ${to}`), " ", cell(verdict), here && " (this one)");
    item.value = number;
    return item;
  });
  const picture = element("div", "lanes", element("div", "", ...threads.map((thread) => element("div", "", thread))), element("div", "", shape("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, ...bars, ...arrows)));
  picture.setAttribute("aria-hidden", true);
  picture.lastChild.tabIndex = -1;
  return element("div", "course",
    element("h4", "", title, " ", element("small", "", "A bar is a thread with work in hand, and an arrow is a handoff.")),
    picture, element("ol", "", ...list));
}
