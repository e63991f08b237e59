/* Unpacks the data, and joins the parts of the page. */
/* global query, make, Weights, Stacks, FlameGraph, FunctionTable, SourcePane, showFindings */
/* global Costs, Timeline, VIEW_NAMES */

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

function describeView({ about }, view, least) {
  const [caption, ...warnings] = view.caption;
  const day = new Date(about.startMs).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  query("#caption").textContent = `${caption} · ${day}`;
  if (least) {
    warnings.push(`To keep this page small, calls under ${Number((100 * least).toPrecision(2))}% are merged into ` +
      "[small calls], which the graph's search and inversion cannot see into. Their callers' totals count them. " +
      "So do the table and the source, but not for a range of time.");
  }
  query("#warnings").replaceChildren(
    ...[...warnings, about.problem].filter(Boolean).map(text => make("p", "caution", text)));
}

function describeContents({ about, files }) {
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
    Object.assign(this, { profile, least: columns.least, range: null, chosen: null });
    this.functions = profile.functions.filter(Boolean);
    const stacks = this.stacks = new Stacks(columns, profile.functions);
    const weights = this.weights = new Weights(profile.about, 0);
    this.costs = new Costs(profile, stacks);
    describeContents(profile);
    showFindings(profile.findings, profile.about, place => this.openPlace(place));
    query("main").hidden = false;
    this.timeline = new Timeline(profile, columns.binsInSlice, weights, range => this.select(this.view, range));
    this.buttons = this.viewButtons();
    this.weigh(profile.views[0], null);
    this.source = new SourcePane(stacks, weights, (each, node) => this.open(each, node));
    this.table = new FunctionTable(this.functions, weights, each => this.open(each));
    this.flame = new FlameGraph(stacks, weights, frame => this.open(frame.function, frame.node));
    this.showChosen();
    query("#search").addEventListener("input", event => this.search(event.target.value));
    addEventListener("keydown", event => this.press(event));
  }

  /* By view. */
  viewButtons() {
    const { views } = this.profile;
    const buttons = new Map([...views].sort((a, b) => a.states - b.states).map(view => {
      const button = make("button", "", VIEW_NAMES[view.states].button,
        make("span", "faint", ` ${this.weights.amount(view.total)}`));
      button.type = "button";
      button.addEventListener("click", () => this.select(view, this.range));
      return [view, button];
    }));
    if (views.length > 1)
      query("#views").append(...buttons.values());
    return buttons;
  }

  weigh(view, range) {
    const { profile, stacks, weights } = this;
    stacks.select(view.states, range || { first: 0, end: Infinity });
    weights.whole = stacks.total[0];
    this.costs.assign(profile.views.indexOf(view), Boolean(range));
    if (view !== this.view) {
      weights.hasWaits = view.states > 1;
      weights.suffix = profile.views.length > 1 || weights.hasWaits ? ` ${VIEW_NAMES[view.states].suffix}` : "";
      describeView(profile, view, this.least);
      this.buttons.forEach((button, its) => button.setAttribute("aria-pressed", its === view));
      this.timeline.showStates(view.states);
    }
    this.timeline.showRange(range, weights.whole);
    Object.assign(this, { view, range });
  }

  /* `range` has the slices `first` and `end`, or is null for all the time. */
  select(view, range) {
    this.weigh(view, range);
    this.table.reload();
    this.flame.reload();
    this.search(query("#search").value);
    this.showChosen();
  }

  /* The source follows the hottest function, unless the reader chose one that still has time. */
  showChosen() {
    const each = this.chosen && this.chosen.total ? this.chosen : this.table.hottest;
    if (each)
      this.show(each);
    else
      this.source.clear("There are no samples in this selection.");
  }

  show(each, node, target) {
    this.source.show(each, node, target);
    this.table.mark(each);
  }

  /* Also scrolls, if the source would be out of sight. */
  open(each, node, target) {
    if (!each || !each.total)
      return;
    this.chosen = each;
    this.show(each, node, target);
    const { top } = query("#source").getBoundingClientRect();
    scrollBy(0, top < 0 ? top : Math.max(top + SOURCE_IN_SIGHT - innerHeight, 0));
  }

  /* A finding is of all the time, and may be of another state than is shown. */
  openPlace(place) {
    const namesakes = this.functions.filter(each => each.full === place.function || each.name === place.name);
    const holdsLine = ({ file, first, last }) => file.path === place.file && first <= place.line && place.line <= last;
    const each = namesakes.find(one => one.places.some(holdsLine)) || namesakes[0];
    if (!each)
      return;
    const { views } = this.profile;
    const holdsIt = this.costs.totalIn(each, views.indexOf(this.view)) >= place.weight_ns;
    this.select(holdsIt ? this.view : views.reduce((a, b) => a.states > b.states ? a : b), null);
    this.open(each, 0, { path: place.file, line: place.line });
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
      ["t", () => query("#tracks").focus()],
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
