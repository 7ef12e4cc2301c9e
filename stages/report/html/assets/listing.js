// A path beside its source lines. A frame is a run of stops in one call.

const CONTEXT_LINES = 2;
const MAX_INDENT = 8;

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
  const heading = (frame.proc || frame.file) && tag("h3", {}, tag("b", {}, functionOf(frame)), tag("span", {}, frame.file));
  const bare = frame.stops.every((stop) => lines?.[stop.line] === undefined);
  const style = `margin-left: ${22 * Math.min(frame.depth, MAX_INDENT)}px`;
  return tag("section", { class: bare ? "listing bare" : "listing", style }, heading, rows);
}

// The sink's line, between its neighbours.
function sinkExcerpt({ query, sink }) {
  const lines = query.lines.get(sink.file);
  if (lines?.[sink.line] === undefined) return null;
  return tag("div", { class: "listing excerpt" }, [-1, 0, 1].filter((by) => lines[sink.line + by] !== undefined).map((by) =>
    tag("div", { class: by ? "line" : "line sink at-sink" },
      tag("span", { class: "lineno" }, `${sink.line + by}`), tag("code", {}, highlighted(lines[sink.line + by])))));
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
