// @ts-check
// The profile, and the tree that is drawn from it. Stacks may be very deep, so nothing here recurses over them.

/**
 * @typedef {{subject: string, dispatch: string, is_inlined: boolean, inlining: string}} Way
 * @typedef {{target: string, place: string, weight: number, callees: [number, number][], receivers: [string, number][], ways: Way[]}} Call
 * @typedef {{kind: string, name: string, package: string, signature: string, own: number, total: number, tiers: number[],
 *   notes: {label: string, text: string}[], users: [number, number][], allocates: [number, number][], calls: Call[]}} Frame
 * @typedef {{measure: string, program: string, seconds: number, samples: number, total: number, remarks: string[], frames: Frame[],
 *   nodes: [parent: number | null, frame: number, tier: number | null, weight: number][]}} Profile
 */

/**
 * One rectangle. It begins at `start`, in the units of its weight.
 * @typedef {{frame: Frame, parent: Box | null, children: Box[], depth: number, start: number, weight: number, tiers: number[]}} Box
 */

const TIERS = ["interpreted", "baseline", "optimised", "inlined", "native"];

/**
 * Escapes what would break a line or turn the direction of writing, in every string of a value.
 * @template T
 * @param {T} value
 * @returns {T}
 */
function plain(value) {
  const escape = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  if (typeof value === "string")
    return /** @type {T} */ (value.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, escape));
  if (value && typeof value === "object") for (const key in value) value[key] = plain(value[key]);
  return value;
}

/** @type {Profile} */
const profile = JSON.parse(byId("profile").textContent ?? "");
profile.program = plain(profile.program);
plain(profile.frames);

/** @type {Frame} */
const ALL = {
  kind: "marker",
  name: "all",
  package: "",
  signature: "",
  own: 0,
  total: profile.total,
  tiers: [],
  notes: [],
  users: [],
  allocates: [],
  calls: [],
};

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
/** @param {number} weight */
const percent = (weight) => `${((100 * weight) / (profile.total || 1)).toFixed(1)}%`;
/** @param {number} part @param {number} whole */
const share = (part, whole) => (200 * part < whole ? "<1%" : `${Math.round((100 * part) / whole)}%`);

/** @param {number} weight */
function amount(weight) {
  const isTime = profile.measure === "processor";
  const [step, units] = isTime ? [1000, ["ms", "s"]] : [1024, ["KB", "MB", "GB", "TB"]];
  const unit = Math.max(
    0,
    units.findLastIndex((_, index) => weight >= step ** (index + 1)),
  );
  return `${(weight / step ** (unit + 1)).toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[unit]}`;
}

/**
 * The indices of the tiers that have half a per cent or more, the heaviest first.
 * @param {number[]} tiers
 */
const mainTiers = (tiers) =>
  [...tiers.keys()]
    .filter((tier) => tiers[tier] > 0 && 200 * tiers[tier] >= sum(tiers))
    .sort((a, b) => tiers[b] - tiers[a]);
/** @param {number[]} tiers @param {number} tier */
const tierText = (tiers, tier) => `${TIERS[tier]} ${share(tiers[tier], sum(tiers))}`;

/**
 * All boxes, each before its children. The tiers of a method share a box.
 * @param {boolean} byThread
 */
function boxesOf(byThread) {
  /** @type {(frame: Frame, parent: Box | null) => Box} */
  const box = (frame, parent) => {
    const depth = parent ? parent.depth + 1 : 0;
    return { frame, parent, children: [], depth, start: 0, weight: 0, tiers: [0, 0, 0, 0, 0] };
  };
  const { nodes, frames } = profile;
  const weights = nodes.map((node) => node[3]);
  for (let index = nodes.length - 1; index >= 0; index--) {
    const parent = nodes[index][0];
    if (parent !== null) weights[parent] += weights[index];
  }

  const boxes = [box(ALL, null)];
  boxes[0].weight = profile.total;
  /** @type {Map<number, number>} */
  const known = new Map();
  /** @type {number[]} */
  const boxOfNode = [];
  nodes.forEach(([parentNode, frame, tier], index) => {
    const parent = parentNode === null ? 0 : boxOfNode[parentNode];
    if (!byThread && frames[frame].kind === "thread") return boxOfNode.push(parent);
    const key = parent * frames.length + frame;
    const found = known.get(key) ?? boxes.push(box(frames[frame], boxes[parent])) - 1;
    if (!known.has(key)) boxes[parent].children.push(boxes[found]);
    known.set(key, found);
    boxOfNode.push(found);
    boxes[found].weight += weights[index];
    if (tier !== null) boxes[found].tiers[tier] += weights[index];
  });

  for (const parent of boxes) {
    let start = parent.start;
    for (const child of parent.children.sort((a, b) => b.weight - a.weight)) {
      child.start = start;
      start += child.weight;
    }
  }
  return boxes;
}

/**
 * The boxes within `root` for which `test` holds, but for those within another such.
 * @param {Box} root
 * @param {(frame: Frame) => boolean} test
 */
function outermost(root, test) {
  const found = [];
  for (let work = [root], box; (box = work.pop());) {
    if (test(box.frame)) found.push(box);
    else for (const child of box.children) work.push(child);
  }
  return found.sort((a, b) => b.weight - a.weight);
}
