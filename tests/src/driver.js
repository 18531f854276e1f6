// What the checks of the page use. They see the page as its user does, and none of its script.
const all = (selector) => [...document.querySelectorAll(selector)];
const words = (node) =>
  [...node.childNodes]
    .map((child) => child.textContent.trim())
    .filter(Boolean)
    .join(" ");
const texts = (selector) => all(selector).map(words);
const keys = (...names) =>
  names.forEach((key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })));
const place = () => `${texts("#code-name")} ${texts("#code .current, #code .failed").at(-1)}`;
const click = (selector, text) =>
  all(selector)
    .find((node) => words(node).includes(text))
    .click();

function expect(found, wanted) {
  const fits =
    wanted instanceof RegExp ? wanted.test(found) : JSON.stringify(found) === JSON.stringify(wanted);
  if (!fits)
    throw new Error(
      `expected ${wanted instanceof RegExp ? wanted : JSON.stringify(wanted)}, found ${JSON.stringify(found)}`,
    );
}

function until(key, wanted) {
  for (let presses = 0; presses < 200 && !place().includes(wanted); presses++) keys(key);
  expect(place().includes(wanted) || place(), true);
}

function report(checks) {
  const errors = [];
  addEventListener("error", (event) => errors.push(event.message));
  try {
    checks();
  } catch (error) {
    errors.push(error.stack);
  }
  document.head.replaceChildren();
  document.body.replaceChildren(errors.join("\n") || "all checks passed");
}
