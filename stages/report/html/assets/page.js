// The view, which the controls set and the address holds, and the keyboard.

const CONTROLS = ["filter", "rule", "level", "is", "sort", "grouping"]; // their ids are their keys in the address
const view = { shown: [], layout: null, terms: [], selected: null, path: 0, through: "", reversed: false };

const drawList = () => drawRows(view.layout, { selected: view.selected, score: SCORES.get(ui.sort.value), choose });
const defaultOf = (control) => control.options?.[0]?.value ?? "";

function narrow() {
  const chosen = ["level", "is"].filter((key) => ui[key].value).map((key) => TERMS.get(key)(ui[key].value));
  if (ui.rule.value) chosen.push(({ query }) => query.name === ui.rule.value);
  view.terms = termsOf(ui.filter.value);
  const matches = [...chosen, ...view.terms.map((term) => term.test)].reduce((left, test) => left.filter(test), [...findings]);
  const grouping = GROUPINGS.get(ui.grouping.value);
  if (grouping) drawHeat(heatOf(matches, grouping), view.through, pressTile);
  view.shown = grouping && view.through ? passingThrough(matches, grouping, view.through) : matches;
  view.shown.sort(ORDERS.get(ui.sort.value));
  if (ui.sort.value === "cause") view.shown = together(view.shown);
  if (view.reversed) view.shown.reverse();
  view.layout = layOut(view.shown, ui.sort.value === "cause");
  ui.hint.hidden = view.shown.length > 0 || !findings.length;
  if (!ui.hint.hidden) ui.hint.firstElementChild.textContent = view.terms.length && !matches.length ? hintFor(view.terms) : "No finding matches.";
  ui.reverse.setAttribute("aria-pressed", view.reversed);
  const part = view.shown.length < findings.length ? `${numeral(view.shown.length)} of ` : "";
  ui.count.textContent = part + counted(findings.length, "finding") + (view.through ? ` through ${view.through}` : "");
  ui.rows.style.height = `${view.layout.tops.at(-1)}px`;
  ui.list.scrollTop = 0;
}

// The open finding stays open for as long as it is in the list.
function refresh() {
  narrow();
  if (!view.shown.includes(view.selected)) select(view.shown[0]);
  else if (view.terms.length && pathFor(view.selected, view.terms) !== view.path) select(view.selected);
  else drawList();
  writeAddress();
}

function pressTile(group) {
  view.through = view.through === group ? "" : group;
  refresh();
}

function filterBy(text) {
  for (const key of ["rule", "level", "is"]) ui[key].value = "";
  [ui.filter.value, view.through] = [text, ""];
  refresh();
}

function select(finding, path = finding ? pathFor(finding, view.terms) : 0, absent = findings.length ? "No finding matches the filter." : "No findings.") {
  Object.assign(view, { selected: finding, path });
  ui.detail.scrollTop = 0;
  const hadFocus = ui.detail.contains(document.activeElement);
  ui.detail.showMark = null;
  if (finding) showDetail(finding, path, { mark: showMarks, next: nextOpen, path: choosePath, cause: ({ id }) => filterBy(`cause:${id}`) });
  else ui.detail.replaceChildren(tag("p", { class: "empty" }, absent));
  if (hadFocus) ui.detail.focus();
  if (view.shown.includes(finding)) scrollToRow(view.layout, view.shown.indexOf(finding));
  drawList();
}

function choose(finding) {
  select(finding);
  writeAddress();
}

// From the end of the list it goes on at the start.
function nextOpen() {
  const at = view.shown.indexOf(view.selected), next = [...view.shown.slice(at + 1), ...view.shown.slice(0, Math.max(at, 0))].find(isOpen);
  if (next) choose(next);
  else ui.count.textContent = "No other finding in the list is open.";
}

function choosePath(index) {
  view.path = index;
  writeAddress();
}

function writeAddress() {
  const changed = CONTROLS.filter((key) => ui[key].value !== defaultOf(ui[key])).map((key) => [key, ui[key].value]);
  const { through, reversed, selected, path } = view;
  const rest = Object.entries({ through, reversed, finding: selected && referenceTo(selected.identity), path: path && path + 1 });
  history.replaceState(null, "", `#${new URLSearchParams([...changed, ...rest.filter(([, value]) => value)])}`);
}

// The finding that an address names is opened even if the filter no longer lets it through, as after it was marked.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const key of CONTROLS) {
    ui[key].value = given.get(key) ?? "";
    if (ui[key].selectedIndex < 0) ui[key].value = defaultOf(ui[key]);
  }
  Object.assign(view, { through: given.get("through") ?? "", reversed: given.has("reversed") });
  narrow();
  if (!given.has("finding")) return select(view.shown[0]);
  const finding = findingAt(given.get("finding")) ?? findingAt(given.get("finding"), "sinkIdentity"), path = given.get("path") - 1;
  select(finding, finding?.paths[path] ? path : 0, "The finding that this address names is not in this report. It may have been fixed.");
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const page = Math.max(Math.floor(ui.list.clientHeight / ROW_HEIGHT), 1), all = view.shown.length;
  const leaps = target === ui.list ? { PageDown: page, PageUp: -page, End: all, Home: -all } : {};
  const move = [ui.list, ui.filter, document.body].includes(target) && { ArrowDown: 1, ArrowUp: -1, ...leaps }[key];
  if (move && all) {
    select(view.shown[Math.min(Math.max(view.shown.indexOf(view.selected) + move, 0), all - 1)]);
    // Browsers limit how often an address may change, so a key that is held changes it when it is let go.
    if (event.repeat) onkeyup = writeAddress;
    else writeAddress();
  } else if (key === "/" && !target.matches("input")) ui.filter.focus();
  else if (key === "Enter" && (target === ui.filter || target === ui.list)) (target === ui.list ? ui.detail : ui.list).focus();
  else if ((key === "Escape" && ui.detail.contains(target)) || (key === "Enter" && target.id === "reason")) ui.list.focus();
  else if (target.matches("input, select") || event.repeat || !pressShortcut(event)) return;
  event.preventDefault();
}

function showMarks() {
  const count = (state) => findings.reduce((sum, finding) => sum + (stateOf(finding) === state), 0);
  const total = (name) => queries.reduce((sum, query) => sum + query.tally[name], 0), decisions = allDecisions();
  const marks = decisions.filter(isMark).length;
  const compared = queries.some((query) => query.hasBaseline);
  const counts = [
    [compared ? "new" : "open", count("new")],
    compared && ["unchanged", count("unchanged")],
    (compared || count("suppressed")) && ["suppressed", count("suppressed")],
    compared && ["fixed", total("fixed")],
    total("hidden") && ["below --min-level", total("hidden")],
  ];
  ui.totals.textContent = counts.filter(Boolean).map(([name, number]) => `${numeral(number)} ${name}`).join("  ·  ");
  Object.assign(ui.save, { textContent: marks ? `Save ${counted(marks, "mark")}` : "Save marks", disabled: !decisions.length });
  ui.detail.showMark?.();
  drawList();
}

function fillControls() {
  ui.rule.append(...queries.map((query) => new Option(`${query.name} (${numeral(query.findings.length)})`, query.name)));
  ui.rule.hidden = queries.length < 2;
  ui.sort.append(...[...ORDERS.keys()].map((name) => new Option(`Sort by ${name}`, name)));
  ui.grouping.append(...[...GROUPINGS.keys()].map((name) => new Option(name)));
  ui.heat.parentNode.hidden = !GROUPINGS.size;
  ui.grouping.addEventListener("input", () => (view.through = ""));
  for (const key of CONTROLS) ui[key].addEventListener("input", refresh);
  ui.reverse.addEventListener("click", () => {
    view.reversed = !view.reversed;
    refresh();
  });
  ui.save.addEventListener("click", saveMarks);
  ui.clear.addEventListener("click", () => filterBy(""));
}

report.warnings.forEach(notify);
fillControls();
moveOlderMarks();
restoreMarks();
readAddress();
showMarks();
ui.list.addEventListener("scroll", drawList);
new ResizeObserver(drawList).observe(ui.list);
addEventListener("hashchange", readAddress);
addEventListener("keydown", onKey);
// Another tab may have marked findings. A group's marks come as many events, which are taken together.
let restoring;
addEventListener("storage", () => {
  clearTimeout(restoring);
  restoring = setTimeout(() => (restoreMarks(), showMarks()), 50);
});
