// Truth above detections, the steps, and the charts, all on one time axis.

const GUTTER_PX = parseFloat(getComputedStyle(document.documentElement).getPropertyValue("--gutter"));
const TICK_STEPS_S = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400];
const CHART_MARGIN = { l: GUTTER_PX, r: 0, t: 10, b: 24 };
const OUTCOMES = new Map([
  ["done", "done"],
  ["recognized", "ended by the recognizer"],
  ["alerted", "ended by an alert"],
  ["timed_out", "timed out"],
  ["failed", "failed"],
  ["marked", "marked by the pilot"],
  ["rejected", "rejected by the pilot"],
]);
const EVENT_STYLES = new Map([
  ["button", "button"],
  ["note", "remark"],
  ["crash", "crash"],
  ["alert", "alert"],
]);

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? INK : "#fff";
}

const bankText = (roll) =>
  roll === null ? "–" : `${Math.abs(roll).toFixed(0)}°${roll >= 0.5 ? " right" : roll <= -0.5 ? " left" : ""}`;

// `least` is the least span, which keeps a steady value from filling its chart with noise.
function chartsOf(flight) {
  if (!flight.samples) return [];
  const chart = (channel, name, suffix, least, others) => ({
    ...{ channel, name, suffix, least, text: (value) => amount(value, suffix) },
    ...others,
  });
  const small = flight.unit === "m",
    speed = (least, domain) =>
      chart("speed", flight.speedName, ` ${flight.speedUnit}`, least, { estimate: "speed", domain });
  if (flight.room)
    return [
      chart("altitude", "Altitude", " m", 0.4, { domain: [0.7, 1] }),
      chart("east", "East", " m", 0.4, { domain: [0.46, 0.66] }),
      chart("north", "North", " m", 0.4, { domain: [0.22, 0.42] }),
      speed(0.2, [0, 0.18]),
    ];
  return [
    chart("altitude", "Altitude", " ft", small ? 2 : 200, { domain: [0.63, 1] }),
    speed(small ? 1 : 20, [0.32, 0.58]),
    chart("roll", "Bank", "°", 20, { estimate: "bank", domain: [0, 0.27], text: bankText }),
  ];
}

class Timeline {
  constructor(flight, onSeek, onZoom) {
    Object.assign(this, { flight, onSeek, onZoom, plot: byId("charts"), range: [flight.start, flight.end] });
    this.charts = chartsOf(flight);
  }

  async draw() {
    const { flight } = this,
      time = flight.broken(flight.samples?.time ?? []);
    const layout = {
      font: PLOT_FONT,
      margin: CHART_MARGIN,
      showlegend: false,
      hovermode: false,
      plot_bgcolor: "#fafbfc",
    };
    const anchor = `y${this.charts.length || ""}`;
    layout.xaxis = { range: [...this.range], anchor, gridcolor: GRID, zeroline: false, ...this.ticks() };
    layout.yaxis = { visible: false, fixedrange: true }; // without charts, a strip to drag across
    const traces = this.charts.map((chart, index) => {
      const values = flight.samples[chart.channel],
        suffix = index ? index + 1 : "";
      layout[`yaxis${suffix}`] = {
        domain: chart.domain,
        range: this.valueRange(chart),
        fixedrange: true,
        nticks: index ? 4 : 5,
        gridcolor: GRID,
        zeroline: chart.channel === "roll",
        zerolinecolor: "#c9ced6",
        tickformat: ",~f",
        ticksuffix: chart.suffix,
      };
      return {
        x: time,
        y: flight.broken(values),
        yaxis: `y${suffix}`,
        mode: "lines",
        line: { color: "#2f4a6b", width: 1.4 },
      };
    });
    Plotly.purge(this.plot);
    this.drawLanes();
    await Plotly.newPlot(this.plot, traces, layout, { ...PLOT_CONFIG, doubleClick: false });
    this.drawReadouts();
    this.listen();
    this.drawn = true;
  }

  valueRange({ channel, least }) {
    const { samples } = this.flight,
      [first, last] = this.range.map((time) => indexAt(samples.time, time));
    const [low, high] = extent(samples[channel].slice(Math.max(first, 0), last + 2));
    const middle = channel === "roll" ? 0 : (low + high) / 2,
      half = Math.max(1.12 * (high - middle), 1.12 * (middle - low), least / 2);
    return [middle - half, middle + half];
  }

  listen() {
    this.plot.removeAllListeners("plotly_relayout");
    this.plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change || "xaxis.range[1]" in change) this.onZoom(this.plot.layout.xaxis.range);
    });
    byId("timeline").onclick = (event) => {
      const { left, width } = byId("overlay").getBoundingClientRect(),
        [from, to] = this.range;
      if (event.clientX >= left) this.onSeek(from + ((event.clientX - left) / width) * (to - from));
    };
  }

  zoom([from, to]) {
    const { start, end } = this.flight;
    this.range = from < end && to > start ? [Math.max(from, start), Math.min(to, end)] : [start, end];
    const { tickvals, ticktext } = this.ticks();
    this.drawLanes();
    const change = { "xaxis.range": [...this.range], "xaxis.tickvals": tickvals, "xaxis.ticktext": ticktext };
    this.charts.forEach((chart, index) => (change[`yaxis${index ? index + 1 : ""}.range`] = this.valueRange(chart)));
    return Plotly.relayout(this.plot, change);
  }

  async resize() {
    await Plotly.relayout(this.plot, { width: this.plot.clientWidth, height: this.plot.clientHeight });
    this.drawReadouts();
    await this.zoom(this.range);
  }

  ticks() {
    const [from, to] = this.range,
      { zero } = this.flight,
      room = Math.max(byId("overlay").clientWidth / 70, 2);
    const step =
      TICK_STEPS_S.find((each) => (to - from) / each <= room) ?? Math.ceil((to - from) / room / 86400) * 86400;
    const tickvals = [];
    for (let count = Math.ceil((from - zero) / step); zero + count * step <= to - (to - from) / room / 3; count++)
      tickvals.push(zero + count * step);
    return { tickvals, ticktext: tickvals.map((time) => this.flight.clock(time, step < 1)) };
  }

  drawReadouts() {
    for (const old of document.querySelectorAll(".readout")) old.remove();
    const height = this.plot.clientHeight - CHART_MARGIN.t - CHART_MARGIN.b;
    for (const chart of this.charts) {
      const top = `${this.plot.offsetTop + CHART_MARGIN.t + height * (1 - (chart.domain[0] + chart.domain[1]) / 2)}px`;
      const caption = this.flight.estimated.includes(chart.estimate) ? "estimated" : "";
      chart.output = element("output");
      byId("timeline").append(
        element(
          "div",
          { className: "readout", style: { top } },
          element("b", {}, chart.name),
          element("small", {}, caption),
          chart.output,
        ),
      );
    }
    this.placed = null;
  }

  drawLanes() {
    const { flight } = this,
      lanes = [],
      [from, to] = this.range;
    this.pixelsPerSecond = byId("overlay").clientWidth / (to - from);
    const inView = (spans) =>
      spans.filter((span) => Math.max(span.end, span.announced ?? -Infinity) >= from && span.start <= to);
    if (flight.steps.length)
      lanes.push(
        this.lane(
          "steps",
          "",
          inView(flight.steps).map((step) => this.stepBar(step)),
          "first",
        ),
      );
    const eventBars = inView(flight.events).map((event) => this.eventBar(event));
    if (flight.events.length) lanes.push(this.lane("events", "", eventBars, ""));
    for (const tier of flight.tiers) {
      const [truth, found] = ["truth", "found"].map((source) => inView(flight.byTier[source].get(tier)));
      lanes.push(...this.tierLanes(tier, truth, found));
    }
    byId("lanes").replaceChildren(...lanes);
    byId("hint").replaceChildren(...this.hint());
    this.placed = null;
  }

  get live() {
    return this.flight.found.some((segment) => segment.announced !== null);
  }

  tierLanes(tier, truth, found) {
    const bars = found.flatMap((segment) => [this.segmentBar(segment), ...this.delayMark(segment)]),
      kind = this.live ? "announcing" : "";
    if (!this.flight.truth) return [this.lane(tier, "", bars, `first ${kind}`)];
    const trueBars = truth.map((segment) => this.segmentBar(segment));
    return [
      this.lane(tier, this.flight.truthName.toLowerCase(), trueBars, "first"),
      this.lane("", "detected", bars, kind),
    ];
  }

  hint() {
    const hatched = this.flight.truth?.some((segment) => segment.label === page.unscored);
    const area = this.charts.length ? "a chart" : "the axis";
    const key = `${this.live ? "▲ when it was announced. " : ""}${hatched ? "Hatched: unscored. " : ""}`;
    return [key, element("span", {}, `Click to go there; drag across ${area} to zoom.`)];
  }

  lane(title, role, bars, kind) {
    const name = element("div", { className: "name" }, element("b", {}, title), role);
    return element("div", { className: `lane ${kind}` }, name, fill(element("div", { className: "bars" }), bars));
  }

  percent(time) {
    return (100 * (time - this.range[0])) / (this.range[1] - this.range[0]);
  }

  // It shows the label's name, or its sign where only that fits.
  bar(span, label, title, kind, style = {}) {
    const [start, end] = [span.start, span.end].map((time) => clamp(time, ...this.range)),
      pixels = (end - start) * this.pixelsPerSecond;
    return element(
      "div",
      {
        className: `bar ${kind} ${pixels > 5 ? "wide" : ""}`,
        title: `${title}, ${this.flight.clock(span.start)} to ${this.flight.clock(span.end)}`,
        style: { left: `${this.percent(start)}%`, width: `${this.percent(end) - this.percent(start)}%`, ...style },
      },
      [spoken(label), signs.get(label) ?? ""].find((text) => pixels > 5.8 * text.length + 3) ?? "",
    );
  }

  segmentBar(segment) {
    const text = spoken(segment.label) + (segment.origin ? ` (${ORIGINS.get(segment.origin)})` : ""),
      colour = colours.get(segment.label);
    if (segment.label === page.unscored) return this.bar(segment, "", text, "unscored");
    const paint = isQuiet(segment.label)
      ? { background: "#dde2e8", color: MUTED }
      : { background: colour, color: inkOn(colour) };
    return this.bar(segment, segment.label, text, "", paint);
  }

  stepBar(step) {
    return this.bar(step, step.name, `${planned(step)} (${OUTCOMES.get(step.outcome)})`, step.outcome);
  }

  eventBar(event) {
    const title = [spoken(event.kind), event.detail].filter(Boolean).join(": ");
    return this.bar(event, event.kind, title, `event ${EVENT_STYLES.get(event.kind) ?? ""}`);
  }

  delayMark({ start, announced, label }) {
    if (announced === null) return [];
    const left = this.percent(Math.min(start, announced)),
      title = `${spoken(label)}, announced after ${amount(announced - start, " s")}`;
    return [
      element("div", {
        className: "delay",
        title,
        style: { left: `${left}%`, width: `${this.percent(announced) - left}%` },
      }),
    ];
  }

  place(state) {
    if (state.time === this.placed) return;
    this.placed = state.time;
    byId("cursor").style.left = `${this.percent(state.time)}%`;
    for (const chart of this.charts) if (chart.output) chart.output.value = chart.text(state[chart.channel]);
  }
}
