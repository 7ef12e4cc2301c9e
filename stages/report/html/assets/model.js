// The findings, as data.py wrote them.
// A stop is what the page calls a step: a run of the path's nodes on one line, with any after it that have no location.

const LEVELS = ["error", "warning", "note"];
const report = JSON.parse(ui.data.textContent);
const queries = report.queries;
const findings = queries.flatMap(readQuery);
findings.forEach((finding, index) => (finding.number = index + 1));

function readPlace([node, file, line, column, text]) {
  return { node, file, line, column, text, where: file && line ? `${file}:${line}` : file || "" };
}

function readQuery(query) {
  query.lines = new Map(query.lines);
  query.scores = new Map(query.scores);
  query.steps = query.steps.map(([place, via, site, depth, proc, edge]) => Object.assign(readPlace(place), { via, site, depth, proc, edge }));
  query.sources = query.sources.map(([name, place, kinds]) => Object.assign(readPlace(place), { name, kinds: kinds.filter(Boolean) }));
  return query.findings.map(([message, level, quote, paths, sources, sourceCount, inputs, identity, inBaseline, suppression]) => {
    const sink = query.steps[paths[0].at(-1)], [name, twins, code, before, after] = identity;
    return {
      query, message, level, quote, paths, sources, sourceCount, inputs, inBaseline, sink,
      codes: paths.length > 1 ? paths.flat() : paths[0],
      identity: { name, twins, code, before, after },
      suppression: suppression && { verdict: suppression[0], reason: suppression[1] },
    };
  });
}

const spotOf = (place) => (place.where && place.line && place.column ? `${place.where}:${place.column}` : place.where);
const sinkName = (finding) => finding.quote ?? (finding.sink.text || finding.sink.node);
const sourceName = (source) => spotOf(source) || source.name;
const firstSource = (finding) => finding.query.sources[finding.sources[0]];
const scoreOf = (finding, name) => finding.query.scores.get(name)?.[finding.sources[0]] ?? null;
const stateOf = (finding) => (finding.suppression ? "suppressed" : finding.inBaseline ? "unchanged" : "new");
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
const referenceTo = ({ identity: { name, twins, before, after } }) => [name.replace(":", "-"), twins, before, after].join("-");
let twinsByStem;

function findingAt(reference) {
  const [stem, ordinal, count, before, after] = reference.split("-");
  if (!twinsByStem) {
    twinsByStem = new Map();
    for (const finding of findings) {
      const key = finding.identity.name.split(":")[0];
      (twinsByStem.get(key) ?? twinsByStem.set(key, []).get(key)).push(finding);
    }
  }
  const hasNumber = (it) => it.name === `${stem}:${ordinal}`, hasNeighbours = (it) => it.before === before && it.after === after;
  for (const isAlike of [
    (it) => hasNumber(it) && hasNeighbours(it),
    hasNeighbours,
    (it) => hasNumber(it) && it.twins === Number(count),
    (it) => it.twins > Number(count) && (it.before === before || it.after === after),
  ]) {
    const found = twinsByStem.get(stem)?.find((finding) => isAlike(finding.identity));
    if (found) return found;
  }
}
