// The list, which holds only the rows in view, and the heat map.

const ROW_HEIGHT = 70;
const HEADING_HEIGHT = 46;
const HEAT_TILES = 60;

// Names tend to differ at their ends, so one that is too long loses its middle, and keeps so many of its last letters.
function cutInMiddle(text, style, last) {
  const letters = [...text], head = letters.splice(0, letters.length - Math.min(last, letters.length >> 1));
  return tag("span", { class: `cut ${style}` }, tag("span", { class: "head" }, head.join("")), letters.join(""));
}

// Where the row of each finding starts, and one more for the end. The first of several with one cause has a heading above it.
function layOut(shown, hasHeadings) {
  const tops = new Int32Array(shown.length + 1), headings = new Map();
  let top = 0;
  for (let position = 0, end = 0; position < shown.length; position++) {
    if (hasHeadings && position >= end) {
      for (end = position + 1; shown[position].cause && shown[end]?.cause?.id === shown[position].cause.id; ) end++;
      if (end > position + 1) headings.set(position, end - position);
    }
    tops[position] = top += headings.has(position) ? HEADING_HEIGHT : 0;
    top += ROW_HEIGHT;
  }
  tops[shown.length] = top;
  return { shown, tops, headings, hasHeadings };
}

function headingOf({ shown, tops, headings }, position, choose) {
  const { cause } = shown[position], members = shown.slice(position, position + headings.get(position));
  const style = `top: ${tops[position] - HEADING_HEIGHT}px; height: ${HEADING_HEIGHT}px`, open = members.filter(isOpen).length;
  return tag("div", { class: "heading", style, "aria-hidden": true, title: `One check of ${cause.name} at ${cause.where}`, onclick: () => choose(members[0]) },
    tag("div", {}, tag("small", {}, "Cause"), cutInMiddle(cause.name, "cause-name", 12),
      tag("small", { class: "size" }, counted(members.length, "finding"), open < members.length && `, ${numeral(open)} open`)),
    tag("div", {}, tag("small", {}, "check at"), cutInMiddle(cause.where, "cause-place", 18)));
}

function rowOf({ shown, tops, hasHeadings }, position, { selected, score, choose }) {
  const finding = shown[position], total = shown.length;
  const isMember = hasHeadings && finding.cause && [-1, 1].some((by) => shown[position + by]?.cause?.id === finding.cause.id);
  const { query, sink, level, sourceCount } = finding, value = score ? scoreOf(finding, score) : null;
  const attributes = {
    id: `finding-${finding.number}`, class: `row ${level} is-${stateOf(finding)}${isMember ? " member" : ""}`,
    style: `top: ${tops[position]}px; height: ${ROW_HEIGHT}px`,
    role: "option", "aria-selected": finding === selected, "aria-posinset": position + 1, "aria-setsize": total,
    title: [sinkName(finding), spotOf(sink), finding.message].filter(Boolean).join("\n"), onclick: () => choose(finding),
  };
  return tag("div", attributes,
    tag("div", {}, cutInMiddle(sinkName(finding), "sink-name", 8),
      finding.assumes.length && tag("small", { class: "unsure", title: `Assumes: ${finding.assumes.join(", ")}` }, "unsure"),
      stateLabel(finding) && tag("small", { class: "state" }, stateLabel(finding)), tag("small", { class: "level" }, level)),
    tag("div", {}, cutInMiddle(finding.call ? `${sink.where} \u2190 ${finding.call.where.split("/").at(-1)}` : spotOf(sink), "where", 18),
      queries.length > 1 && tag("small", { class: "rule" }, query.name)),
    tag("div", {}, tag("small", {}, "from"), cutInMiddle(sourceName(firstSource(finding)), "from", 14),
      sourceCount > 1 && tag("small", {}, `+${numeral(sourceCount - 1)}`),
      tag("small", { class: "length" }, value !== null && `${score} ${numeral(value)} · `, counted(stopCount(finding), "step"))));
}

// The selected row stays even out of view, as assistive software takes it for the focus.
function drawRows(layout, how) {
  const { shown, tops, headings } = layout, count = Math.ceil(ui.list.clientHeight / ROW_HEIGHT) + 2;
  const scrolled = ui.list.scrollTop, first = tops.findIndex((top) => top + ROW_HEIGHT > scrolled);
  const positions = new Set([...Array(count).keys()].map((index) => first + index)).add(shown.indexOf(how.selected));
  ui.rows.replaceChildren(...[...positions].filter((at) => shown[at]).sort((a, b) => a - b)
    .flatMap((at) => [...(headings.has(at) ? [headingOf(layout, at, how.choose)] : []), rowOf(layout, at, how)]));
  if (how.selected) ui.list.setAttribute("aria-activedescendant", `finding-${how.selected.number}`);
  else ui.list.removeAttribute("aria-activedescendant");
}

function scrollToRow({ tops, headings }, position) {
  const top = tops[position];
  ui.list.scrollTop = Math.min(top - HEADING_HEIGHT * headings.has(position), Math.max(ui.list.scrollTop, top + ROW_HEIGHT - ui.list.clientHeight));
}

// The tiles are one stop of the Tab key, and the arrow keys move among them.
function drawHeat(heat, pressed, press) {
  const focused = ui.heat.contains(document.activeElement) && document.activeElement.value;
  if (pressed && !heat.some(([group]) => group === pressed)) heat.push([pressed, 0]);
  const tiles = heat.filter(([group], index) => index < HEAT_TILES || group === pressed || group === focused).map(([group, count]) => {
    const style = `--heat: ${Math.round(6 + (46 * count) / (heat[0][1] || 1))}%`, title = `${group}: ${counted(count, "finding")}`;
    return tag("button", { style, title, value: group, tabindex: -1, "aria-pressed": group === pressed, onclick: () => press(group) },
      cutInMiddle(group, "group", 5), tag("b", {}, numeral(count)));
  });
  const cooler = heat.length - tiles.length, current = tiles.find((tile) => tile.value === (focused || pressed)) ?? tiles[0];
  ui.heat.replaceChildren(...tiles, cooler ? tag("small", {}, `and ${numeral(cooler)} more`) : "");
  current?.setAttribute("tabindex", 0);
  if (focused) current?.focus();
}

ui.heat.addEventListener("keydown", (event) => {
  const side = { ArrowRight: "next", ArrowDown: "next", ArrowLeft: "previous", ArrowUp: "previous" }[event.key];
  const tile = side && event.target[`${side}ElementSibling`];
  if (!tile?.matches("button")) return;
  [event.target.tabIndex, tile.tabIndex] = [-1, 0];
  tile.focus();
  event.preventDefault();
});
