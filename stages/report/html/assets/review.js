// The bar with which the open finding is marked, alone or with all of its cause.

const VERDICTS = [["accepted", "Accepted", "a"], ["false", "False", "f"]];

// The bar is changed in place, so that the focus stays where it is. `on.mark()` follows a change, and `on.next()` goes on.
function reviewBar(finding, on) {
  const button = (attributes, label, key) => tag("button", { ...attributes, "aria-keyshortcuts": key.length > 1 ? key : key.toUpperCase() },
    label, tag("kbd", { "aria-hidden": true, "data-key": key.replace("Shift+", "\u21e7") }));
  const next = button({ id: "next", onclick: on.next }, "Next open", "n");
  const bar = (...parts) => tag("div", { class: "mark", role: "group", "aria-label": "Mark this finding" }, ...parts, next);
  if (!canBeMarked(finding)) return bar(tag("b", {}, "Ignored by a comment"), tag("span", { class: "why" }, finding.suppression.reason));

  const reason = tag("input", { id: "reason", "aria-label": "Reason for the mark", placeholder: "Reason  ( r )", autocomplete: "off" });
  const group = sameCause(finding).filter(canBeMarked), verdictOf = (each) => each.suppression?.verdict;
  let together = [finding]; // those that the reason is about
  const mark = (chosen, verdict) => {
    for (const each of chosen) decide(each, verdict, reason.value.trim());
    on.mark();
  };
  // A group's button leaves alone what has another decision. A second press takes back what is like this finding's.
  const pressForGroup = (verdict) => {
    const open = group.filter((each) => !each.suppression || (each === finding && verdictOf(each) !== verdict));
    together = open.length ? open : group.filter((each) => isSame(each.suppression, finding.suppression));
    mark(together, open.length ? verdict : "open");
  };
  const press = (verdict) => mark((together = [finding]), verdictOf(finding) === verdict ? "open" : verdict);
  // What is typed after a click is a reason, and must not press the button again.
  const verdictButton = (attributes, label, key, action) => Object.assign(button({ ...attributes, onclick: () => (action(), reason.focus()) }, label, key), { action });
  const own = VERDICTS.map(([verdict, label, key]) => verdictButton({ value: verdict }, label, key, () => press(verdict)));
  const ofGroup = VERDICTS.filter(() => group.length > 1).map(([verdict, , key]) =>
    verdictButton({ name: verdict, class: "all", title: "The findings of this cause that have no mark" },
      `All ${numeral(group.length)} ${verdict}`, `Shift+${key.toUpperCase()}`, () => pressForGroup(verdict)));
  reason.addEventListener("input", () => {
    if (finding.suppression) mark(together.filter((each) => verdictOf(each) === verdictOf(finding)), verdictOf(finding));
    else keepReason(finding, reason.value);
  });
  const update = () => {
    for (const each of own) each.setAttribute("aria-pressed", verdictOf(finding) === each.value);
    for (const each of ofGroup) each.setAttribute("aria-pressed", group.every((member) => verdictOf(member) === each.name));
    if (document.activeElement !== reason) reason.value = reasonOf(finding);
  };
  return Object.assign(bar(own, reason, ofGroup), { update });
}

// Returns whether the key is one of the bar's.
function pressShortcut({ key, shiftKey }) {
  if (key === "r") document.getElementById("reason")?.focus();
  const shortcut = `${shiftKey ? "Shift+" : ""}${key.toUpperCase()}`;
  const pressed = [...ui.detail.querySelectorAll(".mark button")].find((each) => each.getAttribute("aria-keyshortcuts") === shortcut);
  if (pressed) (pressed.action ?? (() => pressed.click()))();
  return key === "r" || Boolean(pressed);
}
