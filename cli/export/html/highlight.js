/* Colours source with Prism's tokens. */
/* global Prism, make */
/* exported highlightLines */

const LANGUAGES = [
  [/\.c$/, "c"], [/\.mm?$/, "objectivec"], [/\.go$/, "go"], [/\.rs$/, "rust"],
  [/\.f(or|\d\d)?$/i, "fortran"], [/(\/[^./]+|\.(h|hh|hpp|hxx|cc|cpp|cxx|C|tcc|inl|ipp|cu))$/, "cpp"],
];

function addTokens(lines, tokens, type) {
  for (const token of [].concat(tokens)) {
    if (typeof token !== "string") {
      addTokens(lines, token.content, token.type);
      continue;
    }
    token.split("\n").forEach((piece, i) => {
      if (i)
        lines.push([]);
      lines[lines.length - 1].push(type ? make("span", type, piece) : piece);
    });
  }
}

/* For each line of `text`, its strings and elements. */
function highlightLines(text, path) {
  const language = LANGUAGES.find(([pattern]) => pattern.test(path));
  const lines = [[]];
  addTokens(lines, language ? Prism.tokenize(text, Prism.languages[language[1]]) : text);
  return lines;
}
