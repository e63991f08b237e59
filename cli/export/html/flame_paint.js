/* Paints the rows of the graph that are in sight. */
/* global ROW_HEIGHT */
/* exported paintFlame */

const TEXT_INSET = 5;
const KIND_UNNAMED = 3;

/* From -1 to 1, and the same wherever the name is. */
function shadeOf(name) {
  let hash = 7;
  for (let i = 0; i < name.length; i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return hash / 504 - 1;
}

function colourOf(theme, frame) {
  const { kind, name } = frame.function;
  const hue = Number(theme(`--hue-${kind}`)) + 11 * shadeOf(name);
  const saturation = kind === KIND_UNNAMED ? 12 : theme("--saturation") - 12 * kind;
  return `hsl(${hue} ${saturation}% ${theme(frame.inlined ? "--inlined-lightness" : "--lightness")}%)`;
}

/* A name gives up its outer scopes first. */
function fitLabel(name, columns) {
  while (name.length > columns && name.includes("::"))
    name = name.slice(name.indexOf("::") + 2);
  return name.length <= columns ? name : `${name.slice(0, columns - 1)}…`;
}

/* The share goes at the right end, if the whole name leaves room for it. */
function paintLabel(context, view, { frame, x, width }, y) {
  const columns = Math.floor((width - 2 * TEXT_INSET) / view.columnWidth);
  if (columns < 3)
    return;
  const { name } = frame.function;
  context.fillText(fitLabel(name, columns), x + TEXT_INSET, y, width - 2 * TEXT_INSET);
  const share = view.weights.share(frame.total);
  if (name.length + share.length + 2 <= columns)
    context.fillText(share, x + width - TEXT_INSET - share.length * view.columnWidth, y);
}

function paintBox(context, theme, view, box, y) {
  const { frame, x } = box;
  const width = box.width - Math.min(1, box.width / 4);
  const faded = !frame || frame.depth < view.zoomed.depth || (view.test && !view.test(frame.function));
  context.fillStyle = faded ? theme("--box-faded") : colourOf(theme, frame);
  context.beginPath();
  context.roundRect(x, y, width, ROW_HEIGHT - 1, 3);
  context.fill();
  if (frame && frame === view.cursor) {
    context.strokeStyle = theme("--text");
    context.strokeRect(x + 1, y + 1, Math.max(width - 2, 0), ROW_HEIGHT - 3);
  }
  context.fillStyle = theme(faded ? "--faint" : "--box-text");
  if (frame)
    paintLabel(context, view, box, y + ROW_HEIGHT / 2);
}

/* `view` has rows, zoomed, cursor, test (of a search, or null), weights, top, width and height. */
function paintFlame(canvas, view) {
  const style = getComputedStyle(canvas);
  const known = {};
  const theme = name => known[name] || (known[name] = style.getPropertyValue(name).trim());
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  canvas.style.height = `${view.height}px`;

  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { font: `11.5px ${theme("--mono")}`, textBaseline: "middle", lineWidth: 2 });
  const measured = { ...view, columnWidth: context.measureText("m").width };
  const first = Math.floor(view.top / ROW_HEIGHT);
  view.rows.slice(first, first + Math.ceil(view.height / ROW_HEIGHT) + 1).forEach((row, i) => {
    for (const box of row)
      paintBox(context, theme, measured, box, (first + i) * ROW_HEIGHT - view.top);
  });
}
