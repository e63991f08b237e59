/* Builds the page's elements. Strings only ever become text, never markup. */
/* exported query, make, linkButton, showTooltip */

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

/* Beside the pointer of `event`, and within the window. */
function showTooltip(event, ...children) {
  const tooltip = query("#tooltip");
  tooltip.hidden = false;
  tooltip.replaceChildren(...children.filter(Boolean));
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  const below = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.min(event.clientX + 12, room)}px`;
  tooltip.style.top = `${event.clientY + (below ? 18 : -8 - tooltip.offsetHeight)}px`;
}
