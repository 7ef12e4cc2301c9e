// One finding: its sink, its mark, its sources, and the path from one of them.

const MAX_STOPS = 1000;

const ASSUMPTIONS = {
  unordered: "that a read comes after a write whose order is not known",
  "merged-memory": "that pointers which could not be told apart lead to the same memory",
  unmodelled: "that a function with no model passes its arguments on",
};

// `on.path(index)` follows the choice of another path, and `on.cause(cause)` asks for the findings of one. See also reviewBar.
function showDetail(finding, pathIndex, on) {
  const { query, sink } = finding, path = tag("section", { class: "path", "aria-label": "The path" });
  const state = tag("span", { class: "state" });
  const bar = reviewBar(finding, on);
  ui.detail.showMark = () => {
    Object.assign(state, { textContent: stateLabel(finding), hidden: !stateLabel(finding) });
    bar.update?.();
  };
  const facts = [query.name, query.cwe && `CWE-${query.cwe}`].filter(Boolean).map((fact) => tag("span", {}, fact));
  const place = [functionOf(sink) && `in ${functionOf(sink)}`, sink.where && `at ${sink.where}`].filter(Boolean).join(" ");
  const choose = (index) => {
    showPath(path, finding, index);
    on.path(index);
  };
  ui.detail.showMark();
  ui.detail.replaceChildren();
  filled(ui.detail, {}, [
    bar,
    tag("p", { class: "facts" }, tag("span", { class: `level ${finding.level}` }, finding.level), state, facts),
    tag("h2", {}, tag("code", {}, sinkName(finding)), place && tag("span", {}, ` ${place}`)),
    tag("p", { class: "message" }, finding.message),
    sinkExcerpt(finding),
    finding.assumes.length && tag("p", { class: "assumes" }, tag("b", {}, "Assumes "), `${finding.assumes.map((name) => `${ASSUMPTIONS[name]} (${name})`).join(", and ")}.`),
    finding.level !== finding.fullLevel && tag("p", { class: "assumes" }, `It is shown a level lower for that, and fails the gate as ${finding.fullLevel}.`),
    finding.cause && causeOf(finding, on.cause),
    (query.description || query.help) && tag("p", { class: "help" }, query.description && tag("b", {}, `${query.description.replace(/\.$/, "")}. `), query.help),
    finding.sourceCount > 1 && sourcesOf(finding, pathIndex, choose),
    path,
  ]);
  showPath(path, finding, pathIndex);
}

function causeOf(finding, narrowTo) {
  const { cause, query } = finding, count = sameCause(finding).length, line = query.lines.get(cause.file)?.[cause.line];
  return tag("section", { class: "cause", "aria-label": "Cause" },
    tag("p", {}, tag("b", {}, "Cause "), tag("code", {}, cause.name), `, to be checked at ${cause.where} `,
      count > 1 && tag("button", { onclick: () => narrowTo(cause) }, `Show its ${numeral(count)} findings`)),
    line !== undefined && tag("div", { class: "listing excerpt" }, excerptRow(cause.line, line, "start at-cause")));
}

function sourcesOf({ query, paths, sources, sourceCount }, chosen, choose) {
  const label = (source) => [tag("code", {}, sourceName(source)), source.kinds.length && tag("small", {}, ` ${source.kinds.join(", ")}`)];
  const listed = sources.map((index) => query.sources[index]), unlisted = sourceCount - listed.length;
  const buttons = listed.slice(0, paths.length).map((source, index) => {
    const onclick = () => {
      buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === index));
      choose(index);
    };
    return tag("button", { "aria-pressed": index === chosen, onclick }, label(source));
  });
  const others = listed.slice(paths.length).map((source) => tag("li", {}, label(source), source.text && ` ${source.text}`));
  return tag("div", { class: "sources", role: "group", "aria-label": "Sources" }, tag("span", {}, counted(sourceCount, "source")), buttons,
    others.length && tag("details", {}, tag("summary", {}, `${numeral(sourceCount - paths.length)} more, with no path here`),
      tag("ul", {}, others, unlisted && tag("li", {}, `and ${numeral(unlisted)} more, which the table of pairs lists`))));
}

function showPath(section, { query, paths, sources }, index) {
  const stops = stopsOf(query, paths[index]), count = stops.length;
  const hidden = stops.splice(MAX_STOPS / 2, count - MAX_STOPS).length;
  if (hidden) stops[MAX_STOPS / 2].via = "later";
  const frames = framesOf(stops), scores = [...query.scores].map(([name, values]) => [name, values[sources[index]]]);
  const facts = [
    `${counted(count, "step")} from ${sourceName(query.sources[sources[index]])}`,
    stops.some((stop) => stop.via === "summary") && "inner calls folded",
    hidden && `${counted(hidden, "step")} in the middle not shown`,
    ...scores.map(([name, value]) => value !== null && `${name} ${numeral(value)}`),
  ];
  const figure = tag("div", { class: "graph" }, tag("div", { class: "pane", tabindex: 0, role: "group", "aria-label": "Graph" }));
  section.replaceChildren(tag("p", { class: "about" }, facts.filter(Boolean).join("  ·  ")), figure,
    ...frames.map((frame) => listingOf(frame, query.lines.get(frame.file))));
  let drawnFor;
  figure.fit = () => {
    if (drawnFor !== figure.clientWidth) drawGraph(figure, stops, frames);
    drawnFor = figure.clientWidth;
  };
  figure.fit();
}

// The article's size does not depend on what is drawn in it, as the figure's does.
new ResizeObserver(() => ui.detail.querySelector(".graph")?.fit()).observe(ui.detail);
