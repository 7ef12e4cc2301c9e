// The list, which holds only the rows in view, and the heat map.

const ROW_HEIGHT = 70;
const HEAT_TILES = 60;

// Names tend to differ at their ends, so one that is too long loses its middle, and keeps so many of its last letters.
function cutInMiddle(text, style, last) {
  const letters = [...text], head = letters.splice(0, letters.length - Math.min(last, letters.length >> 1));
  return tag("span", { class: `cut ${style}` }, tag("span", { class: "head" }, head.join("")), letters.join(""));
}

function rowOf(finding, position, total, { selected, score, choose }) {
  const { query, sink, level, sourceCount } = finding, value = score ? scoreOf(finding, score) : null;
  const attributes = {
    id: `finding-${finding.number}`, class: `row ${level} is-${stateOf(finding)}`, style: `top: ${position * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px`,
    role: "option", "aria-selected": finding === selected, "aria-posinset": position + 1, "aria-setsize": total,
    title: [sinkName(finding), spotOf(sink), finding.message].filter(Boolean).join("\n"), onclick: () => choose(finding),
  };
  return tag("div", attributes,
    tag("div", {}, cutInMiddle(sinkName(finding), "sink-name", 8),
      stateLabel(finding) && tag("small", { class: "state" }, stateLabel(finding)), tag("small", { class: "level" }, level)),
    tag("div", {}, cutInMiddle(spotOf(sink), "where", 18), queries.length > 1 && tag("small", { class: "rule" }, query.name)),
    tag("div", {}, tag("small", {}, "from"), cutInMiddle(sourceName(firstSource(finding)), "from", 14),
      sourceCount > 1 && tag("small", {}, `+${numeral(sourceCount - 1)}`),
      tag("small", { class: "length" }, value !== null && `${score} ${numeral(value)} · `, counted(stopCount(finding), "step"))));
}

// The selected row stays even out of view, as assistive software takes it for the focus.
function drawRows(shown, how) {
  const first = Math.floor(ui.list.scrollTop / ROW_HEIGHT), count = Math.ceil(ui.list.clientHeight / ROW_HEIGHT) + 1;
  const positions = new Set([...Array(count).keys()].map((index) => first + index)).add(shown.indexOf(how.selected));
  ui.rows.replaceChildren(...[...positions].filter((at) => shown[at]).sort((a, b) => a - b).map((at) => rowOf(shown[at], at, shown.length, how)));
  if (how.selected) ui.list.setAttribute("aria-activedescendant", `finding-${how.selected.number}`);
  else ui.list.removeAttribute("aria-activedescendant");
}

function scrollToRow(position) {
  const top = position * ROW_HEIGHT;
  ui.list.scrollTop = Math.min(top, Math.max(ui.list.scrollTop, top + ROW_HEIGHT - ui.list.clientHeight));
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
