/* The sortable table of functions. */
/* global query, make */
/* exported FunctionTable */

const ROWS_AT_ONCE = 100;

/* As profctl report ranks. All that a stripped program does is its own time, which says nothing. */
function heatOf(each) {
  return Math.max(each.self, each.full ? each.own : 0);
}

function compareHeat(a, b) {
  return heatOf(b) - heatOf(a) || b.total - a.total;
}

/* A wait's self time is the kernel's. */
function compareWaits(a, b) {
  return b.own - a.own || compareHeat(a, b);
}

class FunctionTable {
  /* `onOpen` gets the function that was chosen. */
  constructor(functions, weights, onOpen) {
    Object.assign(this, { functions, weights, onOpen, test: null, current: null, limit: ROWS_AT_ONCE });
    this.body = query("#functions tbody");
    this.headings = [...document.querySelectorAll("#functions th")];
    for (const heading of this.headings)
      heading.addEventListener("click", () => this.sortBy(heading));
    this.body.addEventListener("keydown", event => this.press(event));
    query("#more").addEventListener("click", () => {
      this.limit *= 4;
      this.draw();
    });
    this.order = null; /* until the reader chooses one */
    this.reload();
  }

  /* After the functions' costs have changed. */
  reload() {
    this.sorted = this.functions.filter(each => each.total).sort(this.weights.hasWaits ? compareWaits : compareHeat);
    this.hottest = this.sorted[0];
    if (this.order)
      this.sorted.sort(this.order);
    this.draw();
  }

  sortBy(heading) {
    const { key } = heading.dataset;
    const isText = key === "name" || key === "binary";
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : isText;
    const compare = isText ? new Intl.Collator().compare : (a, b) => a - b;
    this.order = (a, b) => (ascending ? 1 : -1) * compare(a[key], b[key]);
    this.sorted.sort(this.order);
    this.headings.forEach(each => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    this.draw();
  }

  search(test) {
    this.test = test;
    this.limit = ROWS_AT_ONCE;
    this.draw();
  }

  mark(current) {
    this.current = current;
    [...this.body.rows].forEach((row, i) => row.setAttribute("aria-current", this.shown[i] === current));
  }

  /* The table is one stop for the Tab key, and the arrows move within it. */
  press(event) {
    const row = event.target.closest("tr");
    const next = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling }[event.key];
    if (!next)
      return;
    event.preventDefault();
    next.querySelector("button").focus();
  }

  row(each, index) {
    const button = make("button", `cut kind-${each.kind}`, each.name);
    Object.assign(button, { type: "button", title: each.full || "", tabIndex: index ? -1 : 0 });
    const row = make("tr", "", ...[each.total, each.own, each.self].map(weight => this.weights.cell(weight)),
      make("td", "", button), make("td", "faint", each.binary));
    row.addEventListener("click", () => this.onOpen(each));
    return row;
  }

  draw() {
    const matching = this.test ? this.sorted.filter(this.test) : this.sorted;
    const rows = document.createDocumentFragment();
    this.shown = matching.slice(0, this.limit);
    this.shown.forEach((each, index) => rows.append(this.row(each, index)));
    this.body.replaceChildren(rows);
    this.mark(this.current);
    query("#more").hidden = matching.length <= this.limit;
    query("#count").textContent =
      `${this.shown.length.toLocaleString("en-US")} of ${matching.length.toLocaleString("en-US")}`;
  }
}
