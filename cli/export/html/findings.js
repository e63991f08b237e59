/* What profctl explain says, from its JSON. */
/* global query, make, linkButton, Weights */
/* exported showFindings */

function placeLine(place, onOpen) {
  const label = place.line ? `${place.file.split("/").pop()}:${place.line}` : place.name;
  return make("div", "place", linkButton(label, () => onOpen(place)),
    make("code", "cut", place.text && place.text.trim()));
}

function costCard(finding, weights, onOpen) {
  const [first, ...others] = finding.places.map(place => placeLine(place, onOpen));
  const share = make("strong", "", weights.share(finding.weight_ns));
  share.title = `${weights.amount(finding.weight_ns)} of ${weights.amount(weights.whole)}`;
  return make("article", "finding panel", share, make("h3", "", finding.title), first,
    make("p", "", finding.remedy),
    make("details", "", make("summary", "", "Evidence"), ...others, make("p", "", finding.evidence)));
}

function caveatLine(finding, weights) {
  const summary = finding.title + (weights.whole ? ` (affects ${weights.share(finding.weight_ns)})` : "");
  return make("details", "caution", make("summary", "", summary),
    make("p", "", `${finding.evidence} ${finding.remedy}`));
}

/* `onOpen` gets the place that was chosen. */
function showFindings(findings, about, onOpen) {
  const weightsOf = finding => new Weights(about, finding.whole_ns);
  const costs = findings.filter(each => !each.caveat).map(each => costCard(each, weightsOf(each), onOpen));
  const caveats = findings.filter(each => each.caveat).map(each => caveatLine(each, weightsOf(each)));
  query("#findings").append(...costs.length ? [make("div", "costs", ...costs)] : [], ...caveats);
}
