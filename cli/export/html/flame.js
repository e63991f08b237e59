/* The flame graph's state, and what the pointer and the keys do to it. Callers are above. */
/* global query, make, showTooltip, ROW_HEIGHT, layOutFlame, paintFlame */
/* exported FlameGraph */

const ROWS_AHEAD = 60;
const LEAST_ROWS = 10;
const SLIVER_WIDTH = 6;
const MOST_SHARE_OF_WINDOW = 0.44;

class FlameGraph {
  /* `onOpen` gets the frame that was clicked. */
  constructor(stacks, weights, onOpen) {
    Object.assign(this, { stacks, weights, onOpen, test: null });
    this.scroller = query("#scroller");
    this.canvas = query("#scroller canvas");
    this.roots = { topDown: stacks.topDown(), inverted: stacks.inverted() };
    this.fitWindow();
    this.invert(false);

    this.canvas.addEventListener("mousemove", event => this.hover(event));
    this.canvas.addEventListener("mouseleave", () => query("#tooltip").hidden = true);
    this.canvas.addEventListener("click", event => this.open(this.frameAt(event)));
    this.scroller.addEventListener("keydown", event => this.press(event));
    this.scroller.addEventListener("scroll", () => this.draw());
    query("#invert").addEventListener("click", () => this.invert(!this.isInverted));
    query("#reset").addEventListener("click", () => this.reset());
    addEventListener("resize", () => this.fitWindow());
    new ResizeObserver(() => this.draw()).observe(this.scroller);
  }

  /* The height does not change with the zoom, so that nothing moves under the pointer. Rows that
   * have only slivers are left to scrolling. */
  fitWindow() {
    const most = Math.floor(innerHeight * MOST_SHARE_OF_WINDOW / ROW_HEIGHT);
    const rows = layOutFlame(this.roots.topDown, this.scroller.clientWidth / SLIVER_WIDTH, most).length;
    this.scroller.style.height = `${Math.max(rows, LEAST_ROWS) * ROW_HEIGHT}px`;
  }

  /* After the stacks were weighed anew. The zoom stays as far as its path has time. */
  reload() {
    const path = [];
    for (let frame = this.zoomed; frame.parent; frame = frame.parent)
      path.unshift(frame.function);
    this.roots = { topDown: this.stacks.topDown(), inverted: this.stacks.inverted() };
    let frame = this.isInverted ? this.roots.inverted : this.roots.topDown;
    for (const wanted of path) {
      const child = frame.children.find(each => each.function === wanted);
      if (!child)
        break;
      frame = child;
    }
    this.zoomed = frame;
    this.moveTo(frame);
  }

  invert(isInverted) {
    this.isInverted = isInverted;
    query("#invert").setAttribute("aria-pressed", isInverted);
    this.reset();
  }

  reset() {
    this.zoomed = this.isInverted ? this.roots.inverted : this.roots.topDown;
    this.moveTo(this.zoomed);
  }

  /* `test` takes a function, or is null. */
  search(test) {
    this.test = test;
    this.draw();
  }

  open(frame) {
    if (!frame)
      return;
    query("#tooltip").hidden = true;
    this.zoomed = frame;
    this.moveTo(frame);
    this.onOpen(frame);
  }

  moveTo(frame) {
    const { scroller } = this;
    const y = frame.depth * ROW_HEIGHT;
    this.cursor = frame;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, y + ROW_HEIGHT - scroller.clientHeight), y);
    query("#frame").textContent = `${frame.function.name}: ${this.weights.both(frame.total)}` +
      (frame.parent ? "" : `. ${this.isInverted ? "Callees" : "Callers"} are above.`);
    query("#reset").disabled = !this.zoomed.parent;
    this.draw();
  }

  draw() {
    const { scrollTop: top, clientWidth: width, clientHeight: height } = this.scroller;
    this.rows = layOutFlame(this.zoomed, width, (top + height) / ROW_HEIGHT + ROWS_AHEAD);
    query("#extent").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    const { rows, zoomed, test, weights } = this;
    const cursor = this.cursor.parent ? this.cursor : null;
    paintFlame(this.canvas, { rows, zoomed, cursor, test, weights, top, width, height });
  }

  frameAt(event) {
    const row = this.rows[Math.floor((event.offsetY + this.scroller.scrollTop) / ROW_HEIGHT)] || [];
    const box = row.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width);
    return box && box.frame;
  }

  hover(event) {
    const frame = this.frameAt(event);
    query("#tooltip").hidden = !frame;
    this.canvas.style.cursor = frame ? "pointer" : "";
    if (!frame)
      return;
    const { name, binary, places } = frame.function;
    const origin = [frame.inlined && "inlined", places.length && places[0].file.name, binary];
    showTooltip(event, make("b", "", name), make("p", "", this.weights.both(frame.total)),
      make("p", "faint", origin.filter(Boolean).join(" · ")));
  }

  framesInRow(depth) {
    return (this.rows[depth] || []).map(box => box.frame).filter(Boolean);
  }

  press(event) {
    const { cursor } = this;
    const row = this.framesInRow(cursor.depth);
    const targets = new Map([
      ["ArrowUp", cursor.parent],
      ["ArrowDown", this.framesInRow(cursor.depth + 1).find(frame => frame.parent === cursor)],
      ["ArrowLeft", row[row.indexOf(cursor) - 1]],
      ["ArrowRight", row[row.indexOf(cursor) + 1]],
    ]);
    if (event.altKey || event.ctrlKey || event.metaKey)
      return;
    if (targets.has(event.key))
      this.moveTo(targets.get(event.key) || cursor);
    else if (event.key === "Enter" || event.key === " ")
      this.open(cursor);
    else if (event.key === "Escape")
      this.reset();
    else
      return;
    event.preventDefault();
  }
}
