// Every command with its keys. The buttons and the list of keys on the page are made from this.

const NEW_LABEL_SHARE = 0.05; // of the view

// A frame of the video, or a round time near a five-hundredth of the view.
function stepTime(steps) {
  const [from, to] = replay.timeline.range,
    frames = replay.flight.video?.time;
  play(false);
  if (!frames || Math.abs(steps) > 1) return seekInView(replay.time + steps * stepS(to - from));
  const next = frames[indexAt(frames, replay.time) + steps];
  return seekInView(Math.abs(next - replay.time) < 1 ? next : replay.time + steps * stepS(to - from));
}

function stepS(viewS) {
  return 10 ** Math.max(Math.round(Math.log10(viewS / 500)), -2);
}

function selectNext(step) {
  const segments = inLane(),
    place = segments.indexOf(selection.segment);
  const ahead = (one) => (step > 0 ? one.end > replay.time : one.start <= replay.time);
  const segment = place >= 0 ? segments[place + step] : step > 0 ? segments.find(ahead) : segments.findLast(ahead);
  if (!segment) return;
  select({ segment });
  return seekInView(segment.start);
}

function selectLane(step) {
  const lanes = replay.flight.tiers.flatMap((tier) => sources().map((source) => ({ source, tier }))),
    place = lanes.findIndex(({ source, tier }) => source === selection.source && tier === selection.tier);
  const lane = lanes[clamp(place + step, 0, lanes.length - 1)];
  select({ ...lane, segment: inLane(lane).find((one) => one.start <= replay.time && replay.time < one.end) ?? null });
}

function nudge(steps) {
  const [from, to] = replay.timeline.range;
  return selection.segment && editSelected("move", shifted(selection.segment, steps * stepS(to - from)));
}

function addAtCursor() {
  const [from, to] = replay.timeline.range,
    { tier } = selection,
    start = replay.time;
  const next = inLane({ source: "truth", tier }).find((one) => one.start > start)?.start ?? replay.flight.end;
  return addLabel({ tier, start, end: Math.min(start + NEW_LABEL_SHARE * (to - from), next) });
}

function showSelected() {
  const { start, end } = selection.segment;
  return focusOn(around(selection.segment, Math.max((end - start) / 4, NARROWEST_VIEW_S / 2)));
}

const hasSelection = () => Boolean(selection.segment);
const canAccept = () =>
  hasSelection() &&
  !isBlank(selection.segment) &&
  (selection.source === "found" ? !isAccepted(selection.segment) : selection.segment.origin !== "person");
const canDelete = () => hasSelection() && (selection.source === "truth" || openProposals().includes(selection.segment));
const canAcceptAll = () =>
  openProposals().length > 0 || work.state.labels.some((one) => one.origin === "recognizer" && !isBlank(one));
const acceptAll = () => save({ action: "accept_all", proposals: openProposals().map(spanOf) });

// By where they stand on the page: [name, keys, what it does, whether it can be done now].
const BUTTONS = {
  "label-commands": [
    ["Accept", ["Enter"], () => editSelected("accept"), canAccept],
    ["Accept all", ["A"], acceptAll, canAcceptAll],
    ["Rename", ["R"], renameSelected, hasSelection],
    ["Split", ["S"], () => editSelected("split", { at: replay.time }), hasSelection],
    ["Start here", ["I"], () => editSelected("move", { start: replay.time }), hasSelection],
    ["End here", ["O"], () => editSelected("move", { end: replay.time }), hasSelection],
    ["Add", ["N"], addAtCursor],
    ["Delete", ["Del", "Backspace"], () => editSelected("delete"), canDelete],
  ],
  "history-commands": [
    ["Undo", ["Ctrl+Z"], () => save({ action: "undo" }), () => work.state.canUndo],
    ["Redo", ["Ctrl+Y", "Ctrl+Shift+Z"], () => save({ action: "redo" }), () => work.state.canRedo],
    [
      "Restore original",
      ["Shift+R"],
      () => save({ action: "restore" }),
      () => !work.state.asRecorded || work.state.rejected.length > 0,
    ],
  ],
  "zoom-commands": [
    ["Zoom in", ["+", "="], () => zoomBy(2)],
    ["Out", ["-"], () => zoomBy(0.5)],
    ["Fit", ["F"], showSelected, hasSelection],
  ],
};

const inPairs = (name, keys, run) => [name, { [keys[0]]: () => run(-1), [keys[1]]: () => run(1) }];
// [name, what each key does].
const KEYS = [
  ["play", { Space: () => play(!replay.playing) }],
  inPairs("label", ["←", "→"], selectNext),
  inPairs("lane", ["↑", "↓"], selectLane),
  inPairs("step the cursor", [",", "."], stepTime),
  inPairs("ten steps", ["J", "L"], (step) => stepTime(10 * step)),
  inPairs("move the label", ["Shift+←", "Shift+→"], nudge),
  inPairs("pan", ["Shift+J", "Shift+L"], (step) => panBy(step / 2)),
  ["whole flight", { 0: () => zoomBy(1e-9) }],
];
const FLIGHT_KEYS = [inPairs("flight", ["PgUp", "PgDn"], (step) => openNeighbour(step))];
const NAMING_KEYS = ["R", "N"];
const MOUSE_HELP =
  "Drag a label or its edge. Drag in an empty lane, or with Shift, to add one. Double-click to rename. " +
  "Drag across a chart or Ctrl+scroll to zoom, and Shift+scroll to pan.";

const KEY_NAMES = {
  " ": "Space",
  Delete: "Del",
  PageUp: "PgUp",
  PageDown: "PgDn",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
};

// Shift is not named with a sign or a digit, since keyboards differ in which of them need it.
function keyOf({ key, ctrlKey, metaKey, shiftKey }) {
  const isSign = /^[^a-z]$/i.test(key),
    name = KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${name}`;
}

const isReady = () => work.name !== null && Boolean(replay.timeline);
const buttons = [];

function enableCommands() {
  for (const [button, can] of buttons) button.disabled = !can();
}

function connectCommands() {
  const byKey = new Map(FLIGHT_KEYS.flatMap(([, keys]) => Object.entries(keys)));
  for (const [, keys] of KEYS) for (const [key, run] of Object.entries(keys)) byKey.set(key, () => isReady() && run());
  for (const [id, commands] of Object.entries(BUTTONS)) {
    for (const [name, keys, run, when = () => true] of commands) {
      const can = () => isReady() && when(),
        command = () => can() && run();
      const button = element("button", { name, onclick: () => inTurn(command) }, name, element("kbd", {}, keys[0]));
      byId(id).append(button);
      buttons.push([button, can]);
      for (const key of keys) byKey.set(key, command);
    }
  }
  const help = [...KEYS, ...FLIGHT_KEYS].map(([name, keys]) =>
    element("span", {}, ...Object.keys(keys).map((key) => element("kbd", {}, key)), name),
  );
  byId("keys").append(...help, element("span", {}, MOUSE_HELP));
  addEventListener("keydown", (event) => onKey(event, byKey));
  // A control that the mouse used would keep the keys for itself.
  const release = ({ target }) => target.closest("button, tr, select, [type=range], [type=checkbox]")?.blur();
  addEventListener("click", (event) => event.detail && !event.target.closest("select") && release(event));
  addEventListener("pointerdown", ({ target }) =>
    target.closest("select")?.addEventListener("change", release, { once: true }),
  );
  for (const edge of ["start", "end"]) byId(edge).onchange = (event) => setEdge(edge, event.target);
}

function setEdge(edge, input) {
  const { segment, source } = selection,
    time = input.valueAsNumber + replay.flight.zero;
  input.blur();
  if (!segment || Number.isNaN(time)) return showSelection();
  inTurn(() => save({ action: "move", target: spanOf(segment), proposed: source === "found", [edge]: time }));
}

function onKey(event, byKey) {
  const key = keyOf(event),
    { target } = event;
  if (target.closest("dialog") || event.altKey) return;
  if (event.key === "Escape") return drag ? cancelDrag() : target.blur();
  if (typedAhead && !event.ctrlKey && !event.metaKey) {
    if (event.key.length === 1) typedAhead.push(event.key);
    return event.preventDefault();
  }
  const isNative =
    target.matches("[type=search], [type=number]") ||
    (target.matches("button, tr, select, [type=checkbox]") && ["Enter", "Space"].includes(key)) ||
    (target.matches("select") && "↑↓".includes(key)) ||
    (target.matches("[type=range]") && "←→".includes(key));
  if (isNative || drag || (key !== "/" && !byKey.has(key))) return;
  event.preventDefault();
  if (key === "/") byId("search").focus();
  else if (!event.repeat || !turns.waiting) inTurn(byKey.get(key));
  if (NAMING_KEYS.includes(key)) expectName();
}
