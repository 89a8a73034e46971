// The open flight's labels, the selection, and saving. The page shows only labels that the server has saved.

// `source` is "truth" for the flight's labels and "found" for the recognizer's proposals, as in the replay.
const work = { name: null, state: null, recognizer: null, proposals: [], proposing: false };
const selection = { source: "truth", tier: "pattern", segment: null, picks: 0 };

const spanOf = ({ tier, label, start, end }) => ({ tier, label, start, end });
const isSame = (one, other) => ["tier", "label", "start", "end"].every((key) => one[key] === other[key]);
const overlapS = (one, other) => Math.min(one.end, other.end) - Math.max(one.start, other.start);
const inLane = ({ source, tier } = selection) => replay.flight.byTier[source].get(tier);
const isBlank = (one) => one.label === page.unscored && one.confidence === 0; // nobody has labelled it yet
const overlapped = (span) =>
  inLane({ source: "truth", tier: span.tier }).filter((one) => !isBlank(one) && overlapS(one, span) > 1e-6);
const isRejected = (proposal) => work.state.rejected.some((one) => isSame(one, proposal));
const isAccepted = (proposal) => work.state.labels.some((one) => isSame(one, proposal) && one.origin !== "recognizer");
const openProposals = () => work.proposals.filter((one) => !isRejected(one) && !isAccepted(one));

function learnColours(segments) {
  for (const { label, colour } of segments) colours.set(label, colour);
}

function showLabels(state = work.state) {
  const { flight } = replay;
  work.state = state;
  learnColours([...state.labels, ...work.proposals]);
  flight.setSegments(work.proposals, state.labels);
  const { segment } = selection;
  selection.segment = (segment && inLane().find((one) => isSame(one, segment))) ?? null;
  redrawLanes();
  drawSegments(flight, choices.source, goTo);
  if (replay.timeline) drawSpanButtons(flight);
  redraw();
}

function select(change) {
  Object.assign(selection, change);
  markSelection();
  showSelection();
  enableCommands();
}

function redrawLanes() {
  replay.timeline?.drawLanes();
  select({});
}

// In place, since a click is lost if its element is replaced while the button is down.
function markSelection() {
  for (const lane of byId("lanes").children)
    lane.classList.toggle("current", lane.dataset.source === selection.source && lane.dataset.tier === selection.tier);
  for (const bar of byId("lanes").querySelectorAll(".bar"))
    bar.classList.toggle("selected", bar.segment === (drag?.draft ?? selection.segment));
}

function showSelection() {
  const { segment, source } = selection;
  byId("edges").hidden = !segment;
  if (!segment) return byId("selected").replaceChildren("No label is selected. Click one, or use the arrow keys.");
  const notes = [
    isBlank(segment)
      ? "Not labelled yet. Delete it to say that nothing happens here."
      : `Origin: ${ORIGINS.get(segment.origin)}.`,
  ];
  if (source === "found") {
    const covered = overlapped(segment).map((one) => spoken(one.label));
    if (isAccepted(segment)) notes[0] = "Proposed, and the labels have it.";
    else if (isRejected(segment)) notes[0] = "Proposed, and rejected.";
    else if (covered.length) notes.push(`Accepting it cuts into ${[...new Set(covered)].join(", ")}.`);
  }
  byId("selected").replaceChildren(chip(segment.label), " ", notes.join(" "));
  byId("selected").title = notes.join(" ");
  for (const edge of ["start", "end"]) byId(edge).value = Number((segment[edge] - replay.flight.zero).toFixed(3));
}

function editSelected(action, details = {}) {
  const { segment, source } = selection;
  return segment && save({ action, target: spanOf(segment), proposed: source === "found", ...details });
}

async function save(edit) {
  const { name: flight, state: before } = work;
  const { picks } = selection;
  say("Saving…");
  let state;
  try {
    state = await ask("labels", { flight }, { revision: before.revision, ...edit });
  } catch (error) {
    return notSaved(error, flight, { revision: before.revision, ...edit });
  }
  // The selection stays among the proposals while one goes through them, and on what was clicked meanwhile.
  if (state.selected && picks === selection.picks && !(edit.proposed && edit.action === "accept"))
    Object.assign(selection, { source: "truth", tier: state.selected.tier, segment: state.selected });
  showLabels(state);
  const words = { undo: `Undid: ${before.edit}`, redo: `Redid: ${state.edit}` }[edit.action] ?? state.edit;
  say(state.revision === before.revision ? "Nothing changed." : `Saved. ${words.replace(/: $/, "")}.`);
  markCorrected(flight, !state.asRecorded);
}

async function notSaved(error, flight, edit) {
  turns.failures++;
  redrawLanes();
  if (error.status === 400) return say(`Not saved. ${error.message}`, true);
  say("Not saved.", true);
  if (error.status !== 409) {
    const retry = async () => {
      if (work.name !== flight) await openFlight(flight);
      if (work.name === flight) await save(edit);
    };
    return warn("Your edit was not saved.", error.message, retry);
  }
  warn("Your edit was not saved.", `${error.message} They are shown as they now stand; make the edit again.`);
  showLabels(await ask("labels", { flight }));
  markCorrected(flight, !work.state.asRecorded);
}

// One request at a time, so that paging through flights does not queue up work for a slow recognizer.
async function fetchProposals() {
  const { name: flight, recognizer } = work,
    tell = (text, bad = false) =>
      Object.assign(byId("proposer"), { textContent: text, className: bad ? "note bad" : "note" });
  tell(recognizer ? `${recognizer} is proposing…` : "");
  if (work.proposing || !recognizer) return;
  work.proposing = true;
  const { proposals = [], error } = await ask("proposals", { flight }).catch((error) => ({ error }));
  work.proposing = false;
  if (work.name !== flight) return fetchProposals();
  work.proposals = proposals;
  showLabels();
  tell(
    error ? `No proposals. ${error.message}` : `${recognizer} proposed ${proposals.length || "nothing"}`,
    Boolean(error),
  );
}
