// @ts-check
// The table of the hottest methods, and all that is known of one.

const MOST_ROWS = 200;
const MOST_CALLERS = 3;
const MOST_SHARES = 8;

const methods = profile.frames
  .filter((frame) => frame.kind === "method")
  .sort((a, b) => b.own - a.own || b.total - a.total);

/** @type {Map<Frame, HTMLElement>} */
const rows = new Map();

/** @param {{label: string}} note */
const isTrouble = ({ label }) => !["intrinsic", "warm-up", "not optimised yet"].includes(label);

/** With no package but that of its own class. */
function shortSignature(/** @type {Frame} */ { signature, package: own, name }) {
  const parameters = signature.slice(signature.lastIndexOf("(")).replace(/[^(), ]*\./g, "");
  return own + name + (signature.endsWith(")") ? parameters : "");
}

/** @param {string} fill */
function swatch(fill) {
  const made = element("span.swatch");
  made.style.background = fill;
  return made;
}

/** @param {number[]} tiers */
function tierBar(tiers) {
  const parts = mainTiers(tiers).map((tier) => {
    const part = element("span");
    Object.assign(part.style, {
      background: TIER_COLOURS[tier],
      flex: `${(1000 * tiers[tier]) / sum(tiers)}`,
    });
    return part;
  });
  return element("span.mix", ...parts);
}

/** @param {Frame} frame */
function labels(frame) {
  const isOptimized = ["optimised", "inlined"].includes(TIERS[mainTiers(frame.tiers)[0]]);
  const missed = frame.calls.filter((call) => isOptimized && call.ways.some((way) => !way.is_inlined)).length;
  const all = new Set(frame.notes.map((note) => note.label));
  return present([...all, missed > 0 && `${counted(missed, "call")} not inlined`]).join(", ");
}

/** While there is a search, only its matches are listed. */
function showRows(/** @type {boolean} */ isSearch) {
  rows.clear();
  for (const frame of methods.filter((frame) => !isSearch || view.matches.has(frame)).slice(0, MOST_ROWS)) {
    const row = element(
      "tr",
      element("td", percent(frame.own)),
      element("td", percent(frame.total)),
      element("td", element("code", frame.name)),
      element("td", tierBar(frame.tiers), tierText(frame.tiers, mainTiers(frame.tiers)[0])),
      element(frame.notes.some(isTrouble) ? "td.bad" : "td.faint", labels(frame)),
    );
    row.title = present([frame.signature, labels(frame)]).join("\n");
    row.onclick = () => selectFrame(frame);
    rows.set(frame, row);
  }
  byId("rows").replaceChildren(...rows.values());
}

/** @param {Frame} frame */
function markRow(frame) {
  document.querySelector("tr.selected")?.classList.remove("selected");
  rows.get(frame)?.classList.add("selected");
  rows.get(frame)?.scrollIntoView({ block: "nearest" });
}

/** @param {Frame} frame */
const link = (frame) => button(".link", () => selectFrame(frame), element("code", frame.name));

/**
 * `A 90%, B 10%`
 * @param {[Node, number][]} parts
 */
function shares(parts, whole = sum(parts.map((part) => part[1]))) {
  const shown = parts.slice(0, MOST_SHARES);
  const words = shown.flatMap(([name, part], index) => [
    index > 0 && ", ",
    element("span.share", name, ` ${share(part, whole)}`),
  ]);
  return [...words, parts.length > shown.length && ` and ${parts.length - shown.length} more`];
}

/** @param {[number, number][]} parts @param {number} whole */
const frameShares = (parts, whole) =>
  shares(
    parts.map(([frame, weight]) => [link(profile.frames[frame]), weight]),
    whole,
  );

/**
 * @param {Call} call
 * @param {number} weight
 * @param {Child[]} title
 */
function describeCall(call, weight, ...title) {
  /** @type {(term: string, ...children: Child[]) => HTMLElement[]} */
  const entry = (term, ...children) => [element("dt", term), element("dd", ...children)];
  const entries = [];
  if (call.receivers.length > 0)
    entries.push(
      entry("receivers", ...shares(call.receivers.map(([name, count]) => [element("code", name), count]))),
    );
  for (const way of call.ways) {
    entries.push(
      entry("dispatch", way.subject && element("code", way.subject), way.subject && ": ", way.dispatch),
    );
    entries.push(entry("", element(way.is_inlined ? "span.good" : "span.bad", way.inlining)));
  }
  if (call.callees.length > 1 || call.receivers.length > 1)
    entries.push(entry("targets", ...frameShares(call.callees, call.weight)));
  const place = element("span.faint", ` at ${call.place} · ${percent(weight)}`);
  return element("div.call", element("h3", ...title, place), element("dl", ...entries.flat()));
}

/** The heaviest calls of a method from others. */
function callersOf(/** @type {Frame} */ frame) {
  const id = profile.frames.indexOf(frame);
  const found = methods.flatMap((caller) =>
    caller.calls.flatMap((call) =>
      call.callees
        .filter(([callee]) => callee === id && caller !== frame)
        .map(([, weight]) => ({ caller, call, weight })),
    ),
  );
  return found.sort((a, b) => b.weight - a.weight).slice(0, MOST_CALLERS);
}

/** @param {Frame} frame */
function showDetails(frame) {
  byId("name").replaceChildren(element("code", shortSignature(frame)));
  const details = byId("details");
  details.scrollTop = 0;
  if (frame.kind !== "method")
    return details.replaceChildren(
      element("p.faint", "Select a method to see what the compilers have made of it."),
    );
  const tiers = mainTiers(frame.tiers).flatMap((tier) => [
    " ",
    swatch(TIER_COLOURS[tier]),
    tierText(frame.tiers, tier),
  ]);
  const callee = (/** @type {Call} */ call) => {
    const only = call.callees.length === 1 && profile.frames[call.callees[0][0]];
    return only && only.name === call.target ? link(only) : element("code", call.target);
  };
  const parts = [
    element("p", `${amount(frame.own)} self, ${amount(frame.total)} total · `, ...tiers),
    frame.allocates.length > 0 && element("p", "allocates ", ...frameShares(frame.allocates, frame.own)),
    frame.users.length > 0 && element("p", "reached from ", ...frameShares(frame.users, frame.own)),
    ...frame.notes.map((note) =>
      element("p.note", element(isTrouble(note) ? "b.bad" : "b", `${note.label}: `), note.text),
    ),
    ...frame.calls.map((call) => describeCall(call, call.weight, "calls ", callee(call))),
    ...callersOf(frame).map(({ caller, call, weight }) =>
      describeCall(call, weight, "called by ", link(caller)),
    ),
  ];
  details.replaceChildren(...present(parts));
}
