// @ts-check
// What one step does.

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
    element(
      `div.entry.${index === table.index ? "taken" : ""}`,
      element("span", `${index}`),
      method === null ? "no method" : drawMethod(method),
    ),
  );
  return present([
    symbolic,
    stage(resolved === null ? "Linked to" : "Resolves to", drawMethod(resolved ?? target), when),
    table && entries
      ? stage(
          `Entry ${table.index} of the ${table.kind}`,
          remark(`of ${receiver}${table.interface ? ` for ${table.interface}` : ""}`),
          ...entries,
        )
      : resolved !== null &&
        stage(
          "No table",
          remark(`${maySelect ? "Nothing can override it, so the" : "The"} call is bound directly.`),
        ),
    resolved !== null &&
      stage("Runs", drawMethod(target), !trace.methods[target].body && remark("not traced")),
  ]);
}

/** @param {Caller | null} caller */
const returnAddress = (caller) =>
  caller?.returnPc == null ? "the VM" : `${methodOf(caller).title} at ${caller.returnPc}`;

/**
 * @param {Step} step
 * @param {Thrown} thrown
 */
function drawThrown(step, { text, pc, handler }) {
  const caller = frameOf(step).caller;
  const row = handler === null ? null : bodyOf(step).handlers[handler];
  return [
    stage(
      "Exception",
      element("code", text),
      remark(`out of ${instructionOf({ frame: step.frame, pc }).op} at ${pc}`),
    ),
    row
      ? stage(
          "Handler",
          element("code", row.catches ?? "anything"),
          remark(`covers ${row.start} ≤ pc < ${row.end}`),
        )
      : stage("No handler", remark(`Nothing in the exception table of ${methodOf(step).title} takes it.`)),
    row
      ? stage(
          `Goes on at ${row.target}`,
          remark("The operand stack is cleared, and holds only the exception."),
        )
      : stage(
          "The frame is popped",
          remark(caller ? `The search goes on in ${methodOf(caller).title}.` : "No frame is left to search."),
        ),
  ];
}

/**
 * @param {string} title
 * @param {Slots} slots
 */
function drawValues(title, slots) {
  const values = slots
    .map((id) => (id === null ? undefined : trace.values[id]))
    .filter((value) => value?.type !== "second half");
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
  if (returns(step))
    return [popped, stage("Return address", element("code", returnAddress(frameOf(step).caller)))];
  if (!next || next.thrown)
    return [popped, next?.thrown && stage("Throws", element("code", next.thrown.text))];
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
  const stages = step.thrown
    ? drawThrown(step, step.thrown)
    : reference
      ? drawCall(
          reference,
          step.call === undefined ? undefined : trace.calls[step.call],
          /virtual|interface/.test(op),
        )
      : drawEffect(step, next);
  byId("event").replaceChildren(summary, element(`div.stages.${step.thrown ? "thrown" : ""}`, ...stages));
}
