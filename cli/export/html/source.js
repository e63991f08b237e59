/* One function's costs, callers and annotated source. sources.h has the layout of a file. */
/* global query, make, linkButton, highlightLines */
/* exported SourcePane */

const CONTEXT_LINES = 3;
const MOST_CALLERS = 4;
const MOST_CALLER_ROWS = 50;
const LINES_ABOVE_TARGET = 5;

function hasText(each) {
  return each.places.some(place => place.file.excerpts.length);
}

function isOwnCode(each) {
  return each.places.some(place => place.file.own);
}

/* Of {number, code, total, own, self, notes}, in order. A line may lack its code, or its costs. */
function linesOf({ file, first, last }) {
  const lines = new Map();
  const lineAt = number => lines.get(number) || lines.set(number, { number, notes: [] }).get(number);
  for (const [start, text] of file.excerpts) {
    const from = Math.max(first - start, 0);
    const wanted = text.split("\n").slice(from, Math.max(last + CONTEXT_LINES + 1 - start, 0));
    if (wanted.length)
      highlightLines(wanted.join("\n"), file.path).forEach((code, i) => lineAt(start + from + i).code = code);
  }
  for (const { number, total, own, self, notes } of file.lines) {
    if (lines.has(number) || (number >= first && number <= last))
      Object.assign(lineAt(number), { total, own, self, notes });
  }
  return [...lines.values()].sort((a, b) => a.number - b.number);
}

class SourcePane {
  /* `onOpen` gets a caller that was chosen, and a node of it. */
  constructor(stacks, weights, onOpen) {
    Object.assign(this, { stacks, weights, onOpen, pane: query("#source") });
  }

  /* For code without source, it shows the nearest caller that has some, the user's before a library's: on the way
   * from `node`, or else from the heaviest caller. `target` is {path, line}, or else the costliest line. */
  show(each, node, target) {
    const callers = this.stacks.callersOf(each);
    const above = [];
    for (let at = node || (callers.length && callers[0].node); at && !hasText(each); at = this.stacks.parent[at])
      above.push(this.stacks.functionAt(at));
    const readable = above.filter(hasText);
    const shown = readable.find(isOwnCode) || readable[0] || each;

    const hasLines = shown.places.length > 0;
    const scrolls = make("div", "scrolls", hasLines ? this.listing(shown, target) : this.callerTable(callers));
    scrolls.tabIndex = 0;
    this.pane.replaceChildren(...this.heading(each, hasLines ? callers : []),
      ...this.warnings(each, shown).map(text => make("p", "caution", text)), scrolls);
    const row = scrolls.querySelector(".target");
    if (row)
      scrolls.scrollTop = row.offsetTop - (LINES_ABOVE_TARGET + 1) * row.offsetHeight;
  }

  clear(text) {
    this.pane.replaceChildren(make("div", "bar faint", text));
  }

  callerLink(caller, text) {
    return linkButton(text, () => this.onOpen(caller.function, caller.node));
  }

  callerTable(callers) {
    const rows = callers.slice(0, MOST_CALLER_ROWS).map(caller => make("tr", "",
      this.weights.cell(caller.total), make("td", "", this.callerLink(caller, caller.function.name))));
    return make("table", "caller-table",
      make("thead", "", make("tr", "", make("th", "", "Share"), make("th", "", "Called from"))),
      make("tbody", "", ...rows));
  }

  heading(each, callers) {
    const { weights } = this;
    const costs = [`total ${weights.both(each.total)}`, each.own && `own ${weights.share(each.own)}`,
      each.self && `self ${weights.share(each.self)}`];
    const links = callers.slice(0, MOST_CALLERS).map(
      caller => this.callerLink(caller, `${caller.function.name} ${weights.share(caller.total)}`));
    return [
      make("div", "bar", make("h2", "cut", each.name), make("output", "", costs.filter(Boolean).join(" · "))),
      each.full && each.full !== each.name && make("p", "full faint", each.full),
      links.length && make("p", "callers faint cut", "Called from", ...links),
    ].filter(Boolean);
  }

  warnings(each, shown) {
    const texts = shown.places.flatMap(place => place.file.warnings);
    const nearest = isOwnCode(shown) ? "in your code" : "that has";
    if (shown !== each)
      texts.unshift(`${each.name} has no source here. This is its nearest caller ${nearest}: ${shown.name}.`);
    else if (!each.places.length)
      texts.push(`${each.name} has no line information in ${each.module || "its binary"}.`);
    return [...new Set(texts)];
  }

  listing(each, target) {
    const isOwn = each.places[0].file.own;
    const headings = ["Total", isOwn ? "Own" : "Self", "Line", ""].map(text => make("th", "", text));
    const body = make("tbody");
    let best = { rank: 0 };
    for (const place of each.places) {
      const path = make("th", "", place.file.path);
      path.colSpan = headings.length;
      body.append(make("tr", "", path));
      let previous = place.first;
      for (const line of linesOf(place)) {
        if (line.number > previous + 1)
          body.append(make("tr", "", make("td"), make("td"), make("td", "number-cell", "⋯"), make("td")));
        previous = line.number;
        const row = body.appendChild(this.row(line, isOwn ? line.own : line.self, each));
        const isTarget = target && target.path === place.file.path && target.line === line.number;
        const rank = isTarget ? Infinity : line.number <= place.last && line.total;
        best = rank > best.rank ? { rank, row } : best;
      }
    }
    if (best.row)
      best.row.classList.add("target");
    return make("table", "", make("thead", "", make("tr", "", ...headings)), body);
  }

  row(line, weight, each) {
    const { weights } = this;
    const notes = line.notes.map(([text, part]) => `${text} ${weights.share(part)}`).join(", ");
    const row = make("tr", "", make("td", "", weights.share(line.total)), make("td", "", weights.share(weight)),
      make("td", "number-cell", String(line.number)),
      make("td", "", make("code", "", ...line.code || []), notes && make("span", "note", notes)));
    row.style.setProperty("--glow", 0.3 * Math.sqrt(Math.min((line.total || 0) / each.total, 1)));
    return row;
  }
}
