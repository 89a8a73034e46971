// The replay's timeline, with labels that the mouse can pick, drag and draw.

const LEAST_DRAG_PX = 4;
const SNAP_PX = 5;
const NARROWEST_VIEW_S = 0.5;

let drag = null; // `draft` is the label as it would be if the button were let go now

const isDragged = (segment) => drag.segment && isSame(segment, drag.segment);
const sources = () => (work.recognizer ? ["truth", "found"] : ["truth"]);

class LabelTimeline extends Timeline {
  drawLanes() {
    super.drawLanes();
    markSelection();
  }

  tierLanes(tier, truth, found) {
    return sources().map((source) => {
      const here = drag?.draft && drag.source === source && drag.tier === tier,
        segments = (source === "truth" ? truth : found).filter((one) => !here || !isDragged(one));
      const bars = [...segments, ...(here ? [drag.draft] : [])].map((one) => this.labelBar(one, source));
      const lane = source === "truth" ? this.lane(tier, "labels", bars, "first") : this.lane("", "proposed", bars, "");
      Object.assign(lane.dataset, { source, tier });
      return lane;
    });
  }

  labelBar(segment, source) {
    const bar = Object.assign(this.segmentBar(segment), { segment });
    if (isBlank(segment)) return bar;
    bar.classList.add(`by-${segment.origin}`);
    if (segment.origin === "recognizer") {
      Object.assign(bar.style, { background: "", color: "" });
      bar.style.setProperty("--own", colours.get(segment.label));
    }
    if (source === "found") {
      bar.classList.toggle("agreed", isAccepted(segment));
      bar.classList.toggle("turned-down", isRejected(segment));
    }
    for (const edge of ["start", "end"]) {
      if (Math.abs(clamp(segment[edge], ...this.range) - segment[edge]) > 1e-3) continue; // out of view
      bar.append(element("span", { className: "edge" }));
      bar.lastChild.dataset.edge = edge;
    }
    return bar;
  }

  hint() {
    const key = [...ORIGINS].flatMap(([origin, words]) => [element("i", { className: `swatch by-${origin}` }), words]);
    return [...key, element("i", { className: "swatch bar unscored", style: { position: "relative" } }), "unscored"];
  }

  timeAt(clientX) {
    const { left } = byId("overlay").getBoundingClientRect();
    return this.range[0] + (clientX - left) / this.pixelsPerSecond;
  }
}

// Shifts or scales the view, keeping it within the flight.
function showRange(from, width) {
  const { start, end } = replay.flight,
    shown = Math.min(width, end - start),
    first = clamp(from, start, end - shown);
  return focusOn([first, first + shown]);
}

function zoomBy(factor, about = replay.time) {
  const [from, to] = replay.timeline.range,
    width = Math.max((to - from) / factor, NARROWEST_VIEW_S);
  return showRange(about - ((about - from) / (to - from)) * width, width);
}

function panBy(share) {
  const [from, to] = replay.timeline.range;
  return showRange(from + share * (to - from), to - from);
}

function seekInView(time) {
  const [from, to] = replay.timeline.range;
  seek(time);
  if (replay.time < from || replay.time > to) return showRange(replay.time - (to - from) / 3, to - from);
}

// To a neighbour's edge where one is near, and else to the millisecond.
function snapped(time) {
  const { flight, timeline } = replay,
    neighbours = inLane({ source: "truth", tier: drag.tier }).filter((one) => !isDragged(one));
  const edges = [flight.start, flight.end, ...neighbours.flatMap(({ start, end }) => [start, end])];
  const near = edges.find((edge) => Math.abs(edge - time) * timeline.pixelsPerSecond < SNAP_PX);
  return near ?? clamp(Math.round(1000 * time) / 1000, flight.start, flight.end);
}

function shifted({ start, end }, byS) {
  const shiftS = clamp(byS, replay.flight.start - start, replay.flight.end - end);
  return { start: start + shiftS, end: end + shiftS };
}

// The times that the drag changes.
function dragged(time) {
  const { segment, edge, fromS } = drag,
    leastS = Math.max(0.02, 2 / replay.timeline.pixelsPerSecond);
  if (!segment) return { start: snapped(Math.min(fromS, time)), end: snapped(Math.max(fromS, time)) };
  if (!edge) return shifted(segment, time - fromS);
  const moved = snapped(segment[edge] + time - fromS);
  return { [edge]: edge === "start" ? Math.min(moved, segment.end - leastS) : Math.max(moved, segment.start + leastS) };
}

function beginDrag(event) {
  const lane = event.target.closest(".bars")?.parentElement;
  if (event.button || !lane?.dataset.source) return;
  const { source, tier } = lane.dataset,
    segment = event.shiftKey ? null : (event.target.closest(".bar")?.segment ?? null);
  const fromS = replay.timeline.timeAt(event.clientX);
  drag = { source, tier, segment, edge: event.target.dataset.edge, fromS, fromPx: event.clientX };
  if (segment && isBlank(segment)) Object.assign(drag, { segment: null, edge: undefined }); // as in an empty lane
  byId("lanes").setPointerCapture(event.pointerId);
  document.activeElement.blur();
  select({ source, tier, segment, picks: selection.picks + 1 });
}

function continueDrag(event) {
  if (!drag || (!drag.segment && drag.source === "found")) return;
  if (!drag.draft && Math.abs(event.clientX - drag.fromPx) < LEAST_DRAG_PX) return;
  drag.change = dragged(clamp(replay.timeline.timeAt(event.clientX), ...replay.timeline.range));
  // A new label is hatched until it has a name.
  drag.draft = { tier: drag.tier, label: page.unscored, origin: "person", ...drag.segment, ...drag.change };
  play(false);
  seek(drag.draft[drag.edge ?? "start"]);
  replay.timeline.drawLanes();
}

function endDrag() {
  const { draft, segment, source, change } = drag ?? {};
  drag = null;
  if (!draft) return;
  // The click that follows would move the cursor off the edge.
  const swallow = (event) => event.stopPropagation();
  addEventListener("click", swallow, true);
  setTimeout(() => removeEventListener("click", swallow, true));
  if (!segment) return inTurn(() => addLabel(draft));
  inTurn(() => save({ action: "move", target: spanOf(segment), proposed: source === "found", ...change }));
}

function cancelDrag() {
  drag = null;
  redrawLanes();
}

function connectLanes() {
  const lanes = byId("lanes");
  Object.assign(lanes, { onpointerdown: beginDrag, onpointermove: continueDrag, onpointerup: endDrag });
  Object.assign(lanes, { onpointercancel: cancelDrag, ondblclick: () => inTurn(renameSelected) });
  byId("timeline").onwheel = (event) => {
    const zooming = event.ctrlKey || event.metaKey,
      sidewaysPx = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (!zooming && !event.shiftKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (turns.waiting || drag) return;
    const about = clamp(replay.timeline.timeAt(event.clientX), ...replay.timeline.range);
    inTurn(() => (zooming ? zoomBy(event.deltaY < 0 ? 1.4 : 1 / 1.4, about) : panBy(0.15 * Math.sign(sidewaysPx))));
  };
}
