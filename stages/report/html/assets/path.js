// One finding: its path drawn as a graph, and beside its source lines.
// A stop is a run of steps on one line, with any after it that have no location; a frame is a run of stops in one call.

const CONTEXT_LINES = 2;
const MAX_INDENT = 8;
const MAX_STOPS = 1000;
const GRAPH = { margin: 14, narrowest: 68, widest: 150, frame: 68, rise: 40, tallest: 150, letter: 6.7 };

function stopsOf(finding) {
  const stops = [];
  for (const [index, code] of finding.path.entries()) {
    const step = finding.query.steps[code], last = stops.at(-1);
    const stays = step.where ? step.where === last?.where : last?.where && index < finding.path.length - 1;
    if (step.via === "flow" && !step.edge && stays) last.steps.push(step);
    else stops.push({ ...step, steps: [step], number: stops.length + 1, role: step.via });
  }
  stops.at(-1).role = "sink";
  return stops;
}

function framesOf(stops) {
  const frames = [];
  for (const stop of stops) {
    const last = frames.at(-1);
    const stays = ["flow", "back", "summary"].includes(stop.via) && stop.proc === last.proc;
    if (stays && (!stop.file || !last.file || stop.file === last.file)) {
      last.stops.push(stop);
      last.file ??= stop.file;
    } else frames.push({ proc: stop.proc, file: stop.file, depth: stop.depth, stops: [stop] });
  }
  return frames;
}

function detailOf(finding) {
  const { query } = finding, stops = stopsOf(finding);
  const lines = stops.length < finding.path.length ? ` on ${counted(stops.length, "line")}` : "";
  const hidden = stops.splice(MAX_STOPS / 2, stops.length - MAX_STOPS).length;
  if (hidden) stops[MAX_STOPS / 2].via = "later";
  const frames = framesOf(stops);
  const scores = [...query.scores].filter(([, values]) => values[finding.index] !== null);
  const facts = [
    query.name,
    query.cwe && `CWE-${query.cwe}`,
    counted(finding.path.length, "step") + lines,
    ...scores.map(([name, values]) => `${name} ${values[finding.index].toLocaleString("en", { maximumSignificantDigits: 7 })}`),
    stops.some((stop) => stop.via === "summary") && "inner calls folded",
    hidden && `${counted(hidden, "step")} in the middle not shown`,
  ];
  return [
    tag("p", { class: "facts" }, tag("span", { class: `level ${query.level}` }, query.level),
      facts.filter(Boolean).map((fact) => tag("span", {}, fact))),
    tag("h2", {}, finding.message),
    tag("p", { class: "help" }, query.description && tag("b", {}, query.description), query.help),
    figureOf(stops, frames),
    tag("div", {}, frames.map((frame) => listingOf(frame, query.lines.get(frame.file)))),
  ];
}

function figureOf(stops, frames) {
  const room = (document.getElementById("detail").clientWidth - 100) / stops.length;
  const deepest = stops.reduce((most, stop) => Math.max(most, stop.depth), 0);
  const pitch = Math.min(GRAPH.widest, Math.max(GRAPH.narrowest, room));
  const pane = tag("div", { class: "pane" }, graphOf(stops, frames, pitch, deepest));
  return tag("div", { class: "graph" }, pane, room < pitch && overviewOf(stops, deepest, pane));
}

// The call depth along a path too long to see at once. A click moves the graph there.
function overviewOf(stops, deepest, pane) {
  const inView = shape("rect", { y: -1, height: deepest + 2 });
  const follow = () => {
    inView.setAttribute("x", (stops.length * pane.scrollLeft) / pane.scrollWidth);
    inView.setAttribute("width", (stops.length * pane.clientWidth) / pane.scrollWidth);
  };
  pane.addEventListener("scroll", follow);
  requestAnimationFrame(() => pane.isConnected && follow());
  const onclick = (event) => (pane.scrollLeft = (event.offsetX / pane.clientWidth) * pane.scrollWidth - pane.clientWidth / 2);
  const points = stops.map(({ depth }, index) => `${index},${depth} ${index + 1},${depth}`).join(" ");
  return shape("svg", { class: "overview", viewBox: `0 -1 ${stops.length} ${deepest + 2}`, preserveAspectRatio: "none", onclick },
    inView, shape("polyline", { points }));
}

// Left to right is the order of the steps, and downwards is into calls.
function graphOf(stops, frames, pitch, deepest) {
  const rise = Math.min(GRAPH.rise, GRAPH.tallest / Math.max(deepest, 1));
  for (const [index, stop] of stops.entries()) {
    stop.x = GRAPH.margin + (index + 0.5) * pitch;
    stop.y = GRAPH.margin + 34 + stop.depth * rise;
  }
  const size = { width: 2 * GRAPH.margin + stops.length * pitch, height: 2 * GRAPH.margin + GRAPH.frame + deepest * rise };
  return shape("svg", { ...size, role: "img", "aria-label": "The path as a graph" },
    frames.map((frame) => frameShape(frame, pitch)),
    stops.slice(1).map((stop, index) => edgeShape(stops[index], stop)),
    stops.map((stop) => stopShape(stop, pitch)));
}

function fitted(text, width) {
  const letters = Math.floor(width / GRAPH.letter);
  return text.length <= letters ? text : `${text.slice(0, letters - 1)}…`;
}

function frameShape(frame, pitch) {
  const x = frame.stops[0].x - pitch / 2 + 4, y = frame.stops[0].y - 34, width = frame.stops.length * pitch - 8;
  const name = frame.proc ?? frame.file ?? "";
  return shape("g", { class: "frame" }, shape("title", {}, name), shape("rect", { x, y, width, height: GRAPH.frame, rx: 8 }),
    shape("text", { x: x + 7, y: y + 15 }, fitted(name, width - 10)));
}

function edgeShape(from, to) {
  const [left, right] = [from.x + 11, to.x - 13], middle = (left + right) / 2;
  return shape("g", { class: `edge ${to.via}` }, shape("title", {}, viaText(to)),
    shape("path", { d: `M${left} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${right - 6} ${to.y}` }),
    shape("polygon", { points: `${right},${to.y} ${right - 7},${to.y - 4} ${right - 7},${to.y + 4}` }));
}

function stopShape(stop, pitch) {
  const label = stop.file && stop.line ? `line ${stop.line}` : stop.node;
  return shape("g", { class: `stop ${stop.role}`, transform: `translate(${stop.x} ${stop.y})`, onclick: () => reveal(stop) },
    shape("title", {}, [stop.where, ...stop.steps.map((step) => step.node)].filter(Boolean).join("\n")),
    shape("circle", { r: 11 }), shape("text", { class: "number", y: 4 }, `${stop.number}`),
    shape("text", { y: 26 }, fitted(label, pitch - 12)));
}

function reveal(stop) {
  document.querySelector(".line.revealed")?.classList.remove("revealed");
  stop.row.classList.add("revealed");
  stop.row.scrollIntoView({ block: "center" });
}

const viaText = (stop) => stop.edge ?? (stop.site === null ? stop.via : `${stop.via} at ${stop.site}`);

// The lines around a stop are shown once: they end where those of the next stop begin.
function listingOf(frame, lines) {
  const rows = [];
  let shown = 0;
  const context = (from, to) => {
    for (let line = from; line <= to; line++) if (lines?.[line] !== undefined) rows.push(lineRow(line, lines[line]));
  };
  frame.stops.forEach((stop, index) => {
    if (!stop.file || !stop.line) return rows.push(lineRow("", "", stop));
    const next = frame.stops.slice(index + 1, index + 9).find((later) => later.line)?.line;
    const from = stop.line > shown ? Math.max(shown + 1, stop.line - CONTEXT_LINES) : stop.line;
    if (lines && shown && from !== shown + 1) rows.push(tag("div", { class: "gap" }));
    context(from, stop.line - 1);
    rows.push(lineRow(stop.line, lines?.[stop.line] ?? "", stop));
    shown = Math.max(stop.line, Math.min(stop.line + CONTEXT_LINES, (next ?? Infinity) - 1));
    context(stop.line + 1, shown);
  });
  const heading = (frame.proc || frame.file) && tag("h3", {}, tag("b", {}, frame.proc), tag("span", {}, frame.file));
  const bare = frame.stops.every((stop) => lines?.[stop.line] === undefined);
  const style = `margin-left: ${22 * Math.min(frame.depth, MAX_INDENT)}px`;
  return tag("section", { class: bare ? "listing bare" : "listing", style }, heading, rows);
}

function lineRow(number, text, stop) {
  const row = tag("div", { class: stop ? `line ${stop.role} on-path` : "line" }, stop ? noteOf(stop, text) : tag("span", { class: "note" }),
    tag("span", { class: "lineno" }, `${number}`), tag("code", {}, highlighted(text)));
  if (stop) stop.row = row;
  return row;
}

function noteOf(stop, code) {
  const names = stop.steps.map((step) => (step.text ? `${step.node}  ${step.text}` : step.node));
  const latest = stop.steps.findLast((step) => step.where === stop.where);
  const { node, text } = stop.role === "sink" || stop.via === "flow" ? latest : stop;
  const told = text && text.trim() !== code.trim();
  return tag("span", { class: "note", title: [viaText(stop), ...names].join("\n") },
    tag("span", { class: "number" }, `${stop.number}`),
    tag("span", { class: "via" }, stop.role === "sink" ? "sink" : stop.via === "start" ? "source" : stop.edge ?? stop.via),
    tag("span", { class: "name" }, told ? text : node),
    tag("span", { class: "more" }, [told && node, stop.role === "sink" && stop.edge, stop.site !== null && `site ${stop.site}`].filter(Boolean).join(", ")));
}

// Strings and comments look alike in most languages; every other piece of the split is one of them.
function highlighted(text) {
  return text.split(/("(?:\\.|[^"\\])*"|\/\/.*|\/\*.*?(?:\*\/|$))/).map((piece, index) =>
    index % 2 ? tag("span", { class: piece.startsWith('"') ? "string" : "comment" }, piece) : piece);
}
