/* Series as SVG, which stretches with the page and takes its colours from the style. A layer is {rates, colour},
 * with a rate for each bin. */
/* exported roundTop, peakOf, plotLayers, plotInstants */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const PLOT_SIZE = 1000;
/* A sample that is late makes a bin a little fuller than it can be. */
const TOLERATED_EXCESS = 1.08;

function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes))
    element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function stretched(...paths) {
  return makeSvg("svg", { viewBox: `0 0 ${PLOT_SIZE} ${PLOT_SIZE}`, preserveAspectRatio: "none" }, ...paths);
}

function stackUp(layers) {
  let below = null;
  return layers.map(({ rates }) => below = rates.map((rate, bin) => rate + (below ? below[bin] : 0)));
}

function peakOf(layers) {
  return Math.max(0, ...stackUp(layers).pop() || []);
}

/* A round rate at which a plot with that peak is full. */
function roundTop(peak, isTime) {
  const least = peak / TOLERATED_EXCESS || 1;
  if (isTime && least > 0.5 && least <= 16)
    return Math.ceil(least);
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(step => least <= step * power) || 10);
}

/* The layers lie on each other, the first lowest. */
function plotLayers(clock, layers, top) {
  const x = bin => (PLOT_SIZE * clock.edge(bin) / clock.length).toFixed(2);
  const paths = stackUp(layers).map((sums, i) => {
    const steps = sums.map((sum, bin) => `V${Math.round(PLOT_SIZE * (1 - Math.min(sum / top, 1)))}H${x(bin + 1)}`);
    const path = makeSvg("path", { d: `M0 ${PLOT_SIZE}${steps.join("")}V${PLOT_SIZE}Z` });
    path.style.setProperty("--colour", `var(--${layers[i].colour})`);
    return path;
  });
  return stretched(...paths.reverse());
}

/* A line in each bin that has a count. */
function plotInstants(clock, counts) {
  const lines = counts.map((count, bin) =>
    count ? `M${PLOT_SIZE * (clock.edge(bin) + clock.duration(bin) / 2) / clock.length} 0V${PLOT_SIZE}` : "");
  return stretched(makeSvg("path", { class: "marks", d: lines.join("") }));
}
