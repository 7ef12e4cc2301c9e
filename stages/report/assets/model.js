"use strict";
// The findings, and their filtering and sorting. Names only ever become text nodes and attribute values.

const LEVELS = ["error", "warning", "note"];
const queries = JSON.parse(document.getElementById("data").textContent);
const findings = queries.flatMap(readQuery);
findings.forEach((finding, index) => (finding.id = index + 1));

function readQuery(query) {
  query.lines = new Map(query.lines);
  query.scores = new Map(query.scores);
  query.steps = query.steps.map(([node, file, line, text, via, site, depth, proc]) => {
    const where = file && line ? `${file}:${line}` : file || "";
    return { node, file, line, text, via, site, depth, proc, where, words: `${node} ${where}`.toLowerCase() };
  });
  return query.findings.map(([source, message, path], index) => {
    const words = `${query.name} ${query.level} ${query.cwe ? `cwe-${query.cwe}` : ""} ${source} ${message}`;
    const start = query.steps[path[0]], end = query.steps[path.at(-1)];
    return { query, index, source, message, path, start, end, words: words.toLowerCase(), groups: {} };
  });
}

const GROUPINGS = { procedure: (step) => step.proc, file: (step) => step.file, node: (step) => step.node };

function groupsOf(finding, grouping) {
  return (finding.groups[grouping] ??= [...new Set(finding.path.map((code) => GROUPINGS[grouping](finding.query.steps[code])))]);
}

// The groups that paths pass through, hottest first.
function heatOf(chosen, grouping) {
  const counts = new Map();
  for (const finding of chosen)
    for (const group of groupsOf(finding, grouping)) if (group) counts.set(group, (counts.get(group) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

// Every word must occur in the finding, or at one of its steps.
function matching(chosen, text) {
  for (const word of text.toLowerCase().split(/\s+/).filter(Boolean)) {
    const hits = new Map(queries.map((query) => [query, query.steps.map((step) => step.words.includes(word))]));
    chosen = chosen.filter((finding) => {
      const hit = hits.get(finding.query);
      return finding.words.includes(word) || finding.path.some((code) => hit[code]);
    });
  }
  return chosen;
}

const byText = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = new Map([
  ["level", (a, b) => LEVELS.indexOf(a.query.level) - LEVELS.indexOf(b.query.level)],
  ["source", (a, b) => byText(a.source, b.source)],
  ["sink", (a, b) => byText(a.end.node, b.end.node)],
  ["location", (a, b) => byText(a.end.where, b.end.where)],
  ["length", (a, b) => a.path.length - b.path.length],
]);
for (const name of new Set(queries.flatMap((query) => [...query.scores.keys()]))) {
  const score = (finding) => finding.query.scores.get(name)?.[finding.index] ?? -Number.MAX_VALUE;
  ORDERS.set(`most ${name}`, (a, b) => score(b) - score(a));
}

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
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
