// A path drawn as a graph.

const GRAPH = { margin: 14, narrowest: 62, widest: 150, frame: 68, rise: 36, tallest: 110, letter: 6.7 };

// Fills `figure` for its present width. A graph that is wider starts at its end, where the sink is.
function drawGraph(figure, stops, frames) {
  const room = (figure.clientWidth - 2 * GRAPH.margin) / stops.length;
  const deepest = stops.reduce((most, stop) => Math.max(most, stop.depth), 0);
  const pitch = Math.floor(Math.min(GRAPH.widest, Math.max(GRAPH.narrowest, room)));
  const pane = figure.firstElementChild;
  pane.replaceChildren(graphOf(stops, frames, pitch, deepest));
  pane.nextElementSibling?.remove();
  pane.scrollLeft = pane.scrollWidth;
  if (room < pitch) figure.append(overviewOf(stops, deepest, pane));
}

// The call depth along a path too long to see at once. A click moves the graph there.
function overviewOf(stops, deepest, pane) {
  const inView = shape("rect", { y: -1, height: deepest + 2 });
  const follow = () => {
    inView.setAttribute("x", (stops.length * pane.scrollLeft) / pane.scrollWidth);
    inView.setAttribute("width", (stops.length * pane.clientWidth) / pane.scrollWidth);
  };
  pane.onscroll = follow;
  follow();
  const onclick = (event) => (pane.scrollLeft = (event.offsetX / pane.clientWidth) * pane.scrollWidth - pane.clientWidth / 2);
  const points = stops.map(({ depth }, index) => `${index},${depth} ${index + 1},${depth}`).join(" ");
  return shape("svg", { class: "overview", viewBox: `0 -1 ${stops.length} ${deepest + 2}`, preserveAspectRatio: "none", "aria-hidden": true, onclick },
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
  const name = functionOf(frame) || frame.file || "";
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
  const label = stop.file && stop.line ? `${pitch < 80 ? ":" : "line "}${stop.line}` : stop.node;
  return shape("g", { class: `stop ${stop.role}`, transform: `translate(${stop.x} ${stop.y})`, onclick: () => reveal(stop) },
    shape("title", {}, [stop.where, ...stop.steps.map((step) => step.node || step.text)].filter(Boolean).join("\n")),
    shape("circle", { r: 11 }), shape("text", { class: "number", y: 4 }, `${stop.number}`),
    shape("text", { y: 26 }, fitted(label, pitch - 12)));
}
