// @ts-check
// What the mouse and the keys do.

const search = /** @type {HTMLInputElement} */ (byId("search"));
const byThread = /** @type {HTMLInputElement} */ (byId("threads"));
const reset = /** @type {HTMLButtonElement} */ (byId("reset"));

/** @param {Box | null | undefined} box */
function select(box) {
  if (!box) return;
  view.selected = box;
  // Zooms out until it is in the picture, and then in if it is too narrow.
  const holds = (/** @type {Box} */ outer) =>
    outer.depth <= box.depth && outer.start <= box.start && box.start < outer.start + outer.weight;
  if (!isShown(box)) {
    while (view.zoomed.parent && !holds(view.zoomed)) view.zoomed = view.zoomed.parent;
    if (!isShown(box)) view.zoomed = box;
  }
  reset.disabled = !view.zoomed.parent;
  layOut();
  scrollToBox(box);
  draw();
  showStatus(box);
  showDetails(box.frame);
  markRow(box.frame);
}

/** Selects the box in which the frame has the most weight of its own, or else the widest. */
function selectFrame(/** @type {Frame | undefined} */ frame) {
  const own = (/** @type {Box} */ box) =>
    box.weight -
    sum(box.children.filter((child) => child.frame.kind === "method").map((child) => child.weight));
  const boxes = view.boxes.filter((box) => box.frame === frame).map((box) => ({ box, own: own(box) }));
  const best = boxes.sort((a, b) => b.own - a.own || b.box.weight - a.box.weight)[0];
  if (best) return select(best.box);
  // The graph may have had no room for it.
  if (frame) (showDetails(frame), markRow(frame));
}

/** @param {Box} box */
function zoom(box) {
  view.zoomed = box;
  select(box);
}

function zoomOut() {
  view.zoomed = view.boxes[0];
  select(isShown(view.selected) ? view.selected : view.zoomed);
}

/** @param {number} step */
function moveSideways(step) {
  const siblings = view.selected.parent?.children ?? [];
  select(siblings[siblings.indexOf(view.selected) + step]);
}

/** @param {number} step */
function moveInTable(step) {
  const listed = [...rows.keys()];
  const at = listed.findIndex((frame) => rows.get(frame)?.classList.contains("selected"));
  selectFrame(listed[at < 0 ? 0 : at + step]);
}

const matchingBoxes = () => outermost(view.boxes[0], (frame) => view.matches.has(frame));

/** @param {number} step */
function moveToMatch(step) {
  const found = matchingBoxes();
  const at = found.indexOf(view.selected);
  select(found.at(at < 0 ? 0 : (at + step) % found.length));
}

function runSearch() {
  const wanted = search.value.trim().toLowerCase();
  const fits = (/** @type {Frame} */ frame) => (frame.package + frame.name).toLowerCase().includes(wanted);
  view.matches = new Set(wanted ? profile.frames.filter(fits) : []);
  const found = matchingBoxes();
  const result = `${percent(sum(found.map((box) => box.weight)))} in ${counted(found.length, "place")}`;
  byId("matches").textContent = wanted && (found.length > 0 ? result : "no match");
  showRows(wanted !== "");
  markRow(view.selected.frame);
  draw();
}

function showTree() {
  const frame = view.selected?.frame ?? methods[0];
  view.boxes = boxesOf(byThread.checked);
  view.zoomed = view.selected = view.boxes[0];
  runSearch();
  select(view.zoomed);
  if (frame?.kind === "method") selectFrame(frame);
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowUp: () => select(view.selected.parent),
  ArrowDown: () => select(view.selected.children[0]),
  ArrowLeft: () => moveSideways(-1),
  ArrowRight: () => moveSideways(1),
  Home: () => select(view.boxes[0]),
  End() {
    let box = view.selected;
    while (box.children.length > 0) box = box.children[0];
    select(box);
  },
  Enter: () => zoom(view.selected),
  Escape: zoomOut,
  "/": () => search.focus(),
  n: () => moveToMatch(1),
  N: () => moveToMatch(-1),
  j: () => moveInTable(1),
  k: () => moveInTable(-1),
  t: () => byThread.click(),
};

/** @param {KeyboardEvent} event */
function actionFor({ key, target, ctrlKey, altKey, metaKey }) {
  if (ctrlKey || altKey || metaKey) return undefined;
  if (target === search) {
    if (key === "Enter") return () => (moveToMatch(1), graph.focus());
    if (key === "Escape") return () => ((search.value = ""), runSearch(), graph.focus());
    return undefined;
  }
  if (target instanceof HTMLButtonElement && key === "Enter") return undefined;
  if (target === byId("details") && /^(Arrow|Home|End)/.test(key)) return undefined;
  if (target === byId("methods") && key === "ArrowDown") return KEYS.j;
  if (target === byId("methods") && key === "ArrowUp") return KEYS.k;
  return KEYS[key];
}

addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
canvas.onclick = (event) => {
  const box = boxAt(event);
  if (box) zoom(box);
};
canvas.onmousemove = (event) => showStatus(boxAt(event) ?? view.selected);
canvas.onmouseleave = () => showStatus(view.selected);
graph.onscroll = draw;
search.oninput = runSearch;
byThread.onchange = showTree;
reset.onclick = zoomOut;

const what = profile.measure === "processor" ? "of processor time" : "allocated";
document.title = `${profile.program} · bromo profile`;
byId("program").textContent = profile.program;
byId("summary").textContent =
  `${amount(profile.total)} ${what} in ${profile.seconds.toFixed(1)} s · ${counted(profile.samples, "sample")}`;
const remarks = profile.samples > 0 ? profile.remarks : ["There are no samples.", ...profile.remarks];
Object.assign(byId("notice"), { textContent: remarks.join(" "), hidden: remarks.length === 0 });
byId("legend").append(...TIERS.map((name, tier) => element("span", swatch(TIER_COLOURS[tier]), name)));
showTree();
graph.scrollTop = 0;
draw();
new ResizeObserver(() => (layOut(), draw())).observe(graph);
