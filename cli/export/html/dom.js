/* Builds the page's elements. Strings only ever become text, never markup. */
/* exported query, make, linkButton */

function query(selector) {
  return document.querySelector(selector);
}

/* Children that are null, false or empty are left out. */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className)
    element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function linkButton(text, onClick) {
  const button = make("button", "link cut", text);
  button.type = "button";
  button.addEventListener("click", onClick);
  return button;
}
