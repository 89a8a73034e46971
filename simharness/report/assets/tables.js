// The tables of steps, events, findings and maneuvers. A row takes the replay to its start.

// `columns` are [heading, cell of an item, class].
function fillTable(table, columns, items, onPick) {
  const head = element(
    "tr",
    {},
    ...columns.map(([heading, , className = ""]) => element("th", { className }, heading)),
  );
  const rows = items.map((item, index) => {
    const events = { onclick: () => onPick(item), onkeydown: (event) => event.key === "Enter" && onPick(item) };
    return element(
      "tr",
      { tabIndex: 0, ...events },
      ...columns.map(([, cell, className = ""]) => element("td", { className }, cell(item, index))),
    );
  });
  if (!rows.length)
    rows.push(element("tr", {}, element("td", { colSpan: columns.length, className: "note" }, "None.")));
  table.replaceChildren(element("thead", {}, head), fill(element("tbody"), rows));
}

const flagged = (text, bad) => element("span", { className: bad ? "bad" : "" }, text);
const timeColumns = (flight) => [
  ["Start", (span) => flight.clock(span.start)],
  ["Duration", ({ start, end }) => (flight.room ? `${(end - start).toFixed(1)} s` : clock(end - start))],
];

function drawSteps(flight, onPick) {
  byId("steps-section").hidden = !flight.steps.length;
  const outcome = (step) =>
    flagged(
      [OUTCOMES.get(step.outcome), step.reason].filter(Boolean).join(": "),
      ["failed", "timed_out"].includes(step.outcome),
    );
  const columns = [
    ["Step", (_, index) => index + 1],
    ["Plan", planned, "text"],
    ...timeColumns(flight),
    ["Outcome", outcome, "text"],
  ];
  fillTable(byId("steps"), columns, flight.steps, onPick);
}

// A poor link gives hundreds of events, so a kind with more than this many gets one row.
const MOST_ROWS_PER_KIND = 8;

function drawEvents(flight, onPick) {
  byId("events-section").hidden = !flight.events.length;
  const rows = [...new Set(flight.events.map((event) => event.kind))].flatMap((kind) => {
    const events = flight.events.filter((event) => event.kind === kind),
      total = (name) => events.reduce((sum, event) => sum + event[name], 0);
    if (events.length <= MOST_ROWS_PER_KIND || EVENT_STYLES.has(kind)) return events;
    const detail = `on ${events.length} occasions, until ${flight.clock(events.at(-1).end)}`;
    return { ...events[0], count: total("count"), wall: total("wall"), detail };
  });
  const columns = [
    ["Event", (event) => flagged(spoken(event.kind), ["crash", "alert"].includes(event.kind))],
    ["Start", (event) => flight.clock(event.start)],
    ["By the wall clock", (event) => amount(event.wall || null, " s")],
    ["Count", (event) => event.count],
    ["Detail", (event) => event.detail, "text"],
  ];
  rows.sort((one, other) => one.start - other.start);
  fillTable(byId("events"), columns, rows, onPick);
}

function drawFindings(flight, onPick) {
  byId("findings-section").hidden = !flight.findings.length;
  const cards = flight.findings.map(({ name, about, spans_s, figures, picture, caption }) => {
    const spans = spans_s.map(([start, end]) => ({ start, end })),
      seconds = spans.reduce((sum, { start, end }) => sum + end - start, 0),
      link = (span) => element("button", { onclick: () => onPick(span) }, flight.clock(span.start));
    const rows = [
      ["stretches", spans.length],
      ["time", clock(seconds)],
      ...Object.entries(figures).map(([key, value]) => [spoken(key), value === null ? "–" : +value.toFixed(2)]),
    ].map(([key, value]) => element("div", {}, element("dt", {}, key), element("dd", {}, value)));
    const where = spans.length ? ` at ${flight.clock(spans[0].start)}` : "";
    return element(
      "figure",
      {},
      element("h3", {}, name, element("small", {}, about.replaceAll("_", " "))),
      ...(picture ? [element("img", { src: picture, alt: caption })] : []),
      element("dl", {}, ...rows),
      element("figcaption", { className: "note" }, picture ? caption + where : ""),
      fill(element("nav"), spans.sort((one, other) => one.start - other.start).map(link)),
    );
  });
  fill(byId("findings"), cards);
}

// What the other side (truth for a detection, detections for truth) says for most of a segment's time.
function counterpart(segment, others) {
  const seconds = new Map([[null, segment.end - segment.start]]);
  for (
    let index = Math.max(
      indexAt(others, segment.start, (one) => one.start),
      0,
    );
    others[index]?.start < segment.end;
    index++
  ) {
    const { label, start, end } = others[index],
      shared = Math.max(Math.min(end, segment.end) - Math.max(start, segment.start), 0);
    seconds.set(label, (seconds.get(label) ?? 0) + shared).set(null, seconds.get(null) - shared);
  }
  const [label, longest] = [...seconds].sort((one, other) => other[1] - one[1])[0];
  const share = Math.round((100 * longest) / (segment.end - segment.start || 1));
  return flagged(
    `${spoken(label ?? "nothing")}, ${share}% of it`,
    label !== page.unscored && !matches(label, segment.label),
  );
}

// A quadrotor's maneuvers end where they began, so their size says more than their net change.
function roomColumns(flight) {
  const size = (axis) => (span) =>
    amount(breadth([flight.stateAt(span.start)[axis], ...flight.during(axis, span)]), " m");
  const peak = (span) => amount(extent(flight.during("speed", span))[1], " m/s");
  return [
    ["East to west", size("east")],
    ["North to south", size("north")],
    ["Top to bottom", size("altitude")],
    [flight.estimated.includes("speed") ? "Peak speed (estimated)" : "Peak speed", peak],
  ];
}

function flownColumns(flight, segments) {
  const cell = (name, text) => (span) => (Number.isFinite(span.measures?.[name]) ? text(span.measures[name]) : "–");
  const height = (metres) => (flight.room ? amount(metres, " m", true) : amount(Math.round(metres / 0.3048), " ft", true));
  const bank = (span) => (span.measures?.bank_estimated ? "~" : "") + cell("peak_bank_deg", bankText)(span);
  const estimated = segments.some((span) => span.measures?.bank_estimated);
  return [
    ["Turned", cell("turned_deg", (degrees) => bankText(5 * Math.round(degrees / 5)))],
    ["Height change", cell("height_change_m", height)],
    [estimated ? "Peak bank (~ estimated)" : "Peak bank", bank],
  ];
}

const utcText = (flight, time) => new Date(1000 * Math.round(flight.startUtc + time)).toISOString();

function drawSegments(flight, source, onPick) {
  const listed = byId("listed").value,
    detected = source === "found";
  const keep = { all: () => true, active: (one) => !isQuiet(one.label), pattern: (one) => one.tier === "pattern" }[
    listed
  ];
  const segments = flight[source].filter((segment) => segment.label !== page.unscored && keep(segment));
  const others = flight.byTier[detected ? "truth" : "found"];
  const columns = [
    [detected ? flight.foundName : flight.truthName, (segment) => chip(segment.label)],
    ...(flight.startUtc === null ? [] : [["UTC", (segment) => utcText(flight, segment.start).slice(11, 19)]]),
    ...timeColumns(flight),
    ...(flight.samples && flight.room ? roomColumns(flight) : []),
    ...(flight.samples ? flownColumns(flight, segments) : []),
  ];
  if (segments.some((segment) => segment.announced !== null)) {
    columns.push([
      "Announced after",
      ({ announced, start }) => amount(announced === null ? null : announced - start, " s"),
    ]);
  }
  if (detected) columns.push(["Confidence", (segment) => segment.confidence?.toFixed(2) ?? "–"]);
  if (segments.some((segment) => segment.origin)) columns.push(["Origin", (segment) => ORIGINS.get(segment.origin)]);
  if (flight.truth) {
    const heading = detected ? flight.truthName : flight.foundName;
    columns.push([heading, (segment) => counterpart(segment, others.get(segment.tier))]);
  }
  byId("segments-section").hidden = !flight.found.length && !flight.truth?.length;
  fillTable(byId("segments"), columns, segments, onPick);
}
