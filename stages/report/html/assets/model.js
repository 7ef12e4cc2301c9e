"use strict";
// The findings, and their filtering and sorting. Names only ever become text nodes and attribute values.

const LEVELS = ["error", "warning", "note"];
const queries = JSON.parse(document.getElementById("data").textContent);
const findings = queries.flatMap(readQuery);
findings.forEach((finding, index) => (finding.id = index + 1));

function readQuery(query) {
  query.lines = new Map(query.lines);
  query.scores = new Map(query.scores);
  query.steps = query.steps.map(([node, file, line, text, via, site, depth, proc, edge]) => {
    const where = file && line ? `${file}:${line}` : file || "";
    return { node, file, line, text, via, site, depth, proc, edge, where, words: `${node} ${where}`.toLowerCase() };
  });
  return query.findings.map(([source, message, path], index) => {
    const words = `${query.name} ${query.level} ${query.cwe ? `cwe-${query.cwe}` : ""} ${source} ${message}`;
    const start = query.steps[path[0]], end = query.steps[path.at(-1)];
    return { query, index, source, message, path, start, end, words: words.toLowerCase() };
  });
}

// The ways to group steps that this report has names for. Groups are numbered, to count a million steps at a keystroke.
const GROUPINGS = new Map(
  [["procedure", "proc"], ["file", "file"], ["node", "node"]]
    .map(([name, key]) => [name, groupingBy(key)])
    .filter(([, grouping]) => grouping.names.some(Boolean)));

function groupingBy(key) {
  const numbers = new Map();
  const numbered = (step) => numbers.get(step[key]) ?? numbers.set(step[key], numbers.size).size - 1;
  const ofStep = new Map(queries.map((query) => [query, Int32Array.from(query.steps, numbered)]));
  return { ofStep, names: [...numbers.keys()] };
}

// How many of the findings pass through each group, hottest first.
function heatOf(chosen, { ofStep, names }) {
  const counts = new Int32Array(names.length), lastFinding = new Int32Array(names.length);
  for (const { query, path, id } of chosen) {
    const groups = ofStep.get(query);
    for (let step = 0; step < path.length; step++) {
      const group = groups[path[step]];
      if (lastFinding[group] !== id) counts[group]++;
      lastFinding[group] = id;
    }
  }
  return names.map((name, group) => [name, counts[group]]).filter(([name, count]) => name && count).sort((a, b) => b[1] - a[1]);
}

function passingThrough(chosen, { ofStep, names }, name) {
  const group = names.indexOf(name);
  return chosen.filter(({ query, path }) => {
    const groups = ofStep.get(query);
    return path.some((code) => groups[code] === group);
  });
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
