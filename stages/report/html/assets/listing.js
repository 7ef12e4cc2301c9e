// A path beside its source lines. A frame is a run of stops in one call.

const CONTEXT_LINES = 2;
const MAX_INDENT = 6;

function framesOf(stops) {
  const frames = [];
  for (const stop of stops) {
    const last = frames.at(-1);
    const stays = ["flow", "back", "summary"].includes(stop.via) && stop.proc === last.proc && stop.depth === last.depth;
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
  const context = (from, to, lastOfStop = 0, role) => {
    for (let line = from; line <= to; line++) {
      if (lines?.[line] === undefined) continue;
      rows.push(lineRow(line, lines[line]));
      if (line <= lastOfStop) rows.at(-1).classList.add(role, "goes-on");
    }
  };
  frame.stops.forEach((stop, index) => {
    if (!stop.file || !stop.line) return rows.push(lineRow("", "", stop));
    const next = frame.stops.slice(index + 1, index + 9).find((later) => later.line)?.line;
    const from = stop.line > shown ? Math.max(shown + 1, stop.line - CONTEXT_LINES) : stop.line;
    if (lines && shown && from !== shown + 1) rows.push(tag("div", { class: "gap" }));
    context(from, stop.line - 1);
    rows.push(lineRow(stop.line, lines?.[stop.line] ?? "", stop));
    const last = Math.max(...stop.steps.map((step) => (step.where === stop.where && step.lastLine) || stop.line));
    const isNextWithin = next > stop.line && next <= last;
    shown = Math.max(isNextWithin ? stop.line : last, Math.min(last + CONTEXT_LINES, (next ?? Infinity) - 1));
    context(stop.line + 1, shown, last, stop.role);
  });
  const heading = (frame.proc || frame.file) && tag("h3", {}, tag("b", {}, functionOf(frame)), tag("span", {}, frame.file));
  const bare = frame.stops.every((stop) => lines?.[stop.line] === undefined);
  const style = `--depth: ${Math.min(frame.depth, MAX_INDENT)}`;
  return tag("section", { class: bare ? "listing bare" : "listing", style }, heading, rows);
}

// The sink's lines, between their neighbours.
function sinkExcerpt({ query, sink }) {
  const lines = query.lines.get(sink.file);
  if (lines?.[sink.line] === undefined) return null;
  const last = sink.lastLine ?? sink.line, numbers = Array.from({ length: last - sink.line + 3 }, (_, index) => sink.line - 1 + index);
  return tag("div", { class: "listing excerpt" }, numbers.filter((line) => lines[line] !== undefined).map((line) =>
    excerptRow(line, lines[line], line >= sink.line && line <= last ? "sink at-sink" : "")));
}

function excerptRow(number, text, style) {
  return tag("div", { class: `line ${style}` }, tag("span", { class: "lineno" }, `${number}`), tag("code", {}, highlighted(text)));
}

function lineRow(number, text, stop) {
  const row = tag("div", { class: stop ? `line ${stop.role} on-path` : "line" }, stop ? noteOf(stop, text) : tag("span", { class: "note" }),
    tag("span", { class: "lineno" }, `${number}`), tag("code", {}, highlighted(text)));
  if (stop) stop.row = row;
  return row;
}

function noteOf(stop, code) {
  const names = stop.steps.map((step) => [step.node, step.text].filter(Boolean).join("  "));
  const latest = stop.steps.findLast((step) => step.where === stop.where);
  const { node, text } = stop.role === "sink" || stop.via === "flow" ? latest : stop;
  const told = text && (!node || text.trim() !== code.trim());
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
