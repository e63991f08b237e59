/* Unpacks the data, and joins the parts of the page. */
/* global query, make, Weights, Stacks, FlameGraph, FunctionTable, SourcePane, showFindings */

const SOURCE_IN_SIGHT = 260;

async function unpackData() {
  const text = atob(query("#data").textContent);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/* Gives each function its binary's name, and its places in the source. */
function linkFunctions({ functions, files }) {
  for (const each of functions.filter(Boolean))
    Object.assign(each, { binary: (each.module || "").split("/").pop(), places: [] });
  for (const file of files) {
    for (const [number, first, last] of file.functions)
      functions[number].places.push({ file, first, last });
  }
}

function describe({ about, files }, least, weights) {
  const [caption, ...warnings] = about.caption;
  const day = new Date(about.startMs).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  query("#caption").textContent = `${caption} · ${day}`;
  if (least) {
    warnings.push(`To keep this page small, calls under ${weights.amount(least)} are merged into ` +
      "[small calls], which the graph's search and inversion cannot see into. Their callers' totals, " +
      "the table and the source count them all.");
  }
  query("#warnings").append(...warnings.map(text => make("p", "caution", text)));
  const included = files.filter(file => file.excerpts.length).map(file => file.path);
  query("#contents").textContent = `Made by profd ${about.version}. This page holds excerpts of ` +
    `${included.length} source file${included.length === 1 ? "" : "s"}.`;
  query("#included").textContent = included.join("\n");
}

/* Follows the system until the button is used. */
function manageTheme(onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const set = isDark => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    query("#theme").textContent = isDark ? "Light" : "Dark";
    onChange();
  };
  system.addEventListener("change", () => set(system.matches));
  query("#theme").addEventListener("click", () => set(document.documentElement.dataset.theme !== "dark"));
  set(system.matches);
}

class Report {
  constructor({ profile, stacks: columns }) {
    linkFunctions(profile);
    this.functions = profile.functions.filter(Boolean);
    const stacks = this.stacks = new Stacks(columns, profile.functions);
    const weights = this.weights = new Weights(profile.about, stacks.total[0]);
    describe(profile, columns.least, weights);
    showFindings(profile.findings, weights, place => this.openPlace(place));
    query("main").hidden = false;
    this.source = new SourcePane(stacks, weights, (each, node) => this.open(each, node));
    this.table = new FunctionTable(this.functions, weights, each => this.open(each));
    this.flame = new FlameGraph(stacks, weights, frame => this.open(frame.function, frame.node));
    if (this.table.sorted.length)
      this.show(this.table.sorted[0]);
    query("#search").addEventListener("input", event => this.search(event.target.value));
    addEventListener("keydown", event => this.press(event));
  }

  show(each, node, target) {
    this.source.show(each, node, target);
    this.table.mark(each);
  }

  /* Also scrolls, if the source would be out of sight. */
  open(each, node, target) {
    if (!each || !each.total)
      return;
    this.show(each, node, target);
    const { top } = query("#source").getBoundingClientRect();
    scrollBy(0, top < 0 ? top : Math.max(top + SOURCE_IN_SIGHT - innerHeight, 0));
  }

  openPlace(place) {
    const namesakes = this.functions.filter(each => each.full === place.function || each.name === place.name);
    const holdsLine = ({ file, first, last }) => file.path === place.file && first <= place.line && place.line <= last;
    this.open(namesakes.find(each => each.places.some(holdsLine)) || namesakes[0], 0,
      { path: place.file, line: place.line });
  }

  search(text) {
    const wanted = text.trim().toLowerCase();
    const found = new Set(this.functions.filter(each => each.name.toLowerCase().includes(wanted)));
    const test = wanted ? each => found.has(each) : null;
    query("#matches").textContent =
      test ? `Matches ${this.weights.both(this.stacks.weightOf(this.stacks.outermost(test)))}` : "";
    this.flame.search(test);
    this.table.search(test);
  }

  press(event) {
    const action = new Map([
      ["/", () => query("#search").select()],
      ["i", () => query("#invert").click()],
      ["f", () => query("#scroller").focus()],
    ]).get(event.key);
    if (event.target.matches("input")) {
      if (event.key === "Enter")
        query("#scroller").focus();
    } else if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      action();
    }
  }
}

async function start() {
  let report = null;
  manageTheme(() => report && report.flame.draw());
  try {
    report = new Report(await unpackData());
  } catch (error) {
    query("#caption").textContent =
      `This report cannot be shown (${error.message}); open a whole copy in a browser from 2023 or later.`;
    throw error;
  }
  requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
}

start();
