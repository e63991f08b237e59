/* The call tree, and the frames that the graph draws from it. stacks.h and cells.h have the layout.
 *
 * Nodes are numbered in preorder, and those below node i are i + 1 up to end[i]. Node 0 is the root.
 * A frame's children are made when first asked for, since a whole inverted tree can be huge.
 */
/* exported Stacks */

const FLAG_INLINED = 1;
const FLAG_OWN = 2;
const ROOT_FUNCTION = { name: "all", kind: 3, places: [] };
const LEFT_OUT_FUNCTION = { name: "[small calls]", kind: 3, places: [] };

class Frame {
  /* `node` is one of the nodes that it stands for. `expand` gives its children in any order. */
  constructor(parent, stacks, node, total, expand) {
    Object.assign(this, { parent, node, total, expand });
    this.depth = parent ? parent.depth + 1 : 0;
    this.function = stacks.functionAt(node);
    this.inlined = Boolean(stacks.inlined[node]);
  }

  /* Heaviest first. */
  get children() {
    if (this.expand)
      this.expanded = this.expand(this).sort((a, b) => b.total - a.total);
    this.expand = null;
    return this.expanded;
  }
}

class Stacks {
  constructor(columns, functions) {
    const count = columns.site.length;
    const byNode = values => new Int32Array(count).map((_, node) => values[columns.site[node]]);
    const flags = byNode(columns.flags);
    Object.assign(this, { count, functions, columns, numbers: byNode(columns.function) });
    Object.assign(this, { lines: byNode(columns.line), inlined: flags.map(each => each & FLAG_INLINED) });
    this.isOwn = flags.map(each => each & FLAG_OWN);
    this.parent = new Int32Array(count);
    this.end = new Int32Array(count).map((_, node) => node + 1);
    for (let node = 1; node < count; node++) {
      let parent = node - 1;
      for (let rise = columns.rise[node]; rise > 0; rise--)
        parent = this.parent[parent];
      this.parent[node] = parent;
    }
    for (let node = count - 1; node > 0; node--)
      this.end[this.parent[node]] = Math.max(this.end[this.parent[node]], this.end[node]);
  }

  /* Weighs the nodes by a set of states, and by the slices from `first` up to `end`. This voids all frames. */
  select(states, { first, end }) {
    const { cells, step, weight } = this.columns;
    this.self = new Float64Array(this.count);
    for (let node = 0, cell = 0; node < this.count; node++) {
      for (let left = cells[node], slot = 0; left > 0; left--, cell++) {
        slot += step[cell];
        if (states >> (slot & 3) & 1 && slot >> 2 >= first && slot >> 2 < end)
          this.self[node] += weight[cell];
      }
    }
    this.total = this.self.slice();
    for (let node = this.count - 1; node > 0; node--)
      this.total[this.parent[node]] += this.total[node];
  }

  functionAt(node) {
    return node ? this.functions[this.numbers[node]] || LEFT_OUT_FUNCTION : ROOT_FUNCTION;
  }

  /* `nodes` are the lines of one function under one path of callers. */
  topDown(parent = null, nodes = [0]) {
    const heaviest = nodes.reduce((best, node) => this.total[node] > this.total[best] ? node : best);
    const frame = new Frame(parent, this, heaviest, this.weightOf(nodes), () => {
      const groups = new Map();
      for (const node of nodes) {
        for (let child = node + 1; child < this.end[node]; child = this.end[child]) {
          const number = this.numbers[child];
          if (this.total[child])
            (groups.get(number) || groups.set(number, []).get(number)).push(child);
        }
      }
      return [...groups.values()].map(group => this.topDown(frame, group));
    });
    frame.inlined = nodes.every(node => this.inlined[node]);
    return frame;
  }

  /* The root's children are where the samples fell, and theirs are their callers. */
  inverted() {
    const nodes = [];
    for (let node = 1; node < this.count; node++) {
      if (this.self[node])
        nodes.push(node);
    }
    return new Frame(null, this, 0, this.total[0],
      frame => this.mergeByFunction(frame, nodes, nodes.map(node => this.self[node])));
  }

  mergeByFunction(parent, nodes, weights) {
    const groups = new Map();
    nodes.forEach((node, i) => {
      if (!node)
        return;
      if (!groups.has(this.numbers[node]))
        groups.set(this.numbers[node], { callers: [], weights: [], total: 0, most: 0, inlined: 1 });
      const group = groups.get(this.numbers[node]);
      group.callers.push(this.parent[node]);
      group.weights.push(weights[i]);
      group.total += weights[i];
      group.inlined &= this.inlined[node];
      if (weights[i] > group.most)
        Object.assign(group, { node, most: weights[i] });
    });
    return [...groups.values()].map(group => {
      const expand = frame => this.mergeByFunction(frame, group.callers, group.weights);
      const frame = new Frame(parent, this, group.node, group.total, expand);
      frame.inlined = Boolean(group.inlined);
      return frame;
    });
  }

  /* The outermost nodes whose function passes `test`. No sample is under two of them. */
  outermost(test) {
    const nodes = [];
    for (let node = 1; node < this.count; node++) {
      if (this.total[node] && test(this.functionAt(node))) {
        nodes.push(node);
        node = this.end[node] - 1;
      }
    }
    return nodes;
  }

  weightOf(nodes) {
    return nodes.reduce((sum, node) => sum + this.total[node], 0);
  }

  /* Of {function, node, total}, heaviest first. Calls from within itself are not counted again. */
  callersOf(wanted) {
    const nodes = this.outermost(each => each === wanted);
    return this.mergeByFunction(null, nodes.map(node => this.parent[node]),
      nodes.map(node => this.total[node])).sort((a, b) => b.total - a.total);
  }
}
