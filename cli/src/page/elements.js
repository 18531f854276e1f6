// @ts-check
// Making elements. All that comes from the program is added as text, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @param {string} tag a name, and then classes: `div.row.current`
 * @param {Child[]} children
 */
function element(tag, ...children) {
  const [name, ...classes] = tag.split(".").filter(Boolean);
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));
/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {number} number */
const grouped = (number) => number.toLocaleString("en");
/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {string} tag
 * @param {() => void} action
 * @param {Child[]} children
 */
function button(tag, action, ...children) {
  const made = element(`button${tag}`, ...children);
  made.onclick = action;
  return made;
}
