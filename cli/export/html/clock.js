/* The timeline's time: its bins, and how an instant reads. An instant is nanoseconds from the start. */
/* exported Clock */

const SECOND = 1e9;
const DAY = 86400 * SECOND;
const TICK_STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900,
  1800, 3600, 7200, 10800, 21600, 43200].map(seconds => Math.round(seconds * SECOND));

class Clock {
  /* lanes.h has the layout of `timeline`. */
  constructor({ length, origin, width, count, byClock }, startMs) {
    Object.assign(this, { length, origin, width, count, byClock, startMs });
  }

  /* Where a bin starts, within the range. */
  edge(bin) {
    return Math.min(Math.max(this.origin + bin * this.width, 0), this.length);
  }

  duration(bin) {
    return this.edge(bin + 1) - this.edge(bin);
  }

  binAt(instant) {
    return Math.min(Math.max(Math.floor((instant - this.origin) / this.width), 0), this.count - 1);
  }

  /* Makes an element lie over that time. */
  place(element, start, end = null) {
    element.style.left = `${100 * start / this.length}%`;
    if (end !== null)
      element.style.width = `${100 * (end - start) / this.length}%`;
    return element;
  }

  /* With no more digits than tell apart instants that are `step` apart. */
  format(instant, step = this.width) {
    if (!this.byClock) {
      const digits = Math.max(-Math.floor(Math.log10(step / SECOND)), 0);
      return `${Number((instant / SECOND).toFixed(digits))} s`;
    }
    const day = this.length > DAY ? { month: "short", day: "numeric" } : {};
    const time = step >= DAY ? {} : { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
    const seconds = step < 60 * SECOND ? { second: "2-digit" } : {};
    return new Date(this.startMs + Math.ceil(instant / 1e6)).toLocaleString([], { ...day, ...time, ...seconds });
  }

  formatBins(first, end) {
    return `${this.format(this.edge(first))} to ${this.format(this.edge(end))}`;
  }

  /* At most `most` round instants, as {instant, text}. The last leaves room for its text. */
  ticks(most) {
    const least = Math.max(this.length / most, this.byClock ? SECOND : 0);
    const step = TICK_STEPS.find(each => each >= least) || Math.ceil(least / DAY) * DAY;
    const localMs = this.startMs - new Date(this.startMs).getTimezoneOffset() * 60e3;
    const ticks = [];
    const first = this.byClock ? (step - localMs % (step / 1e6) * 1e6) % step : 0;
    for (let instant = first; instant < this.length * (1 - 0.5 / most); instant += step)
      ticks.push({ instant, text: this.format(instant, step) });
    return ticks;
  }
}
