// Ties the views to one flight and one clock.

const REPLAY_LENGTH_S = 45; // the first speed is the one that plays the flight in nearest to this
const MOST_SPAN_BUTTONS = 5;
const USUAL_VIEW = HAS_WEBGL ? "3d" : "top";

const choices = { view: USUAL_VIEW, source: "found", tier: "", observed: false };
const replay = { flight: null, path: null, timeline: null, video: null, time: 0, playing: false, lastFrameMs: 0 };

// Gives whether the flight is still the one on show once it is drawn.
async function showFlight(flight, TimelineKind = Timeline) {
  if (flight.samples && flight.room) choices.view = viewOfActions(flight) ?? USUAL_VIEW;
  else if (replay.flight?.room) choices.view = USUAL_VIEW;
  if (flight.room || replay.flight?.room) {
    const hasPatterns = [...flight.found, ...(flight.truth ?? [])].some((segment) => segment.tier === "pattern");
    byId("listed").value = flight.room && hasPatterns ? "pattern" : "active";
    choices.tier = byId("tier").value = flight.tiers.length < 2 ? flight.tiers[0] : "";
  }
  Object.assign(replay, { flight, path: null, timeline: null, video: new VideoView(flight.video) });
  play(false);
  byId("source").hidden = !flight.truth;
  byId("source").firstElementChild.textContent = flight.foundName;
  byId("source").lastElementChild.textContent = flight.truthName;
  choices.source = flight.truth && !flight.found.length ? "truth" : flight.truth ? choices.source : "found";
  byId("observed-choice").hidden = !flight.observed;
  byId("tier").hidden = byId("listed").hidden = flight.tiers.length < 2;
  byId("no-track").hidden = flight.timed;
  byId("drawn").hidden = !flight.timed;
  byId("drawn").classList.toggle("room", flight.room);
  byId("drawn").classList.toggle("trackless", !flight.samples);
  drawSteps(flight, goTo);
  drawEvents(flight, goTo);
  drawFindings(flight, goTo);
  drawSegments(flight, choices.source, goTo);
  if (flight.timed) {
    setUpTransport(flight);
    replay.path = flight.samples && new PathView(flight, seek);
    replay.timeline = new TimelineKind(flight, seek, focusOn);
    drawSpanButtons(flight);
    await replay.timeline.draw();
    if (replay.flight !== flight) return false;
  }
  await redraw();
  return replay.flight === flight;
}

function setUpTransport(flight) {
  Object.assign(byId("scrub"), { min: flight.start, max: flight.end });
  fitSpeed([flight.start, flight.end]);
  const notes = [...flight.notes];
  if (flight.startUtc !== null)
    notes.push(`It begins on ${utcText(flight, flight.start).slice(0, 19).replace("T", " at ")} UTC.`);
  if (flight.zero) notes.push(`Times are from the first sample, at time_s ${flight.zero}.`);
  if (flight.truthName === "Proposed") notes.push("The labels were proposed by a recognizer, and are not truth.");
  if (!HAS_WEBGL && flight.samples) notes.push("This browser has no WebGL, so the path is not shown in 3D.");
  byId("notes").textContent = notes.join(" ");
  seek(flight.start);
}

async function redraw() {
  for (const name of ["view", "source"]) {
    for (const button of byId(name).children) button.setAttribute("aria-pressed", button.value === choices[name]);
  }
  if (!replay.timeline) return;
  const { range } = replay.timeline;
  for (const button of byId("spans").children) button.setAttribute("aria-pressed", button.value === String(range));
  seek(clamp(replay.time, ...range));
  await replay.path?.draw(choices, range);
}

// The path, the timeline and the replay all narrow to this part of the flight.
function focusOn(range) {
  replay.timeline.zoom(range);
  fitSpeed(replay.timeline.range);
  return redraw();
}

function around({ start, end }, marginS) {
  return [Math.max(start - marginS, replay.flight.start), Math.min(end + marginS, replay.flight.end)];
}

// A button for each run of like patterns, which on a cross-country flight are otherwise too small to see.
function drawSpanButtons(flight) {
  const runs = [];
  for (const { label, start, end } of flight.byTier[flight.truth ? "truth" : "found"].get("pattern")) {
    const run = runs.at(-1);
    if (run?.label === label && start - run.end < end - start) Object.assign(run, { end, count: run.count + 1 });
    else if (label !== page.unscored && label !== "hover") runs.push({ label, start, end, count: 1 });
  }
  const button = (range, ...content) =>
    element("button", { value: String(range), onclick: () => focusOn(range) }, ...content);
  const buttons = runs.slice(0, MOST_SPAN_BUTTONS).map((run) => {
    return button(around(run, 0.05 * (run.end - run.start)), chip(run.label), run.count > 1 ? ` ×${run.count}` : "");
  });
  byId("spans").replaceChildren(button([flight.start, flight.end], "Whole flight"), ...buttons);
}

function fitSpeed([from, to]) {
  const misfit = (option) => Math.abs(Math.log((to - from) / option.value / REPLAY_LENGTH_S));
  const options = [...byId("speed").options].filter((option) => option.value >= 1);
  byId("speed").value = options.sort((one, other) => misfit(one) - misfit(other))[0].value;
}

function seek(time) {
  const { flight } = replay;
  replay.time = clamp(time, flight.start, flight.end);
  byId("scrub").value = replay.time;
  byId("clock").value = `${flight.clock(replay.time)} / ${flight.clock(flight.end)}`;
  const labels = page.tiers.map((tier) => flight.labelAt(choices.source, tier, replay.time)).filter(Boolean);
  byId("now").replaceChildren(...labels.map((label) => chip(label)));
}

// In a long flight a maneuver is too small to see, and in a room others lie on it, so the views close in on it.
function goTo(span) {
  const { flight, timeline } = replay;
  if (!timeline) return;
  const marginS = flight.room ? 1 : Math.max((span.end - span.start) / 2, 90),
    small = flight.room || 10 * marginS < flight.end - flight.start;
  replay.time = span.start;
  focusOn(small ? around(span, marginS) : [flight.start, flight.end]);
  byId("flight").scrollIntoView({ behavior: "smooth" });
}

function scrubTo(time) {
  if (!replay.timeline) return; // the slider may keep the focus on a flight with nothing to play
  const [from, to] = replay.timeline.range;
  seek(time);
  if (replay.time < from || replay.time > to) focusOn([replay.flight.start, replay.flight.end]);
}

function play(playing) {
  if (playing && replay.time >= replay.timeline.range[1]) seek(replay.timeline.range[0]);
  replay.playing = playing;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function frame(nowMs) {
  requestAnimationFrame(frame);
  // A hidden tab gets no frames; the replay waits for it.
  const elapsedS = Math.min((nowMs - replay.lastFrameMs) / 1000, 0.5);
  replay.lastFrameMs = nowMs;
  if (!replay.timeline) return;
  if (replay.playing) {
    const [, end] = replay.timeline.range;
    seek(Math.min(replay.time + elapsedS * byId("speed").value, end));
    if (replay.time >= end) play(false);
  }
  const state = { ...replay.flight.stateAt(replay.time), time: replay.time };
  replay.path?.place(state);
  replay.timeline.place(state);
  replay.video.place(replay.time, replay.playing ? Number(byId("speed").value) : 0);
}

function fitPlots() {
  if (replay.path?.shown) replay.path.resize();
  if (replay.timeline?.drawn) replay.timeline.resize();
}

function startReplay() {
  const choose = (name, value) => {
    choices[name] = value;
    drawSegments(replay.flight, choices.source, goTo);
    redraw();
  };
  for (const name of ["view", "source"])
    for (const button of byId(name).children) button.onclick = () => choose(name, button.value);
  byId("view").firstElementChild.disabled = !HAS_WEBGL;
  fill(byId("tier"), [
    new Option("All tiers", ""),
    ...page.tiers.map((tier) => new Option(tier[0].toUpperCase() + tier.slice(1), tier)),
  ]);
  byId("tier").onchange = (event) => choose("tier", event.target.value);
  byId("observed").onchange = (event) => choose("observed", event.target.checked);
  byId("listed").onchange = () => drawSegments(replay.flight, choices.source, goTo);
  byId("play").onclick = () => play(!replay.playing);
  byId("scrub").oninput = (event) => scrubTo(Number(event.target.value));
  const sizes = new ResizeObserver(fitPlots);
  for (const id of ["stage", "charts"]) sizes.observe(byId(id));
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      document.querySelector("main").classList.toggle("printing", event === "beforeprint");
      fitPlots();
    });
  }
  requestAnimationFrame(frame);
}
