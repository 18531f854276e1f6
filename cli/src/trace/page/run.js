// @ts-check
// The recorded run, and the ways through it. docs/trace.md describes the data.

/**
 * @typedef {(number | null)[]} Slots
 * @typedef {{pc: number, line: number | null, op: string, operand: string, meaning: string, pops: number,
 *   stores?: number, reference?: string}} Instruction
 * @typedef {{slot: number, name: string, type: string, start: number, end: number}} Variable
 * @typedef {{start: number, end: number, target: number, catches: string | null}} Handler
 * @typedef {{source: number | null, argumentSlots: number, maxLocals: number, maxStack: number,
 *   code: Instruction[], variables: Variable[], handlers: Handler[]}} MethodBody
 * @typedef {{class: string, name: string, descriptor: string, title: string, file: string | null,
 *   body: MethodBody | null}} Method
 * @typedef {{frame: number, pc: number, line: number | null, returnPc: number | null, locals?: Slots,
 *   stack?: Slots, shared?: number}} Caller
 * @typedef {{thread: number, method: number, depth: number, caller: Caller | null}} Frame
 * @typedef {{kind: string, interface: string | null, index: number, length: number,
 *   entries: {index: number, method: number | null}[]}} Table
 * @typedef {{resolved: number | null, linkedNow: boolean, receiver: string | null, table: Table | null,
 *   target: number}} Call
 * @typedef {{text: string, pc: number, handler: number | null}} Thrown
 * @typedef {{frame: number, pc: number, locals: Slots, stack: Slots, call?: number, thrown?: Thrown}} Step
 * @typedef {{program: string, limit: number, truncated: boolean, sources: {lines: string[]}[], methods: Method[],
 *   threads: {name: string}[], values: {type: string, text: string, object?: number}[], frames: Frame[],
 *   calls: Call[], steps: Step[]}} Trace
 *
 * A frame at one moment: as a step has it, or as it waits for its callee.
 * @typedef {Pick<Caller, "frame" | "pc" | "locals" | "stack" | "shared">} Moment
 * @typedef {1 | -1} Direction
 */

/** @type {Trace} */
const trace = JSON.parse(document.getElementById("trace")?.textContent ?? "");
const steps = trace.steps;

/** Of each step, the one before it in the same frame, or -1. */
const previousInFrame = new Int32Array(steps.length);
const nextInFrame = new Int32Array(steps.length).fill(-1);
/** @type {number[][]} */
const stepsOfThread = trace.threads.map(() => []);
{
  const last = new Int32Array(trace.frames.length).fill(-1);
  steps.forEach((step, index) => {
    previousInFrame[index] = last[step.frame];
    nextInFrame[last[step.frame]] = index;
    step.locals ??= steps[last[step.frame]].locals;
    last[step.frame] = index;
    stepsOfThread[trace.frames[step.frame].thread].push(index);
  });
}

/** @param {{frame: number}} place */
const frameOf = (place) => trace.frames[place.frame];
/** @param {{frame: number}} place */
const methodOf = (place) => trace.methods[frameOf(place).method];
/** @param {{frame: number}} place of a traced frame */
const bodyOf = (place) => /** @type {MethodBody} */ (methodOf(place).body);
/** @param {Moment} place of a traced frame */
const rowOf = (place) => lastWhere(bodyOf(place).code, (instruction) => instruction.pc <= place.pc);
/** @param {Moment} place of a traced frame */
const instructionOf = (place) => bodyOf(place).code[rowOf(place)];
/** @param {Step} step */
const isPopped = (step) => step.thrown?.handler === null;
/** @param {Step} step */
const returns = (step) => !isPopped(step) && instructionOf(step).op.endsWith("return");

/**
 * The index of the last item of the run at the start that passes `test`, or -1.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} test
 */
function lastWhere(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * The nearest step in one direction that passes `test`.
 * @param {number} from
 * @param {Direction} direction
 * @param {(step: Step, index: number) => boolean} test
 * @returns {number | undefined}
 */
function seek(from, direction, test) {
  for (let index = from + direction; index >= 0 && index < steps.length; index += direction) {
    if (test(steps[index], index)) return index;
  }
}

/**
 * The nearest step of the same thread with at least `fewer` traced frames less.
 * @param {number} from
 * @param {Direction} direction
 * @param {number} fewer
 * @param {(index: number) => boolean} [test]
 */
function seekAbove(from, direction, fewer, test = () => true) {
  const { thread, depth } = frameOf(steps[from]);
  return seek(
    from,
    direction,
    (step, index) => frameOf(step).thread === thread && frameOf(step).depth <= depth - fewer && test(index),
  );
}

/** @param {number} index */
function beginsLine(index) {
  const [step, previous] = [steps[index], steps[previousInFrame[index]]];
  return (
    !previous ||
    !!step.thrown ||
    previous.pc > step.pc ||
    instructionOf(previous).line !== instructionOf(step).line
  );
}

/** @typedef {(from: number, direction: Direction) => number | undefined} Seeker */
/** @satisfies {Record<string, Seeker>} */
const seekers = {
  step: (from, direction) => seek(from, direction, () => true),
  over: (from, direction) => seekAbove(from, direction, 0),
  out: (from, direction) => seekAbove(from, direction, 1),
  line: (from, direction) => seekAbove(from, direction, 0, beginsLine),
  call: (from, direction) => seek(from, direction, (step) => step.call !== undefined),
  exception: (from, direction) => seek(from, direction, (step) => step.thrown !== undefined),
  end: (_, direction) => (direction > 0 ? steps.length - 1 : 0),
};

/**
 * The last step of a thread up to `now`.
 * @param {number} thread
 * @param {number} now
 * @returns {number | undefined}
 */
function lastStepOf(thread, now) {
  return stepsOfThread[thread][lastWhere(stepsOfThread[thread], (index) => index <= now)];
}

/**
 * A thread's newest traced frame at the step `now`, which may be another thread's.
 * @param {number} thread
 * @param {number} now
 * @returns {Moment | null}
 */
function newestFrame(thread, now) {
  const index = lastStepOf(thread, now);
  if (index === undefined) return null;
  const step = steps[index];
  if (index === now || !(isPopped(step) || returns(step))) return step;
  let caller = frameOf(step).caller;
  while (caller && !methodOf(caller).body) caller = frameOf(caller).caller;
  return caller;
}

/**
 * What is to be said of a local: its variable, and an earlier one that had the same slot.
 * @param {MethodBody} body
 * @param {number} slot
 * @param {number} pc
 * @returns {{variable?: Variable, earlier?: Variable, isLeftOver: boolean}}
 */
function variableAt(body, slot, pc) {
  const ofSlot = body.variables.filter((variable) => variable.slot === slot);
  const variable = ofSlot.find(({ start, end }) => start <= pc && pc < end);
  const earlier = ofSlot.filter(({ name, end }) => end <= pc && name !== variable?.name).at(-1);
  const isLeftOver =
    !variable &&
    !!earlier &&
    !body.code.some((row) => row.stores === slot && row.pc >= earlier.end && row.pc < pc);
  return { variable, earlier, isLeftOver };
}
