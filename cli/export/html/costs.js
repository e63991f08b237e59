/* Gives each function and line its total, own and self for what is selected. For all the time those come with the
 * data, and for a range they are summed from the stacks. */
/* exported Costs */

const NO_NOTES = [];

/* {total, own, self}, each by the number that `numbers` gives a node. A sample counts once in a total. */
function sumCosts(stacks, numbers, count) {
  const [total, own, self] = [0, 1, 2].map(() => new Float64Array(count));
  const countedUntil = new Int32Array(count);
  const ownNodes = new Int32Array(stacks.count);
  for (let node = 1; node < stacks.count; node++) {
    const number = numbers[node];
    const isLeftOut = stacks.numbers[node] < 0;
    if (!stacks.total[node] || isLeftOut) {
      node = stacks.end[node] - 1;
      continue;
    }
    if (node >= countedUntil[number]) {
      total[number] += stacks.total[node];
      countedUntil[number] = stacks.end[node];
    }
    ownNodes[node] = stacks.isOwn[node] ? node : ownNodes[stacks.parent[node]];
    self[number] += stacks.self[node];
    if (ownNodes[node])
      own[numbers[ownNodes[node]]] += stacks.self[node];
  }
  return { total, own, self };
}

class Costs {
  /* It turns each file's lines into objects. */
  constructor({ functions, files }, stacks) {
    Object.assign(this, { stacks, functionCount: functions.length, functions: functions.filter(Boolean) });
    functions.forEach((each, id) =>
      each && Object.assign(each, { id, byView: [[each.total, each.own, each.self], ...each.others] }));
    for (const file of files) {
      file.lines = file.lines.map(([number, total, own, self, notes, id, others]) =>
        ({ number, id, byView: [[total, own, self, notes], ...others] }));
    }
    this.lines = files.flatMap(file => file.lines);
    this.lineCount = stacks.columns.line.reduce((most, id) => Math.max(most, id), 0) + 1;
  }

  totalIn(each, view) {
    return each.byView[view][0];
  }

  /* For a range, the stacks have been weighed for it. */
  assign(view, isRange) {
    const { stacks } = this;
    this.assignTo(this.functions, view, isRange && sumCosts(stacks, stacks.numbers, this.functionCount));
    this.assignTo(this.lines, view, isRange && sumCosts(stacks, stacks.lines, this.lineCount));
  }

  /* A line's notes are of all its time, so they hold only in a range that has all of that. */
  assignTo(list, view, sums) {
    for (const each of list) {
      const [total, own, self, notes] = each.byView[view];
      each.total = sums ? sums.total[each.id] || 0 : total;
      each.own = sums ? sums.own[each.id] || 0 : own;
      each.self = sums ? sums.self[each.id] || 0 : self;
      each.notes = each.total === total ? notes : NO_NOTES;
    }
  }
}
