/* The timeline's panel, and how the pointer and the keys choose a range. A range is {first, end} in slices. */
/* global query, make, showTooltip, formatDuration, Clock, Lanes */
/* exported Timeline */

const TICK_WIDTH = 100;
const LEAST_DRAG_WIDTH = 4;
const KEYED_PARTS = 10;
const LIVE_MS = 40; /* while a range is shown faster than this, the page follows a drag */

class Timeline {
  /* `onRange` gets the range that was chosen, or null for all the time. */
  constructor({ timeline, about }, binsInSlice, weights, onRange) {
    const clock = new Clock(timeline, about.startMs);
    const lanes = new Lanes(timeline, clock, weights);
    Object.assign(this, { clock, lanes, binsInSlice, weights, onRange, range: null, drag: null, lastMs: 0 });
    this.slices = Math.ceil(clock.count / binsInSlice);
    this.axis = { label: make("div"), track: make("div", "track axis"), figure: "" };
    this.below = [...lanes.phases(), ...lanes.marks(), ...lanes.spans(), ...lanes.threads()];

    const tracks = query("#tracks");
    tracks.addEventListener("pointerdown", event => this.grab(event));
    tracks.addEventListener("pointermove", event => this.drag ? this.pull(event) : this.hover(event));
    tracks.addEventListener("pointerup", event => this.release(event));
    tracks.addEventListener("pointercancel", () => this.endDrag(this.range));
    tracks.addEventListener("pointerleave", () => query("#tooltip").hidden = true);
    tracks.addEventListener("keydown", event => this.press(event));
    query("#all-time").addEventListener("click", () => this.choose(null));
    new ResizeObserver(() => this.drawAxis()).observe(query("#overlay"));
  }

  showStates(states) {
    const chart = this.lanes.chart(states);
    this.rows = [this.axis, chart, ...this.below];
    query("#lanes").replaceChildren(
      ...this.rows.flatMap(({ label, track, figure }) => [label, track, make("div", "figure cut", figure)]));
    query("#chart-key").replaceChildren(...chart.key);
    const isByState = states & states - 1;
    query("#state-key").replaceChildren(...isByState ? [] : this.lanes.stateKey());
  }

  drawAxis() {
    const { clock } = this;
    const ticks = clock.ticks(Math.max(query("#overlay").clientWidth / TICK_WIDTH, 1));
    this.axis.track.replaceChildren(...ticks.map(({ instant, text }) => clock.place(make("span", "", text), instant)));
  }

  drawWindow(range) {
    const { clock, binsInSlice } = this;
    query("#window").hidden = !range;
    if (range)
      clock.place(query("#window"), clock.edge(range.first * binsInSlice), clock.edge(range.end * binsInSlice));
  }

  /* `weight` is what the range holds. */
  showRange(range, weight) {
    const { clock, weights } = this;
    const [first, end] = range ? [range.first, range.end].map(slice => slice * this.binsInSlice) : [0, clock.count];
    const length = clock.edge(end) - clock.edge(first);
    const figures = `${weights.amount(weight)}${weights.suffix} in ${formatDuration(length)}, ` +
      `${weights.rate(weight / length)}`;
    this.range = range;
    this.drawWindow(range);
    query("#all-time").disabled = !range;
    query("#range").textContent =
      range ? `${clock.formatBins(first, end)}: ${figures}` : "Drag to look at a range of time";
  }

  choose(range) {
    const wanted = range && (range.first > 0 || range.end < this.slices) ? range : null;
    const began = performance.now();
    if (JSON.stringify(wanted) === JSON.stringify(this.range)) {
      this.drawWindow(wanted);
      return;
    }
    this.onRange(wanted);
    this.lastMs = performance.now() - began;
  }

  binAt(x) {
    const { left, width } = query("#overlay").getBoundingClientRect();
    return this.clock.binAt((x - left) / width * this.clock.length);
  }

  rowOf(event) {
    return this.rows.find(({ track }) => track.contains(event.target));
  }

  rangeOfBins(first, end) {
    return { first: Math.floor(first / this.binsInSlice), end: Math.ceil(end / this.binsInSlice) };
  }

  hover(event) {
    const row = this.rowOf(event);
    const bin = this.binAt(event.clientX);
    const lines = row && row.tell ? row.tell(bin) : [];
    query("#tooltip").hidden = true;
    if (lines.length)
      showTooltip(event, make("p", "faint", this.clock.formatBins(bin, bin + 1)), ...lines);
  }

  grab(event) {
    const row = this.rowOf(event);
    if (event.button || !row)
      return;
    this.drag = { x: event.clientX, row, range: null };
    query("#tracks").setPointerCapture(event.pointerId);
    query("#tooltip").hidden = true;
  }

  pull(event) {
    const { drag } = this;
    if (!drag.range && Math.abs(event.clientX - drag.x) < LEAST_DRAG_WIDTH)
      return;
    const bins = [this.binAt(drag.x), this.binAt(event.clientX)];
    drag.range = this.rangeOfBins(Math.min(...bins), Math.max(...bins) + 1);
    if (this.lastMs < LIVE_MS)
      this.choose(drag.range);
    this.drawWindow(drag.range);
  }

  /* A click on a phase chooses it, and one elsewhere resets. */
  release(event) {
    if (!this.drag)
      return;
    const { row, range } = this.drag;
    const run = row.runAt && row.runAt(this.binAt(event.clientX));
    this.endDrag(range || (run && this.rangeOfBins(run.first, run.end)));
  }

  endDrag(range) {
    this.drag = null;
    this.choose(range);
  }

  /* The first key chooses a tenth. Shift makes the steps as small as they can be. */
  keyedRange({ key, shiftKey }) {
    const tenth = Math.max(Math.round(this.slices / KEYED_PARTS), 1);
    if (!this.range)
      return key === "ArrowLeft" ? { first: this.slices - tenth, end: this.slices } : { first: 0, end: tenth };
    const { first, end } = this.range;
    const step = shiftKey ? 1 : tenth;
    const excess = Math.max(end + step - this.slices, 0);
    if (key === "ArrowUp")
      return { first: Math.max(first - excess, 0), end: end + step - excess };
    if (key === "ArrowDown")
      return { first, end: end - Math.min(step, Math.floor((end - first) / 2)) };
    const shift = key === "ArrowLeft" ? -Math.min(step, first) : Math.min(step, this.slices - end);
    return { first: first + shift, end: end + shift };
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || !/^(Arrow|Escape)/.test(event.key))
      return;
    event.preventDefault();
    this.endDrag(event.key === "Escape" ? null : this.keyedRange(event));
  }
}
