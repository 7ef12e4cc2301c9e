// The findings, as data.py wrote them.
// A stop is what the page calls a step: a run of the path's nodes on one line, with any after it that have no location.

const LEVELS = ["error", "warning", "note"];
const report = JSON.parse(ui.data.textContent);
const queries = report.queries;
const findings = queries.flatMap(readQuery);
findings.forEach((finding, index) => (finding.number = index + 1));
const byCause = grouped(findings, (finding) => finding.cause?.id);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (key) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

function readIdentity([name, twins, code, before, after]) {
  return { name, twins, code, before, after };
}

function readPlace([node, file, line, column, text]) {
  return { node, file, line, column, text, where: file && line ? `${file}:${line}` : file || "" };
}

function readQuery(query) {
  query.lines = new Map(query.lines);
  query.scores = new Map(query.scores);
  query.steps = query.steps.map(([place, via, site, depth, proc, lastLine, edge]) =>
    Object.assign(readPlace(place), { via, site, depth, proc, lastLine, edge }));
  query.sources = query.sources.map(([name, place, kinds, input]) => Object.assign(readPlace(place), { name, input, kinds: kinds.filter(Boolean) }));
  return query.findings.map((fields) => {
    const [message, level, fullLevel, quote, paths, sources, sourceCount, inputs, assumes, cause, call, identity, innerCalls,
      sinkIdentity, inBaseline, suppressed, decidedAt, marks] = fields;
    const suppression = suppressed && { verdict: suppressed[0], reason: suppressed[1] };
    return {
      query, message, level, fullLevel, quote, paths, sources, sourceCount, inputs, assumes, innerCalls, inBaseline, suppression, marks,
      sink: query.steps[paths[0].at(-1)],
      codes: paths.length > 1 ? paths.flat() : paths[0],
      cause: cause && { id: cause[0], name: cause[1], ...readPlace(cause[2]) },
      call: call && readPlace(call),
      identity: readIdentity(identity),
      sinkIdentity: readIdentity(sinkIdentity ?? identity),
      given: { verdict: "open", reason: "", ...suppression, time: decidedAt }, // by the baselines
    };
  });
}

const spotOf = (place) => (place.where && place.line && place.column ? `${place.where}:${place.column}` : place.where);
const sinkName = (finding) => finding.quote ?? (finding.sink.text || finding.sink.node);
const sourceName = (source) => (source.input && source.where ? `${source.input} at ${source.where}` : spotOf(source) || source.name || source.text);
const sameCause = (finding) => byCause.get(finding.cause?.id) ?? [finding];
const firstSource = (finding) => finding.query.sources[finding.sources[0]];
const scoreOf = (finding, name) => finding.query.scores.get(name)?.[finding.sources[0]] ?? null;
// A finding that is in a baseline by its mark is new again once that is taken back.
const stateOf = ({ suppression, inBaseline, given }) => (suppression ? "suppressed" : inBaseline && given.verdict === "open" ? "unchanged" : "new");
const isOpen = (finding) => stateOf(finding) === "new";
// Without a baseline every finding is new, which is not worth saying.
const stateLabel = (finding) => finding.suppression?.verdict ?? (finding.query.hasBaseline ? stateOf(finding) : "");
// A static function that has a namesake is called `name@file`.
const functionOf = (step) => step.proc?.replace(/(.)@.*/s, "$1") ?? "";

function staysAt(stop, step, isLast) {
  if (step.edge || !stop?.where) return false;
  return step.where ? step.via === "flow" && step.where === stop.where : ["flow", "jump"].includes(step.via) && !isLast;
}

function stopsOf(query, path) {
  const stops = [];
  for (const [index, code] of path.entries()) {
    const step = query.steps[code], last = stops.at(-1);
    if (staysAt(last, step, index === path.length - 1)) {
      last.steps.push(step);
      continue;
    }
    // A jump to a node that has no location shows at the next stop.
    const via = step.via === "flow" && last.steps.some((each, at) => at && each.via === "jump") ? "jump" : step.via;
    stops.push({ ...step, via, steps: [step], number: stops.length + 1, role: via });
  }
  stops.at(-1).role = "sink";
  return stops;
}

// Of the first path. Sorting asks this of every finding, so no stop is made.
function stopCount(finding) {
  if (finding.stopCount) return finding.stopCount;
  const path = finding.paths[0];
  let count = 0, stop;
  for (let index = 0; index < path.length; index++) {
    const step = finding.query.steps[path[index]];
    if (!staysAt(stop, step, index === path.length - 1)) [stop, count] = [step, count + 1];
  }
  return (finding.stopCount = count);
}

// A reference names a finding in an address or a stored mark, and still does after a rescan: see triage/identity.py.
const referenceTo = ({ name, twins, before, after }) => [name.replace(":", "-"), twins, before, after].join("-");
const twinsByStem = {};

// With `sinkIdentity`, it reads a reference of a release that had one finding for each sink, and gives the first there.
function findingAt(reference, kind = "identity") {
  const [stem, ordinal, count, before, after] = reference.split("-");
  twinsByStem[kind] ??= grouped(findings, (finding) => finding[kind].name.split(":")[0]);
  const hasNumber = (it) => it.name === `${stem}:${ordinal}`, hasNeighbours = (it) => it.before === before && it.after === after;
  for (const isAlike of [
    (it) => hasNumber(it) && hasNeighbours(it),
    hasNeighbours,
    (it) => hasNumber(it) && it.twins === Number(count),
    (it) => it.twins > Number(count) && (it.before === before || it.after === after),
  ]) {
    const [found] = (twinsByStem[kind].get(stem) ?? []).filter((finding) => isAlike(finding[kind])).sort(byUrgency);
    if (found) return found;
  }
}
