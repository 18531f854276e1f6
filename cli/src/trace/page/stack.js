// @ts-check
// A thread's frames.

/** Of a deep operand stack, only so many free slots are drawn. */
const MOST_FREE_SLOTS = 6;
/** Of a run of untraced frames, only so many of the newest are named. */
const MOST_UNTRACED = 200;
const FRAME_COLOURS = 4;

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
  const type =
    isHalf || value?.type === "null" || value?.text.includes(`#${value.object}`) ? "" : value?.type;
  const kind = isHalf ? "half" : !value ? "unset" : ["long", "double"].includes(value.type) ? "wide" : "";
  const label = element("span.name", name);
  label.title = name ?? "";
  return element(
    `div.slot.${kind}.${kinds}`,
    element("span.place", place),
    label,
    cell,
    (note ?? type) && element("span.note", note ?? type),
  );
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
  if (isLeftOver && id != null) return drawSlot(`${kinds}.stale`, place, id, earlier?.name, "out of scope");
  const isHalf = id != null && trace.values[id].type === "second half";
  const isEvident = id != null && trace.values[id].text.startsWith(`${variable?.type}#`);
  const note =
    variable && earlier ? `${variable.type}, was ${earlier.name}` : isEvident ? "" : variable?.type;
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
  return element(
    "details.untraced",
    element("summary", `${counted(callers.length, "untraced frame")}, up to `, element("code", newest)),
    ...names,
  );
}

/**
 * Draws a thread's slots in the order of memory, and an outline around those of each frame.
 * @param {Moment | null} newest
 * @param {{most: number, selected: number | undefined, stored: number | undefined, pops: number, isPopped: boolean,
 *   select: (moment: Moment) => void, showMore: () => void}} view
 */
function drawStack(newest, view) {
  if (!newest)
    return byId("stack").replaceChildren(
      element("p.absent", "This thread has no traced frame at this step."),
    );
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
  if (older)
    add(button(".more", view.showMore, `${counted(frameOf(older).depth, "older traced frame")}: show more`));
  parts.forEach((moment, index) => {
    if (Array.isArray(moment)) return add(drawUntraced(moment));
    const [frame, body, stack, next] = [
      frameOf(moment),
      bodyOf(moment),
      moment.stack ?? [],
      parts[index + 1],
    ];
    const [shared, below] = [frame.caller?.shared ?? 0, frame.caller?.stack?.length ?? 0];
    const [first, isNewest, colour] = [rows + 1, moment === newest, `colour${frame.depth % FRAME_COLOURS}`];
    for (let slot = 0; slot <= body.maxLocals; slot++) {
      if (slot === body.argumentSlots) {
        const selected = moment.frame === view.selected ? "selected" : "";
        const line = instructionOf(moment).line;
        add(
          button(
            `.title.${colour}.${selected}`,
            () => view.select(moment),
            element("b", methodOf(moment).title),
            element("span.note", `at ${moment.pc}${line === null ? "" : `, line ${line}`}`),
          ),
        );
        add(
          element(
            "div.slot.return",
            element("span.place", "return address"),
            element("span.address", returnAddress(frame.caller)),
          ),
        );
      }
      if (slot === body.maxLocals) break;
      const kinds = `local.${slot < shared ? "shared" : ""}.${isNewest && slot === view.stored ? "stored" : ""}`;
      add(
        drawLocal(
          moment,
          slot,
          kinds,
          slot < shared ? `stack ${below + slot} = local ${slot}` : `local ${slot}`,
        ),
      );
    }
    stack.forEach((id, slot) => {
      const isUsed = isNewest && slot >= stack.length - view.pops;
      add(drawSlot(`operand.${isUsed ? "used" : ""}`, `stack ${slot}`, id));
    });
    const lent = moment.shared ?? 0;
    if (lent && (!next || Array.isArray(next))) {
      const place = `stack ${stack.length}${lent > 1 ? `–${stack.length + lent - 1}` : ""}`;
      add(
        element(
          "div.slot.lent",
          element("span.place", place),
          element("span.address", "arguments, now the callee's locals"),
        ),
      );
    }
    for (
      let slot = stack.length;
      isNewest && !lent && slot < Math.min(body.maxStack, stack.length + MOST_FREE_SLOTS);
      slot++
    ) {
      add(drawSlot("free", `stack ${slot}`, null));
    }
    const overlap = next && !Array.isArray(next) ? lent : 0;
    if (!overlap) add(element("div.gap"));
    const outline = element(
      `div.outline.${colour}.${frame.depth % 2 ? "left" : "right"}.${isNewest && view.isPopped ? "failed" : ""}`,
    );
    grid.appendChild(outline).style.gridRow = `${first} / ${rows + (overlap || -1) + 1}`;
  });
  byId("stack").replaceChildren(grid);
}
