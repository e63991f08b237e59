/* Weights for people, as profctl words them. */
/* global make */
/* exported Weights */

const LEAST_BAR_PERCENT = 4;
const DURATION_UNITS = [
  ["ms", 1e6, 999.5], ["s", 1e9, 120], ["min", 60e9, 120], ["h", 3600e9, 48], ["d", 86400e9, Infinity],
];

class Weights {
  /* A weight is nanoseconds if `about.countsTime`, and else a number of `about.noun`. */
  constructor(about, whole) {
    this.about = about;
    this.whole = whole;
  }

  amount(weight) {
    if (!this.about.countsTime)
      return `${weight.toLocaleString("en-US")} ${this.about.noun}`;
    const [name, size] = DURATION_UNITS.find(([, unit, below]) => weight / unit < below);
    const number = weight / size;
    return `${number.toFixed(weight && number < (name === "ms" ? 9.95 : 99.95) ? 1 : 0)} ${name}`;
  }

  /* Empty for nothing. */
  share(weight) {
    const percent = 100 * weight / this.whole;
    if (!weight)
      return "";
    return percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
  }

  both(weight) {
    return `${this.share(weight) || "0%"} (${this.amount(weight)})`;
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
