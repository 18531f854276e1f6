// @ts-check
// Drawing one moment of the run. All that comes from the program is added as text, never as markup.

const ROW_HEIGHT = 22;
/** Of a deep operand stack, only so many free slots are drawn. */
const MOST_FREE_SLOTS = 6;
/** Of a run of untraced frames, only so many of the newest are named. */
const MOST_UNTRACED = 200;
const FRAME_COLOURS = 4;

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

/** A list that draws only the rows in view, so that the length of a file or a method costs nothing. */
class Listing {
  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    this.rows = box.appendChild(element("div.rows"));
    this.count = 0;
    /** @type {(row: number) => HTMLElement} */
    this.draw = () => element("div");
    box.onscroll = () => this.fill();
    new ResizeObserver(() => this.fill()).observe(box);
  }

  /**
   * @param {number} count
   * @param {number} current the row to bring into view
   * @param {(row: number) => HTMLElement} draw
   */
  show(count, current, draw) {
    [this.count, this.draw] = [count, draw];
    this.rows.style.height = `${count * ROW_HEIGHT}px`;
    const [top, height] = [current * ROW_HEIGHT - this.box.scrollTop, this.box.clientHeight];
    if (top < ROW_HEIGHT || top > height - 3 * ROW_HEIGHT) this.box.scrollTop = current * ROW_HEIGHT - height / 3;
    this.fill();
  }

  fill() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - 2);
    const end = Math.min(this.count, first + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 5);
    this.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.rows.replaceChildren(...Array.from({ length: Math.max(0, end - first) }, (_, row) => this.draw(first + row)));
  }

  /** @param {string} message */
  showInstead(message) {
    this.show(1, 0, () => element("p.absent", message));
  }
}

const KEYWORDS = "abstract assert boolean break byte case catch char class continue default do double else enum " +
  "extends false final finally float for if implements import instanceof int interface long new null package " +
  "private protected public record return short static super switch synchronized this throw throws true try var " +
  "void volatile while yield";
const TOKENS = new RegExp(
  String.raw`(//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+')|\b(${KEYWORDS.replaceAll(" ", "|")})\b`,
);

/** @param {string} line */
function highlighted(line) {
  // Each match gives the text before it and its three groups.
  const kinds = ["", "comment", "literal", "keyword"];
  return line.slice(0, 2000).split(TOKENS).map((text, index) => text && (index % 4 ? element(`span.${kinds[index % 4]}`, text) : text));
}

const [sourceListing, codeListing] = ["source", "code"].map((id) => new Listing(byId(id)));

/**
 * @param {Moment | null} moment
 * @param {Thrown | undefined} thrown
 * @param {(test: (step: Step, index: number) => boolean, click: MouseEvent) => void} runTo
 */
function drawCode(moment, thrown, runTo) {
  byId("source-name").textContent = moment && methodOf(moment).file;
  byId("code-name").textContent = moment && methodOf(moment).title;
  byId("handlers").replaceChildren(...(moment ? drawHandlers(bodyOf(moment).handlers, moment.pc, thrown) : []));
  if (!moment) return [sourceListing, codeListing].forEach((listing) => listing.showInstead("No traced method runs."));
  const [method, body, { line }] = [methodOf(moment), bodyOf(moment), instructionOf(moment)];
  const current = thrown?.handler === null ? "failed" : "current";
  codeListing.show(body.code.length, rowOf(moment), (row) => {
    const { pc, op, operand, line: own } = body.code[row];
    const kind = pc === moment.pc ? current : pc === thrown?.pc ? "failed" : own !== null && own === line ? "near" : "";
    const drawn = element(`div.row.${kind}`, element("span.number", `${pc}`), element("span.op", op), " ", operand);
    drawn.onclick = (click) => runTo((step) => step.pc === pc && methodOf(step) === method, click);
    return drawn;
  });
  if (body.source === null) {
    const place = method.file ? `${method.file}${line === null ? "" : `, line ${line},`} was not found. Name its folder with --source-path.` : null;
    return sourceListing.showInstead(place ?? "This class does not name its source file.");
  }
  const { lines } = trace.sources[body.source];
  sourceListing.show(lines.length, (line ?? 1) - 1, (row) => {
    const drawn = element(`div.row.${row + 1 === line ? current : ""}`, element("span.number", `${row + 1}`), ...highlighted(lines[row]));
    drawn.onclick = (click) =>
      runTo((step, index) => bodyOf(step).source === body.source && instructionOf(step).line === row + 1 && beginsLine(index), click);
    return drawn;
  });
}

/**
 * @param {Handler[]} handlers
 * @param {number} pc
 * @param {Thrown | undefined} thrown
 */
function drawHandlers(handlers, pc, thrown) {
  const rows = handlers.map(({ start, end, target, catches }, row) => {
    const at = thrown?.pc ?? pc;
    const kind = row === thrown?.handler ? "taken" : start <= at && at < end ? "covers" : "";
    return element(`div.handler.${kind}`, element("span", `${start} ≤ pc < ${end}`), element("span", `→ ${target}`), catches ?? "anything");
  });
  return rows.length ? [element("h3", "Exception table"), ...rows] : [];
}

/**
 * One of the stages by which a call finds its method, or an exception its handler.
 * @param {string} title
 * @param {Child[]} children
 */
const stage = (title, ...children) => element("div.stage", element("h3", title), ...children);
/** @param {string} text */
const remark = (text) => element("p.remark", text);

/** @param {number} id */
function drawMethod(id) {
  const method = trace.methods[id];
  const drawn = element("code", method.title);
  drawn.title = `${method.class}.${method.name}${method.descriptor}`;
  return drawn;
}

/**
 * @param {string} reference
 * @param {Call | undefined} call
 * @param {boolean} maySelect
 */
function drawCall(reference, call, maySelect) {
  const symbolic = stage("Symbolic reference", element("code", reference), remark("in the constant pool"));
  if (!call) return [symbolic, stage("Runs", remark("Nothing: the call throws before it finds a method."))];
  const { resolved, table, receiver, target } = call;
  const when = remark(call.linkedNow ? "this call links the instruction" : "kept from an earlier call");
  const entries = table?.entries.map(({ index, method }) =>
    element(`div.entry.${index === table.index ? "taken" : ""}`, element("span", `${index}`), method === null ? "no method" : drawMethod(method)));
  return present([
    symbolic,
    stage(resolved === null ? "Linked to" : "Resolves to", drawMethod(resolved ?? target), when),
    table && entries
      ? stage(`Entry ${table.index} of the ${table.kind}`, remark(`of ${receiver}${table.interface ? ` for ${table.interface}` : ""}`), ...entries)
      : resolved !== null && stage("No table", remark(`${maySelect ? "Nothing can override it, so the" : "The"} call is bound directly.`)),
    resolved !== null && stage("Runs", drawMethod(target), !trace.methods[target].body && remark("not traced")),
  ]);
}

/** @param {Caller | null} caller */
const returnAddress = (caller) => (caller?.returnPc == null ? "the VM" : `${methodOf(caller).title} at ${caller.returnPc}`);

/**
 * @param {Step} step
 * @param {Thrown} thrown
 */
function drawThrown(step, { text, pc, handler }) {
  const caller = frameOf(step).caller;
  const row = handler === null ? null : bodyOf(step).handlers[handler];
  return [
    stage("Exception", element("code", text), remark(`out of ${instructionOf({ frame: step.frame, pc }).op} at ${pc}`)),
    row
      ? stage("Handler", element("code", row.catches ?? "anything"), remark(`covers ${row.start} ≤ pc < ${row.end}`))
      : stage("No handler", remark(`Nothing in the exception table of ${methodOf(step).title} takes it.`)),
    row
      ? stage(`Goes on at ${row.target}`, remark("The operand stack is cleared, and holds only the exception."))
      : stage("The frame is popped", remark(caller ? `The search goes on in ${methodOf(caller).title}.` : "No frame is left to search.")),
  ];
}

/**
 * @param {string} title
 * @param {Slots} slots
 */
function drawValues(title, slots) {
  const values = slots.map((id) => (id === null ? undefined : trace.values[id])).filter((value) => value?.type !== "second half");
  return values.length > 0 && stage(title, ...values.map((value) => element("code", value?.text ?? "?")));
}

/**
 * What an instruction does, as the frame's next step shows it.
 * @param {Step} step
 * @param {Step | undefined} next
 */
function drawEffect(step, next) {
  const { pops, stores } = instructionOf(step);
  const kept = step.stack.length - pops;
  const popped = drawValues("Pops", step.stack.slice(kept));
  if (returns(step)) return [popped, stage("Return address", element("code", returnAddress(frameOf(step).caller)))];
  if (!next || next.thrown) return [popped, next?.thrown && stage("Throws", element("code", next.thrown.text))];
  return [
    popped,
    drawValues("Pushes", next.stack.slice(kept)),
    stores !== undefined && drawValues(`Local ${stores} becomes`, [next.locals[stores]]),
    rowOf(next) !== rowOf(step) + 1 && stage("Jumps to", element("code", `${next.pc}`)),
  ];
}

/**
 * @param {Step | null} step
 * @param {Step | undefined} next the one after it in its frame
 * @param {string} otherwise
 */
function drawEvent(step, next, otherwise) {
  if (!step) return byId("event").replaceChildren(element("p.absent", otherwise));
  const { op, operand, meaning, reference } = instructionOf(step);
  const summary = isPopped(step)
    ? element("p.summary", element("code.failed", "unwinding"), "An exception leaves this frame.")
    : element("p.summary", element("code", `${op} ${operand}`.trim()), meaning);
  const stages = step.thrown ? drawThrown(step, step.thrown)
    : reference ? drawCall(reference, step.call === undefined ? undefined : trace.calls[step.call], /virtual|interface/.test(op))
    : drawEffect(step, next);
  byId("event").replaceChildren(summary, element(`div.stages.${step.thrown ? "thrown" : ""}`, ...stages));
}

/**
 * @param {string} kinds more classes
 * @param {string} place
 * @param {number | null | undefined} id the value
 * @param {string} [name]
 * @param {string} [note]
 */
function drawSlot(kinds, place, id, name, note) {
  const value = id == null ? undefined : trace.values[id];
  const isHalf = value?.type === "second half";
  const cell = element("span.value", isHalf ? "second half" : value?.text);
  if (value && !isHalf) cell.title = `${value.type}${value.object ? ` #${value.object}` : ""}: ${value.text}`;
  const type = isHalf || value?.type === "null" || value?.text.includes(`#${value.object}`) ? "" : value?.type;
  const kind = isHalf ? "half" : !value ? "unset" : ["long", "double"].includes(value.type) ? "wide" : "";
  const label = element("span.name", name);
  label.title = name ?? "";
  return element(`div.slot.${kind}.${kinds}`, element("span.place", place), label, cell, (note ?? type) && element("span.note", note ?? type));
}

/**
 * @param {Moment} moment
 * @param {number} slot
 * @param {string} kinds
 * @param {string} place
 */
function drawLocal(moment, slot, kinds, place) {
  const { variable, earlier, isLeftOver } = variableAt(bodyOf(moment), slot, moment.pc);
  const id = moment.locals?.[slot];
  if (isLeftOver) return drawSlot(`${kinds}.stale`, place, id, earlier?.name, "out of scope");
  const isHalf = id != null && trace.values[id].type === "second half";
  const note = variable && earlier ? `${variable.type}, was ${earlier.name}` : variable?.type;
  return drawSlot(kinds, place, id, variable?.name, isHalf ? undefined : note);
}

/**
 * Frames that are not traced and follow each other, oldest first.
 * @param {Caller[]} callers
 */
function drawUntraced(callers) {
  const names = callers.slice(-MOST_UNTRACED).map((caller) => {
    const { title, file } = methodOf(caller);
    return element("div", title, caller.line !== null && element("span.note", ` ${file}:${caller.line}`));
  });
  const newest = methodOf(callers[callers.length - 1]).title;
  return element("details.untraced", element("summary", `${counted(callers.length, "untraced frame")}, up to `, element("code", newest)), ...names);
}

/**
 * Draws a thread's slots in the order of memory, and an outline around those of each frame.
 * @param {Moment | null} newest
 * @param {{most: number, selected: number | undefined, stored: number | undefined, pops: number, isPopped: boolean,
 *   select: (moment: Moment) => void, showMore: () => void}} view
 */
function drawStack(newest, view) {
  if (!newest) return byId("stack").replaceChildren(element("p.absent", "This thread has no traced frame at this step."));
  /** @type {(Moment | Caller[])[]} */
  const parts = [newest];
  let older = frameOf(newest).caller;
  for (; older; older = frameOf(older).caller) {
    const oldest = parts[0];
    if (!methodOf(older).body) Array.isArray(oldest) ? oldest.unshift(older) : parts.unshift([older]);
    else if (frameOf(newest).depth - frameOf(older).depth < view.most) parts.unshift(older);
    else break;
  }
  const grid = element("div.grid");
  let rows = 0;
  /** @param {HTMLElement} row */
  const add = (row) => (grid.appendChild(row).style.gridRow = `${++rows}`);
  if (older) add(button(".more", view.showMore, `${counted(frameOf(older).depth, "older traced frame")}: show more`));
  parts.forEach((moment, index) => {
    if (Array.isArray(moment)) return add(drawUntraced(moment));
    const [frame, body, stack, next] = [frameOf(moment), bodyOf(moment), moment.stack ?? [], parts[index + 1]];
    const [shared, below] = [frame.caller?.shared ?? 0, frame.caller?.stack?.length ?? 0];
    const [first, isNewest, colour] = [rows + 1, moment === newest, `colour${frame.depth % FRAME_COLOURS}`];
    for (let slot = 0; slot <= body.maxLocals; slot++) {
      if (slot === body.argumentSlots) {
        const selected = moment.frame === view.selected ? "selected" : "";
        const line = instructionOf(moment).line;
        add(button(`.title.${colour}.${selected}`, () => view.select(moment),
          element("b", methodOf(moment).title), element("span.note", `at ${moment.pc}${line === null ? "" : `, line ${line}`}`)));
        add(element("div.slot.return", element("span.place", "return address"), element("span.address", returnAddress(frame.caller))));
      }
      if (slot === body.maxLocals) break;
      const kinds = `local.${slot < shared ? "shared" : ""}.${isNewest && slot === view.stored ? "stored" : ""}`;
      add(drawLocal(moment, slot, kinds, slot < shared ? `stack ${below + slot} = local ${slot}` : `local ${slot}`));
    }
    stack.forEach((id, slot) => {
      const isUsed = isNewest && slot >= stack.length - view.pops;
      add(drawSlot(`operand.${isUsed ? "used" : ""}`, `stack ${slot}`, id));
    });
    const lent = moment.shared ?? 0;
    if (lent && (!next || Array.isArray(next))) {
      const place = `stack ${stack.length}${lent > 1 ? `–${stack.length + lent - 1}` : ""}`;
      add(element("div.slot.lent", element("span.place", place), element("span.address", "arguments, now the callee's locals")));
    }
    for (let slot = stack.length; isNewest && !lent && slot < Math.min(body.maxStack, stack.length + MOST_FREE_SLOTS); slot++) {
      add(drawSlot("free", `stack ${slot}`, null));
    }
    const overlap = next && !Array.isArray(next) ? lent : 0;
    if (!overlap) add(element("div.gap"));
    const outline = element(`div.outline.${colour}.${frame.depth % 2 ? "left" : "right"}.${isNewest && view.isPopped ? "failed" : ""}`);
    grid.appendChild(outline).style.gridRow = `${first} / ${rows + (overlap || -1) + 1}`;
  });
  byId("stack").replaceChildren(grid);
}
