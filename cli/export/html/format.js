/* Weights for people, as profctl words them. */
/* global make */
/* exported Weights, formatDuration */

const LEAST_BAR_PERCENT = 4;
const DURATION_UNITS = [
  ["ms", 1e6, 999.5], ["s", 1e9, 120], ["min", 60e9, 120], ["h", 3600e9, 48], ["d", 86400e9, Infinity],
];

function formatDuration(ns) {
  if (ns && ns < 99500)
    return `${Number((ns / 1e3).toPrecision(2))} µs`;
  const [name, size] = DURATION_UNITS.find(([, unit, below]) => ns / unit < below);
  const number = ns / size;
  return `${number.toFixed(ns && number < (name === "ms" ? 9.95 : 99.95) ? 1 : 0)} ${name}`;
}

class Weights {
  /* A weight is nanoseconds if `about.countsTime`, and else a number of `about.noun`. */
  constructor(about, whole) {
    this.about = about;
    this.whole = whole;
    this.suffix = ""; /* which time it is, where there are several kinds */
    this.hasWaits = false;
  }

  amount(weight) {
    if (!this.about.countsTime)
      return `${weight.toLocaleString("en-US")} ${this.about.noun}`;
    return formatDuration(weight);
  }

  /* Of a weight for each nanosecond: "50%" of a CPU or a thread, or "12K/s". */
  rate(rate) {
    if (!this.about.countsTime)
      return `${(rate * 1e9).toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 })}/s`;
    return `${(100 * rate).toFixed(rate && rate < 0.0995 ? 1 : 0)}%`;
  }

  /* Empty for nothing. */
  share(weight) {
    const percent = 100 * weight / this.whole;
    if (!weight)
      return "";
    return percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
  }

  both(weight) {
    return `${this.share(weight) || "0%"} (${this.amount(weight)}${this.suffix})`;
  }

  /* A table cell with a bar. */
  cell(weight) {
    const cell = make("td", "share", this.share(weight));
    const percent = 100 * weight / this.whole;
    cell.style.setProperty("--part", `${percent < LEAST_BAR_PERCENT ? 0 : percent}%`);
    cell.title = weight ? this.amount(weight) : "";
    return cell;
  }
}
