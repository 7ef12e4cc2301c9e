// The controls, the heat map, and a list that holds only the rows in view.

const ROW_HEIGHT = 54;
const HEAT_TILES = 60;
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const view = { shown: [], selected: null, group: null, reversed: false };

function refresh() {
  const ofQuery = findings.filter((finding) => ui.query.value === "" || finding.query === queries[ui.query.value]);
  const matches = matching(ofQuery, ui.filter.value);
  const grouping = GROUPINGS.get(ui.grouping.value);
  if (grouping) drawHeat(heatOf(matches, grouping));
  view.shown = view.group ? passingThrough(matches, grouping, view.group) : matches;
  view.shown.sort(ORDERS.get(ui.sort.value));
  if (view.reversed) view.shown.reverse();
  const part = view.shown.length < findings.length ? `${view.shown.length.toLocaleString("en")} of ` : "";
  ui.count.textContent = part + counted(findings.length, "finding") + (view.group ? ` through ${view.group}` : "");
  ui.rows.style.height = `${view.shown.length * ROW_HEIGHT}px`;
  ui.list.scrollTop = 0;
  select(view.shown[0]);
}

function drawHeat(heat) {
  if (!heat.some(([group]) => group === view.group)) view.group = null;
  const tiles = heat.filter(([group], index) => index < HEAT_TILES || group === view.group).map(([group, count]) => {
    const share = count / heat[0][1];
    const onclick = () => {
      view.group = view.group === group ? null : group;
      refresh();
    };
    const looks = { style: `--heat: ${Math.round(8 + 92 * share)}%`, class: share > 0.7 ? "hot" : "" };
    return tag("button", { ...looks, title: `${group}: ${counted(count, "finding")}`, "aria-pressed": group === view.group, onclick },
      tag("span", {}, group), tag("b", {}, count.toLocaleString("en")));
  });
  const cooler = heat.length - tiles.length;
  ui.heat.replaceChildren(...tiles, cooler ? tag("small", {}, `and ${cooler.toLocaleString("en")} more`) : "");
}

function drawRows() {
  const first = Math.floor(ui.list.scrollTop / ROW_HEIGHT), count = Math.ceil(ui.list.clientHeight / ROW_HEIGHT) + 1;
  ui.rows.replaceChildren(...view.shown.slice(first, first + count).map((finding, index) => {
    const { query, start, end } = finding;
    const style = `top: ${(first + index) * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px`;
    const marks = { class: `row ${query.level}`, role: "option", "aria-selected": finding === view.selected };
    const from = start.where || finding.source, to = end.where || end.node;
    return tag("div", { ...marks, style, title: finding.message, onclick: () => choose(finding) },
      tag("span", { class: "ends" }, from, tag("i", {}, " → "), to),
      tag("small", {}, counted(finding.path.length, "step")),
      tag("span", { class: "message" }, queries.length > 1 && tag("b", {}, `${query.name} `), finding.message));
  }));
}

function select(finding) {
  const nothing = findings.length ? "No finding matches the filter." : "No findings.";
  if (finding !== view.selected) {
    ui.detail.scrollTop = 0;
    ui.detail.replaceChildren(...(finding ? detailOf(finding) : [tag("p", { class: "empty" }, nothing)]));
  }
  view.selected = finding;
  const top = view.shown.indexOf(finding) * ROW_HEIGHT;
  ui.list.scrollTop = Math.min(top, Math.max(ui.list.scrollTop, top + ROW_HEIGHT - ui.list.clientHeight));
  drawRows();
}

// What the reader picks goes into the address, so that it can be passed on.
function choose(finding) {
  select(finding);
  history.replaceState(null, "", `#${finding.id}`);
}

function followAddress() {
  const finding = findings[Number(location.hash.slice(1)) - 1];
  if (finding) select(finding);
}

function onKey(event) {
  if (event.target.matches("select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    const next = view.shown[view.shown.indexOf(view.selected) + move];
    if (next) choose(next);
  } else if (event.key === "/" && event.target !== ui.filter) ui.filter.focus();
  else return;
  event.preventDefault();
}

function fillHeader() {
  const total = (name) => queries.reduce((sum, query) => sum + query.totals[name], 0);
  const asked = queries.length > 1 ? [`${queries.length} queries`] : [counted(total("sources"), "source"), counted(total("sinks"), "sink")];
  ui.totals.textContent = [...asked, counted(total("pairs"), "pair")].join("  ·  ");
  for (const query of queries) ui.notices.append(...query.notices.map((notice) => tag("li", {}, `${query.name}: ${notice}`)));
}

function fillControls() {
  ui.query.append(new Option("All queries", ""),
    ...queries.map((query, index) => new Option(`${query.name} (${query.findings.length.toLocaleString("en")})`, index)));
  ui.query.hidden = queries.length < 2;
  ui.sort.append(...[...ORDERS.keys()].map((name) => new Option(`Sort by ${name}`, name)));
  ui.grouping.append(...[...GROUPINGS.keys()].map((name) => new Option(name)));
  ui.heat.parentNode.hidden = !GROUPINGS.size;
  for (const control of [ui.filter, ui.query, ui.sort, ui.grouping]) control.addEventListener("input", refresh);
  ui.reverse.addEventListener("click", () => {
    ui.reverse.setAttribute("aria-pressed", (view.reversed = !view.reversed));
    refresh();
  });
}

fillHeader();
fillControls();
refresh();
followAddress();
ui.list.addEventListener("scroll", drawRows);
new ResizeObserver(drawRows).observe(ui.list);
addEventListener("hashchange", followAddress);
addEventListener("keydown", onKey);
