// The reader's marks. The browser keeps them for this file, and they are saved as SARIF that triage/baseline.py reads.

const MARKS_KEY = `dyetrace marks ${location.pathname}`;
const canBeMarked = (finding) => finding.suppression?.verdict !== "ignored";
const markedFindings = () => findings.filter((finding) => finding.suppression && canBeMarked(finding));

// `change` gets the stored marks, by reference, and says whether to write them back.
function withStoredMarks(change) {
  try {
    const stored = new Map(JSON.parse(localStorage.getItem(MARKS_KEY)));
    if (change(stored)) localStorage.setItem(MARKS_KEY, JSON.stringify([...stored]));
    return true;
  } catch {
    return false;
  }
}

function restoreMarks() {
  withStoredMarks((stored) => {
    for (const [reference, { mark, inputs }] of stored) {
      const finding = findingAt(reference);
      // A mark does not cover input that has come to the sink since.
      const covers = ([kind, cap]) => Object.hasOwn(inputs, kind) && LEVELS.indexOf(inputs[kind]) <= LEVELS.indexOf(cap);
      if (finding && canBeMarked(finding) && Object.entries(finding.inputs).every(covers)) {
        Object.assign(finding, { suppression: mark, storedAs: reference });
      }
    }
  });
}

// No mark is stored too, as it takes back one that came from a baseline.
function setMark(finding, mark) {
  finding.suppression = mark;
  const kept = withStoredMarks((stored) => {
    stored.delete(finding.storedAs);
    return stored.set((finding.storedAs = referenceTo(finding)), { mark, inputs: finding.inputs });
  });
  if (!kept) notify("This browser does not keep marks for this page. Save them before you leave it.");
}

function sarifResult({ query, level, message, sink, identity, inputs, suppression }) {
  const physicalLocation = sink.file && !sink.file.startsWith("../") && {
    artifactLocation: { uri: sink.file.split("/").map(encodeURIComponent).join("/") },
    region: { startLine: Math.max(sink.line ?? 1, 1) },
  };
  return {
    ruleId: query.name,
    level,
    message: { text: message.replace(/[{}]/g, "$&$&").replace(/[[\]\\]/g, "\\$&") },
    locations: physicalLocation ? [{ physicalLocation }] : [],
    partialFingerprints: { primaryLocationLineHash: identity.name },
    properties: { identity: { group: query.group, inputs, ...identity } },
    suppressions: [{ kind: "external", status: "accepted", justification: suppression.reason, properties: { verdict: suppression.verdict } }],
  };
}

function saveMarks() {
  const run = { tool: { driver: { name: "dyetrace", version: report.version } }, results: markedFindings().map(sarifResult) };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  const href = URL.createObjectURL(new Blob([`${JSON.stringify(log, null, 2)}\n`], { type: "application/sarif+json" }));
  tag("a", { href, download: "marks.sarif" }).click();
}

// The form is changed in place, so that the focus stays where it is.
function markForm(finding, changed) {
  if (!canBeMarked(finding)) {
    return tag("p", { class: "mark" }, tag("b", {}, "Ignored by a comment"), tag("span", {}, finding.suppression.reason));
  }
  const reason = tag("input", { id: "reason", "aria-label": "Reason for the mark", placeholder: "Reason", autocomplete: "off" });
  reason.value = finding.suppression?.reason ?? "";
  const show = () => buttons.forEach((button) => button.setAttribute("aria-pressed", finding.suppression?.verdict === button.value));
  const mark = (verdict) => {
    setMark(finding, verdict ? { verdict, reason: reason.value.trim() } : null);
    show();
    changed();
  };
  const buttons = [["accepted", "Accepted"], ["false", "False"]].map(([verdict, label]) =>
    tag("button", { value: verdict, onclick: () => mark(finding.suppression?.verdict !== verdict && verdict) }, label));
  reason.addEventListener("input", () => finding.suppression && mark(finding.suppression.verdict));
  show();
  return tag("div", { class: "mark", role: "group", "aria-label": "Mark this finding" }, tag("span", {}, "Mark as"), buttons, reason);
}
