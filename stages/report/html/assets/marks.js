// The reader's marks: kept by the browser, and saved as SARIF that triage/baseline.py reads.
//
// A decision is a verdict, a reason and a time. The verdict `open` says that a mark was taken back. Of two decisions on one
// finding the later counts, whether it came from a baseline or from a page. The browser keeps each under a key of its own,
// so that tabs do not overwrite each other's, and as a whole SARIF result, so that a page which lacks the finding saves it too.

// The page of one rule lies in a folder of that name, and shares the marks of the page for all rules.
const RULE_FOLDER = new RegExp(`/${encodeURI(queries[0].name).replace(/\W/g, "\\$&")}(?=/[^/]*$)`);
const SCOPE = queries.length === 1 ? location.pathname.replace(RULE_FOLDER, "") : location.pathname;
const MARK = `dyetrace mark ${SCOPE} `, REASON = `dyetrace reason ${SCOPE} `;
const OLDER_MARKS = `dyetrace marks ${location.pathname}`; // one list, from before decisions had times

const canBeMarked = (finding) => finding.given.verdict !== "ignored";
const isSame = (a, b) => a.verdict === b.verdict && (a.verdict === "open" || a.reason === b.reason);
const decisionOf = ({ suppressions }) => {
  const { justification, properties } = suppressions.find((each) => each.kind === "external");
  return { verdict: properties?.verdict ?? "accepted", reason: justification ?? "", time: properties?.time ?? 0 };
};
let decided = new Set(); // the findings that have a decision of this browser
let elsewhere = []; // the results that this browser has for no finding of this page

// A browser may refuse to keep anything. Then the marks last as long as the page.
const unkept = new Map();

function keep(key, value) {
  try {
    if (value) localStorage.setItem(key, JSON.stringify(value));
    else localStorage.removeItem(key);
    unkept.delete(key);
  } catch {
    unkept.set(key, value);
    notify("This browser does not keep marks for this page. Save them before you leave it.");
  }
}

// The keys that start so, each without that start and with its value.
function kept(start) {
  const found = new Map();
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(start)) found.set(key, JSON.parse(localStorage.getItem(key)));
  } catch {
    // `keep` tells the reader
  }
  for (const [key, value] of unkept) if (key.startsWith(start)) found.set(key, value);
  return [...found].filter(([, value]) => value).map(([key, value]) => [key.slice(start.length), value]);
}

function show(finding, decision) {
  const suppression = decision.verdict === "open" ? null : { verdict: decision.verdict, reason: decision.reason };
  Object.assign(finding, { decision, suppression });
}

// A mark does not cover input that has come to the sink since, nor a further call on its way.
function covers({ inputs, calls }, finding) {
  const isKnown = ([kind, cap]) => Object.hasOwn(inputs, kind) && LEVELS.indexOf(inputs[kind]) <= LEVELS.indexOf(cap);
  const parts = new Set(calls?.flatMap((call) => call.split("-")));
  const isKnownCall = (call) => call.split("-").some((part) => parts.has(part));
  return Object.entries(finding.inputs).every(isKnown) && (!calls || (finding.innerCalls.length <= calls.length && finding.innerCalls.every(isKnownCall)));
}

function restoreMarks() {
  for (const finding of decided) show(finding, finding.given);
  [decided, elsewhere] = [new Set(), []];
  for (const [reference, { result, seen }] of kept(MARK).sort(([, a], [, b]) => decisionOf(a.result).time - decisionOf(b.result).time)) {
    const finding = findingAt(reference), own = decisionOf(result);
    if (!finding || !canBeMarked(finding) || !covers(result.properties.identity, finding)) {
      elsewhere.push(result);
      continue;
    }
    const { given } = finding, isOlder = own.time < given.time;
    const isConflict = !isSame(own, given) && (isOlder || (!isSame(seen, given) && (given.verdict !== "open" || given.time)));
    if (isConflict) notify(conflict(finding, own, isOlder));
    finding.storedAs = reference;
    show(finding, isOlder ? given : own);
    decided.add(finding);
  }
}

function conflict({ sink, given }, own, isOlder) {
  const told = ({ verdict, reason }) => (verdict === "open" ? "no mark" : reason ? `${verdict} (${reason})` : verdict);
  const outcome = isOlder ? "The baseline's is newer, and counts." : "This browser's counts.";
  return `${sink.where || sink.node}: this browser has ${told(own)}, and the baseline has ${told(given)}. ${outcome}`;
}

function store(finding, decision, seen = finding.given) {
  const reference = referenceTo(finding.identity);
  if (finding.storedAs && finding.storedAs !== reference) keep(MARK + finding.storedAs, null);
  keep(MARK + (finding.storedAs = reference), { result: sarifResult(finding, decision), seen });
}

// Its time is later than that of the decision which it replaces, even if another machine's clock is ahead.
function decide(finding, verdict, reason) {
  const decision = { verdict, reason, time: Math.max(Date.now(), (finding.decision ?? finding.given).time + 1) };
  store(finding, decision);
  keepReason(finding, verdict === "open" && reason);
  show(finding, decision);
  decided.add(finding);
}

// A reason is kept even before it has a verdict.
const keepReason = (finding, reason) => keep(REASON + referenceTo(finding.identity), reason);
const reasonOf = (finding) => finding.suppression?.reason ?? kept(REASON).find(([key]) => findingAt(key) === finding)?.[1] ?? "";

// One that has no finding here stays in the list, for a later page.
function moveOlderMarks() {
  const left = (kept(OLDER_MARKS).find(([rest]) => !rest)?.[1] ?? []).filter(([reference, { mark, inputs }]) => {
    const finding = findingAt(reference, "sinkIdentity");
    if (!finding || !canBeMarked(finding) || !covers({ inputs }, finding)) return true;
    if (findings.some((other) => other !== finding && other.sinkIdentity.name === finding.sinkIdentity.name)) {
      notify(`${finding.sink.where}: this sink now has a finding for each handing call. Its mark stands on the first.`);
    }
    const isDecided = kept(MARK).some(([key]) => findingAt(key) === finding);
    if (!isDecided) store(finding, { verdict: "open", reason: "", ...mark, time: 0 }, { verdict: "open" });
    return false;
  });
  if (kept(OLDER_MARKS).length && !unkept.size) keep(OLDER_MARKS, left.length && left);
}

function sarifResult({ query, level, message, sink, identity, inputs, innerCalls }, { verdict, reason, time }) {
  const physicalLocation = sink.file && !sink.file.startsWith("../") && {
    artifactLocation: { uri: sink.file.split("/").map(encodeURIComponent).join("/") },
    region: { startLine: Math.max(sink.line ?? 1, 1) },
  };
  const status = verdict === "open" ? "rejected" : "accepted";
  return {
    ruleId: query.name,
    level,
    message: { text: message.replace(/[{}]/g, "$&$&").replace(/[[\]\\]/g, "\\$&") },
    locations: physicalLocation ? [{ physicalLocation }] : [],
    properties: { identity: { group: query.group, inputs, ...identity, calls: innerCalls } },
    suppressions: [{ kind: "external", status, justification: reason, properties: { verdict, time } }],
  };
}

// Those of this page's findings, and all others of the baselines and of this browser. Each finding has its latest.
function allDecisions() {
  const isDecided = ({ decision, given }) => (decision ?? given).verdict !== "open" || decision || given.time;
  const own = findings.filter((finding) => canBeMarked(finding) && isDecided(finding));
  const replaced = new Set(own.flatMap((finding) => finding.marks));
  const others = [...report.marks.filter(([key]) => !replaced.has(key)).map(([, result]) => result), ...elsewhere];
  const latest = new Map(), keyOf = (result) => (result.properties?.identity?.calls ? referenceTo(result.properties.identity) : JSON.stringify(result));
  for (const result of own.map((finding) => sarifResult(finding, finding.decision ?? finding.given)).concat(others)) {
    const earlier = latest.get(keyOf(result));
    if (!earlier || decisionOf(result).time > decisionOf(earlier).time) latest.set(keyOf(result), result);
  }
  return [...latest.values()];
}

const isMark = (result) => decisionOf(result).verdict !== "open";

function saveMarks() {
  restoreMarks();
  const all = allDecisions(), takenBack = all.filter((result) => !isMark(result));
  const run = { tool: { driver: { name: "dyetrace", version: report.version } }, results: all.filter(isMark), properties: { takenBack } };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  const href = URL.createObjectURL(new Blob([`${JSON.stringify(log, null, 2)}\n`], { type: "application/sarif+json" }));
  tag("a", { href, download: "marks.sarif" }).click();
}
