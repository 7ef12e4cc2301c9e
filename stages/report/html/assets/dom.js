"use strict";
// Makes the page's elements. Users' text only ever becomes text nodes and attribute values.

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const tag = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const shape = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const numeral = (count) => count.toLocaleString("en", { maximumSignificantDigits: 7 });
const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;

function notify(message) {
  if ([...ui.notices.children].some((item) => item.textContent === message)) return;
  ui.notices.append(tag("li", {}, message));
  ui.warnings.hidden = false;
  ui.warnings.firstElementChild.textContent = counted(ui.notices.children.length, "warning");
}
