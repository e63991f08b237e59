/* The timeline's rows. Each is {label, track, figure, tell}: three cells, and a function that gives the lines of a
 * bin's tooltip. lanes.h has the layout of the data. */
/* global make, formatDuration, roundTop, peakOf, plotLayers, plotInstants */
/* exported Lanes, VIEW_NAMES */

/* By the set of states. */
const VIEW_NAMES = {
  1: { button: "CPU", suffix: "CPU" },
  2: { button: "Blocked", suffix: "blocked" },
  4: { button: "Runnable", suffix: "runnable" },
  7: { button: "All", suffix: "wall time" },
};
/* From the bottom up. */
const STATES = [
  { state: 0, name: "On a CPU", colour: "cpu" },
  { state: 2, name: "Runnable", colour: "runnable" },
  { state: 1, name: "Blocked", colour: "blocked" },
];
const MOST_TOOLTIP_LAYERS = 6;

function swatch(tag, { name, colour }, text = name) {
  const element = make(tag, "swatch cut", text);
  element.style.setProperty("--colour", `var(--${colour})`);
  return element;
}

function times(count) {
  return `${count.toLocaleString("en-US")} ${count === 1 ? "time" : "times"}`;
}

function timesInAll(entry) {
  return `${entry.isCountLow ? "≥" : ""}${times(entry.count)}${entry.isIncomplete ? ", not all drawn" : ""}`;
}

class Lanes {
  constructor(timeline, clock, weights) {
    Object.assign(this, { timeline, clock, weights, isTime: weights.about.countsTime });
    this.states = STATES.filter(({ state }) => timeline.whole.states[state]);
  }

  ratesOf(series, unit = this.timeline.unit) {
    return series.map((amount, bin) => amount * unit / this.clock.duration(bin));
  }

  stateLayers(entry) {
    return this.states.map(each => ({ ...each, rates: this.ratesOf(entry.states[each.state]) }));
  }

  /* One state is divided by function, and several by state. */
  chartLayers(states) {
    const chosen = this.states.filter(({ state }) => states >> state & 1);
    if (chosen.length > 1)
      return this.stateLayers(this.timeline.whole);
    const [{ state }] = chosen;
    return this.timeline.groups.function.map((entry, i) => entry.totals[state] &&
      { name: entry.name, colour: entry.isRest ? "rest" : `series-${i}`, rates: this.ratesOf(entry.states[state]) })
      .filter(Boolean);
  }

  tellLayers(layers, bin) {
    return layers.filter(({ rates }) => rates[bin]).sort((a, b) => b.rates[bin] - a.rates[bin])
      .slice(0, MOST_TOOLTIP_LAYERS)
      .map(layer => swatch("p", layer, `${this.weights.rate(layer.rates[bin])} ${layer.name}`));
  }

  /* It also has `key`, the items of its legend. */
  chart(states) {
    const { clock, weights, timeline: { silences } } = this;
    const layers = this.chartLayers(states);
    const top = roundTop(peakOf(layers), this.isTime);
    const gaps = silences.map(([start, end]) => clock.place(make("div", "silence"), start, end));
    const unit = !this.isTime ? weights.about.noun : states === 1 ? "100% is one CPU" : "100% is one thread";
    const isSilent = bin => silences.some(([start, end]) => start <= clock.edge(bin) && clock.edge(bin + 1) <= end);
    const silence = "No samples at all: the machine was idle, or profd was not running";
    return {
      label: make("div", "label scale", ...[top, top / 2, 0].map(rate => make("span", "", weights.rate(rate)))),
      track: make("div", "track chart", ...gaps, plotLayers(clock, layers, top)),
      figure: unit,
      key: [...layers.map(layer => swatch("li", layer)), ...gaps.length ? [make("li", "", `Hatched: ${silence}`)] : []],
      tell: bin => isSilent(bin) ? [make("p", "", silence)] : [
        make("b", "", weights.rate(layers.reduce((sum, { rates }) => sum + rates[bin], 0))),
        ...this.tellLayers(layers, bin)],
    };
  }

  totalsOf(entry) {
    return this.states.map(({ state }) =>
      this.weights.amount(entry.totals[state]) + (this.isTime ? ` ${VIEW_NAMES[1 << state].suffix}` : ""));
  }

  lane(entry, plot, figure, tell) {
    const label = make("div", "label cut", entry.name);
    label.title = entry.name;
    return {
      label, figure, track: make("div", "track", plot),
      tell: bin => [make("b", "", entry.name), ...tell(bin)],
    };
  }

  /* They share one scale, but for the rest. */
  threads() {
    const { thread, process } = this.timeline.groups;
    const entries = [...process, ...thread];
    if (entries.length < 2 && this.states.length < 2)
      return [];
    const layers = entries.map(entry => this.stateLayers(entry));
    const tops = layers.map(each => roundTop(peakOf(each), this.isTime));
    const shared = thread.length && this.isTime ? 1 : Math.max(...tops.filter((_, i) => !entries[i].isRest));
    return entries.map((entry, i) => this.lane(entry,
      plotLayers(this.clock, layers[i], entry.isRest ? Math.max(tops[i], shared) : shared),
      this.totalsOf(entry).filter((_, at) => !at || this.states[at].colour === "blocked").join(", "),
      bin => [...this.tellLayers(layers[i], bin), make("p", "faint", `In all: ${this.totalsOf(entry).join(", ")}`)]));
  }

  tellWhole(entry) {
    return make("p", "faint", `In all: ${timesInAll(entry)}, ${formatDuration(entry.open)}, at most ` +
      `${formatDuration(entry.longest)}. Inside: ${this.totalsOf(entry).join(", ")}`);
  }

  spans() {
    return this.timeline.groups.span.map(entry => {
      const layers = [{ colour: "span", rates: this.ratesOf(entry.openBins, this.timeline.openUnit) }];
      return this.lane(entry, plotLayers(this.clock, layers, roundTop(peakOf(layers), true)),
        `${timesInAll(entry)}, max ${formatDuration(entry.longest)}`,
        bin => [
          make("p", "", `${layers[0].rates[bin].toFixed(2)} open on average, ended ${times(entry.executions[bin])}`),
          this.tellWhole(entry)]);
    });
  }

  marks() {
    return this.timeline.groups.mark.map(entry => this.lane(entry, plotInstants(this.clock, entry.executions),
      timesInAll(entry), bin => [make("p", "", times(entry.executions[bin]))]));
  }

  /* One lane, in which a bin goes to the phase that had most of it. It also has `runAt`, a bin's {first, end}. */
  phases() {
    const { clock } = this;
    const entries = this.timeline.groups.phase;
    const runs = [];
    for (let bin = 0; bin < clock.count && entries.length; bin++) {
      const entry = entries.reduce((a, b) => b.openBins[bin] > a.openBins[bin] ? b : a);
      const last = runs[runs.length - 1];
      if (entry.openBins[bin] && last && last.entry === entry && last.end === bin)
        last.end++;
      else if (entry.openBins[bin])
        runs.push({ entry, first: bin, end: bin + 1 });
    }
    const runAt = bin => runs.find(({ first, end }) => first <= bin && bin < end);
    const boxes = runs.map(({ entry, first, end }) =>
      clock.place(make("div", "phase cut", entry.name), clock.edge(first), clock.edge(end)));
    const tell = bin => entries.filter(entry => entry.openBins[bin]).slice(0, MOST_TOOLTIP_LAYERS)
      .flatMap(entry => [make("b", "", entry.name), this.tellWhole(entry)]);
    const label = make("div", "label faint", "phases");
    return runs.length ? [{ label, track: make("div", "track", ...boxes), figure: "", tell, runAt }] : [];
  }

  stateKey() {
    return this.states.length > 1 ? this.states.map(each => swatch("li", each)) : [];
  }
}
