// The page's data and small helpers. Users' text reaches the page only as text nodes, and never reaches plotly.

const page = JSON.parse(document.querySelector(".page-data").textContent);
const colours = new Map(page.colours);
const names = new Map(page.names);
const signs = new Map(page.signs);
const groups = new Map(page.groups);
const INK = "#1b2430",
  MUTED = "#5b6675",
  GRID = "#e6e9ee",
  UNLABELLED = "#c2b9a5";
const ORIGINS = new Map([
  ["flown", "flown"],
  ["recognizer", "a recognizer's, not accepted"],
  ["person", "a person's"],
]);
const PLOT_CONFIG = { displayModeBar: false, showTips: false };
const PLOT_FONT = { family: getComputedStyle(document.body).fontFamily, size: 11, color: MUTED };

const byId = (id) => document.getElementById(id);
const spoken = (label) => names.get(label) ?? label.replaceAll("_", " ");
const planned = (step) => [spoken(step.name), step.description].filter(Boolean).join(": ");
const isQuiet = (label) => page.quiet.includes(label) || label === page.unscored;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function element(name, properties = {}, ...children) {
  const { style, ...others } = properties;
  const made = Object.assign(document.createElement(name), others);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

// Unlike replaceChildren(...nodes), this takes any number.
function fill(parent, nodes) {
  parent.replaceChildren();
  for (const node of nodes) parent.append(node);
  return parent;
}

function chip(label, colour = colours.get(label)) {
  return element("span", { className: "chip" }, element("i", { style: { background: colour } }), spoken(label));
}

function clock(seconds, tenths = false) {
  const ticks = Math.round(Math.abs(seconds) * (tenths ? 10 : 1)),
    whole = tenths ? Math.floor(ticks / 10) : ticks,
    two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(whole / 60),
    hours = Math.floor(minutes / 60);
  const text = `${hours ? `${hours}:${two(minutes % 60)}` : minutes}:${two(whole % 60)}`;
  return `${seconds < 0 && ticks ? "−" : ""}${text}${tenths ? `.${ticks % 10}` : ""}`;
}

function amount(value, unit, signed = false) {
  if (value === null || !Number.isFinite(value)) return "–";
  const options = {
    minimumFractionDigits: unit.startsWith(" m") ? 2 : 0, // in a room, centimetres count
    maximumFractionDigits: unit.startsWith(" m") ? 2 : Math.abs(value) < 10 ? 1 : 0,
    signDisplay: signed ? "exceptZero" : "negative",
  };
  return value.toLocaleString("en", options).replace("-", "−") + unit;
}

// The least and greatest value, or [0, 0] if there is none.
function extent(values) {
  let low = Infinity,
    high = -Infinity;
  for (const value of values) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [0, 0];
}

function breadth(values) {
  const [low, high] = extent(values);
  return high - low;
}

// The last index whose key is at most `time`, or -1.
function indexAt(items, time, key = (item) => item) {
  let low = 0,
    high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function matches(one, other) {
  return one === other || Boolean(groups.get(one)?.includes(other) || groups.get(other)?.includes(one));
}

class Flight {
  constructor(data) {
    Object.assign(this, { foundName: "Detected" }, data);
    this.afterGap = new Set(this.afterGap);
    // Without a track, the video and the segments set the clock.
    const segments = [...this.found, ...(this.truth ?? [])],
      edges = segments.flatMap(({ start, end }) => [start, end]);
    [this.start, this.end] = extent(this.samples?.time ?? [...(this.video?.time ?? []), ...edges]);
    this.timed = Boolean(this.samples) || this.end > this.start;
    // A recognizer of frames knows only patterns, and its empty lanes would read as misses.
    const used = page.tiers.filter((tier) => page.scored?.includes(tier) ?? segments.some((one) => one.tier === tier));
    this.tiers = !this.room ? page.tiers : used.length ? used : ["pattern"];
    // Times are shown as the log has them, unless it counts from some far-off epoch.
    this.zero = Math.abs(this.start) > 1e6 ? this.start : 0;
    this.setSegments(this.found, this.truth);
  }

  setSegments(found, truth) {
    Object.assign(this, { found, truth });
    const split = (segments) => new Map(page.tiers.map((tier) => [tier, segments.filter((one) => one.tier === tier)]));
    this.byTier = { found: split(this.found), truth: split(this.truth ?? []) };
  }

  clock(time, tenths = this.room) {
    return clock(time - this.zero, tenths);
  }

  // A channel's known values between two moments.
  during(channel, { start, end }) {
    const { time, [channel]: values } = this.samples;
    return values.slice(indexAt(time, start) + 1, indexAt(time, end) + 1).filter((value) => value !== null);
  }

  labelAt(source, tier, time) {
    const segments = this.byTier[source].get(tier);
    const segment = segments[indexAt(segments, time, (one) => one.start)];
    return segment && time <= segment.end ? segment.label : null;
  }

  // Every channel at a moment, between the samples; across a gap, as last seen.
  stateAt(time) {
    if (!this.samples) return {};
    const times = this.samples.time,
      before = clamp(indexAt(times, time), 0, times.length - 2);
    let share = clamp((time - times[before]) / (times[before + 1] - times[before] || 1), 0, 1);
    if (this.afterGap.has(before + 1)) share = Math.floor(share);
    const state = {};
    for (const [name, values] of Object.entries(this.samples)) {
      const [from, to] = [values[before], values[before + 1]];
      const change = name === "heading" || name === "roll" ? ((to - from + 540) % 360) - 180 : to - from;
      state[name] = from === null || to === null ? (from ?? to) : from + share * change;
    }
    return state;
  }

  // A channel with null in each gap, where plotly then lifts the pen.
  broken(values) {
    return values.flatMap((value, index) => (this.afterGap.has(index) ? [null, value] : [value]));
  }
}
