// Narrows and orders the findings: the filter's terms, the heat map's groups, and the sorts.

// Each of these takes a term's value, in lower case, and gives a test of a finding.
const TERMS = new Map(Object.entries({
  function: (name) => atSomePlace((place) => isInFunction(place, name)),
  file: (name) => atSomePlace((place) => isInFile(place, name)),
  sink: (name) => ({ sink }) => isInFunction(sink, name) || isInFile(sink, name),
  rule: (name) => ({ query }) => `-${query.name.toLowerCase()}-`.includes(`-${name}-`),
  cwe: (number) => ({ query }) => query.cwe === Number(number),
  cause: (name) => ({ cause }) => cause?.id === name || cause?.name.toLowerCase() === name,
  assumes: (what) => ({ assumes }) => (what === "nothing" ? !assumes.length : assumes.includes(what)),
  level: (level) => (finding) => finding.level === level,
  input: (kind) => ({ inputs }) => Object.keys(inputs).some((each) => each.toLowerCase() === kind),
  is: (state) => (finding) => stateOf(finding) === state || finding.suppression?.verdict === state || (state === "open" && isOpen(finding)),
}));

const isInFunction = (place, name) => [place.proc, functionOf(place)].some((each) => each?.toLowerCase() === name.replace(/\(\)$/, ""));
const isInFile = (place, name) => [place.file, place.where, spotOf(place)].some((each) => each && `/${each}`.toLowerCase().endsWith(`/${name}`));

// A place is tested once, however many paths come to it.
function atSomePlace(test) {
  const tested = (places, query) => places.map((place) => test(place, query));
  const hits = new Map(queries.map((query) => [query, [tested(query.steps, query), tested(query.sources, query)]]));
  return ({ query, codes, sources }) => {
    const [atStep, atSource] = hits.get(query);
    return codes.some((code) => atStep[code]) || sources.some((index) => atSource[index]);
  };
}

function hasText(word) {
  if (/^cwe-\d+$/.test(word)) return TERMS.get("cwe")(word.slice("cwe-".length));
  // `a.c:4` is neither `a.c:47` nor `data.c:4`.
  const whole = /.:\d+$/.test(word) && new RegExp(`(?<![\\w.-])${word.replace(/[^\w]/g, "\\$&")}(?!\\d)`);
  const isIn = (text) => (whole ? whole.test(text) : text.includes(word));
  const lowered = (...texts) => texts.filter(Boolean).join("\n").toLowerCase();
  const onPath = atSomePlace((place, { lines }) =>
    isIn((place.words ??= lowered(place.name, place.node, spotOf(place), place.text, place.edge, lines.get(place.file)?.[place.line]))));
  return (finding) => {
    const { query, level, message, quote, inputs, suppression } = finding;
    finding.words ??= lowered(query.name, query.cwe && `cwe-${query.cwe}`, level, message, quote, finding.cause?.name, ...finding.assumes, ...Object.keys(inputs));
    return isIn(finding.words) || onPath(finding) || isIn(lowered(suppression?.reason));
  };
}

// Terms are split by spaces outside quotes, and all must hold. One with a minus in front must not.
function termsOf(filter) {
  return [...filter.toLowerCase().matchAll(/(-(?=\S))?(?:(\w+):)?(?:"([^"]*)"?|(\S+))/g)].map(([text, minus, key, quoted, bare]) => {
    const value = quoted ?? bare;
    const test = TERMS.has(key) ? TERMS.get(key)(value) : hasText(key ? `${key}:${value}` : value);
    return { text, key, value, test: minus ? (finding) => !test(finding) : test };
  });
}

// The first of a finding's paths for which the most terms hold.
function pathFor(finding, terms) {
  const held = finding.paths.map((codes, index) => {
    const alone = { ...finding, codes, sources: [finding.sources[index]], inputs: inputsOf(finding, index), words: null };
    return terms.filter(({ test }) => test(index ? { ...alone, message: "" } : alone)).length;
  });
  return held.indexOf(Math.max(...held));
}

const inputsOf = ({ query, sources }, index) => Object.fromEntries(query.sources[sources[index]].kinds.map((kind) => [kind]));

// The ways to group steps that this report has names for. Groups are numbered, to count a million steps at a keystroke.
const GROUPINGS = new Map(
  [["procedure", "proc"], ["file", "file"], ["node", "node"]]
    .map(([name, key]) => [name, groupingBy(key)])
    .filter(([, grouping]) => grouping.names.some(Boolean)));

function groupingBy(key) {
  const numbers = new Map();
  const numbered = (step) => numbers.get(step[key]) ?? numbers.set(step[key], numbers.size).size - 1;
  const ofStep = new Map(queries.map((query) => [query, Int32Array.from(query.steps, numbered)]));
  return { ofStep, names: [...numbers.keys()] };
}

// How many of the findings pass through each group, hottest first.
function heatOf(chosen, { ofStep, names }) {
  const counts = new Int32Array(names.length), lastFinding = new Int32Array(names.length);
  for (const { query, codes, number } of chosen) {
    const groups = ofStep.get(query);
    for (let step = 0; step < codes.length; step++) {
      const group = groups[codes[step]];
      if (lastFinding[group] !== number) counts[group]++;
      lastFinding[group] = number;
    }
  }
  return names.map((name, group) => [name, counts[group]]).filter(([name, count]) => name && count).sort((a, b) => b[1] - a[1]);
}

function passingThrough(chosen, { ofStep, names }, name) {
  const group = names.indexOf(name);
  return chosen.filter(({ query, codes }) => {
    const groups = ofStep.get(query);
    return codes.some((code) => groups[code] === group);
  });
}

// Each sort goes by something that the rows show.
const byText = new Intl.Collator("en", { numeric: true }).compare;
const byName = (name) => (a, b) => byText(name(a), name(b));
// Marks play no part, so that an address gives the same order in any browser.
const isKnown = (finding) => finding.inBaseline || finding.given.verdict === "ignored";
// As Finding.urgency: sure errors and warnings, then the other ones, then notes.
const urgency = ({ level, assumes }) => 6 * (level === "note") + 3 * (assumes.length > 0) + LEVELS.indexOf(level);
const byUrgency = (a, b) => urgency(a) - urgency(b) || isKnown(a) - isKnown(b);
const ORDERS = new Map([
  ...(byCause.size ? [["cause", byUrgency]] : []), // and then `together`
  ["level", byUrgency],
  ["sink", byName(sinkName)],
  ["location", byName((finding) => spotOf(finding.sink))],
  ["source", byName((finding) => sourceName(firstSource(finding)))],
  ["steps", (a, b) => stopCount(a) - stopCount(b)],
]);
// Each finding moves up to the first of its cause.
const together = (sorted) => [...grouped(sorted, (finding) => finding.cause?.id ?? finding).values()].flat();
const SCORES = new Map(queries.flatMap((query) => [...query.scores.keys()].map((name) => [`most ${name}`, name])));
for (const [order, name] of SCORES) {
  const score = (finding) => scoreOf(finding, name) ?? -Number.MAX_VALUE;
  ORDERS.set(order, (a, b) => score(b) - score(a));
}
