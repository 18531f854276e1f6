// @ts-check
// The flame graph, with callers above their callees. Only what is in view and wide enough to see is drawn.

const ROW = 19;
/** In pixels. */
const NARROWEST = 0.4;
const NARROWEST_NAMED = 26;

const view = {
  /** @type {Box[]} */
  boxes: [],
  /** The box that has the whole width. */
  zoomed: /** @type {Box} */ (/** @type {unknown} */ (null)),
  selected: /** @type {Box} */ (/** @type {unknown} */ (null)),
  /** @type {Set<Frame>} */
  matches: new Set(),
};

const graph = byId("graph");
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const rootStyle = getComputedStyle(document.documentElement);
/** @param {string} name */
const colour = (name) => rootStyle.getPropertyValue(`--${name}`);
const TIER_COLOURS = TIERS.map((_, tier) => colour(`tier${tier}`));

/**
 * Visits each box that is wide enough, with its left edge and its width.
 * @param {(box: Box, left: number, width: number) => void} visit
 */
function eachShown(visit) {
  const { zoomed } = view;
  const scale = graph.clientWidth / (zoomed.weight || 1);
  for (let box = zoomed.parent; box; box = box.parent) visit(box, 0, graph.clientWidth);
  for (let work = [zoomed], box; (box = work.pop());) {
    visit(box, (box.start - zoomed.start) * scale, box.weight * scale);
    for (const child of box.children) {
      if (child.weight * scale < NARROWEST) break;
      work.push(child);
    }
  }
}

/** Makes room to scroll through the deepest stack that is shown. */
function layOut() {
  let depth = view.selected.depth;
  eachShown((box) => (depth = Math.max(depth, box.depth)));
  byId("extent").style.height = `max(100%, ${(depth + 1) * ROW}px)`;
  const [width, height] = [graph.clientWidth, graph.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
}

function draw() {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [scrolled, height] = [graph.scrollTop, graph.clientHeight];
  const [match, other, ofClass, ink] = ["match", "other", "class", "on-frame"].map(colour);
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, graph.clientWidth, height);
  Object.assign(pen, { font: `11.5px ${colour("mono")}`, textBaseline: "middle", lineWidth: 2 });
  const letter = pen.measureText("m").width;
  eachShown((box, left, width) => {
    const top = box.depth * ROW - scrolled;
    if (top < -ROW || top > height) return;
    const inner = width > 2 ? width - 1 : width;
    pen.globalAlpha = box.depth < view.zoomed.depth ? 0.55 : 1;
    if (view.matches.has(box.frame) || box.frame.kind !== "method") {
      pen.fillStyle = view.matches.has(box.frame) ? match : box.frame.kind === "class" ? ofClass : other;
      pen.fillRect(left, top, inner, ROW - 1);
    } else {
      let x = left;
      for (const tier of mainTiers(box.tiers)) {
        pen.fillStyle = TIER_COLOURS[tier];
        pen.fillRect(x, top, left + inner - x, ROW - 1);
        x += (inner * box.tiers[tier]) / box.weight;
      }
    }
    pen.globalAlpha = 1;
    if (width >= NARROWEST_NAMED) {
      pen.fillStyle = ink;
      pen.fillText(fitted(box.frame, Math.floor((width - 8) / letter)), left + 4, top + ROW / 2, width - 8);
    }
    if (box === view.selected) {
      pen.strokeStyle = colour("outline");
      pen.strokeRect(left + 1, top + 1, Math.max(inner - 2, 1), ROW - 3);
    }
  });
}

/**
 * As much of a name as fits. A method's own name says more than its class's.
 * @param {Frame} frame
 * @param {number} letters
 */
function fitted({ kind, name }, letters) {
  const short = kind === "method" && name.length > letters ? name.slice(name.lastIndexOf(".") + 1) : name;
  return short.length > letters ? `${short.slice(0, letters - 1)}…` : short;
}

/** @param {MouseEvent} event */
function boxAt({ offsetX, offsetY }) {
  const depth = Math.floor((offsetY + graph.scrollTop) / ROW);
  let found = /** @type {Box | null} */ (null);
  eachShown((box, left, width) => {
    if (box.depth === depth && offsetX >= left && offsetX < left + width) found = box;
  });
  return found;
}

/** @param {Box} box */
function isShown(box) {
  let shown = false;
  eachShown((other) => (shown ||= other === box));
  return shown;
}

/** @param {Box} box */
function scrollToBox(box) {
  const top = box.depth * ROW;
  const [least, most] = [top + 3 * ROW - graph.clientHeight, top - 2 * ROW];
  const wanted = Math.min(Math.max(graph.scrollTop, least), most);
  graph.scrollTop = Math.ceil(wanted / ROW) * ROW;
}

/** @param {Box} box */
function showStatus({ frame, weight, tiers, depth }) {
  const tierTexts = mainTiers(tiers).map((tier) => tierText(tiers, tier));
  const facts = [
    `${percent(weight)} (${amount(weight)})`,
    tierTexts.join(", "),
    depth > 0 && `depth ${depth}`,
  ];
  byId("status").replaceChildren(
    element("code", frame.package + frame.name),
    element("span.faint", ` · ${present(facts).join(" · ")}`),
  );
}
