/* Where the graph's boxes go. */
/* exported ROW_HEIGHT, layOutFlame */

const ROW_HEIGHT = 20;
const LEAST_BOX_WIDTH = 1;

function addChildren(row, box, scale) {
  let x = box.x;
  let narrow = 0;
  for (const frame of box.frame.children) {
    const width = frame.total * scale;
    if (width < LEAST_BOX_WIDTH) {
      narrow += width;
      continue;
    }
    row.push({ frame, x, width });
    x += width;
  }
  if (narrow >= LEAST_BOX_WIDTH)
    row.push({ frame: null, x, width: narrow });
}

/* The boxes {frame, x, width} of each row, with `zoomed` and its callers at the full width. A box
 * without a frame stands for siblings that are too narrow to draw. */
function layOutFlame(zoomed, width, mostRows) {
  const rows = [];
  for (let frame = zoomed; frame; frame = frame.parent)
    rows[frame.depth] = [{ frame, x: 0, width }];
  while (rows.length < mostRows) {
    const row = [];
    for (const box of rows[rows.length - 1].filter(each => each.frame))
      addChildren(row, box, width / zoomed.total);
    if (!row.length)
      break;
    rows.push(row);
  }
  return rows;
}
