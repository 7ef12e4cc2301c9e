// Says why a filter lets nothing through.

const known = (values) => [...new Set(values)].filter(Boolean).sort(byText).join(", ");
const VALUES = new Map(Object.entries({
  is: () => "open, new, unchanged, suppressed, ignored, accepted, false",
  level: () => LEVELS.join(", "),
  assumes: () => "nothing, unordered, merged-memory, unmodelled",
  rule: () => known(queries.map((query) => query.name)),
  cwe: () => known(queries.map((query) => query.cwe && `${query.cwe}`)),
  input: () => known(findings.flatMap((finding) => Object.keys(finding.inputs))),
}));

function hintFor(terms) {
  const term = terms.find(({ test }) => !findings.some(test));
  if (!term) return "Each term matches some finding, but none matches all of them and the menus.";
  const { text, key, value } = term, place = /^(?:(?:file|sink):)?"?(.+?):(\d+)(?::\d+)?"?$/.exec(text);
  const start = `Nothing matches ${text}.`, lines = place ? linesIn(place[1], Number(place[2])) : [];
  if (lines.length) return `${start} Lines may have moved: the nearest on a path is ${place[1]}:${lines[0]}.`;
  if (VALUES.has(key)) return `${start} The values of ${key}: are ${VALUES.get(key)()}.`;
  return key && value && !TERMS.has(key) && !place ? `${start} The terms are ${[...TERMS.keys()].join(":, ")}:.` : start;
}

// Those of a file that paths pass, the nearest to this one first.
function linesIn(file, line) {
  const steps = queries.flatMap((query) => query.steps).filter((step) => step.line && isInFile(step, file));
  return steps.map((step) => step.line).sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
}
