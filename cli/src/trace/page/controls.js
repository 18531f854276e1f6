// @ts-check
// What is shown, and the keys and buttons that change it.

/** How many traced frames are drawn at first. */
const FRAMES_SHOWN = 12;

/** @type {{now: number, thread: number, selected: Moment | null, most: number}} */
const state = { now: 0, thread: 0, selected: null, most: FRAMES_SHOWN };
const slider = /** @type {HTMLInputElement} */ (byId("slider"));

/** Each move has a key that goes back, and one that goes forward. */
const MOVES = [
  {
    name: "Step",
    seeker: seekers.step,
    keys: ["ArrowLeft", "ArrowRight"],
    hint: "one instruction, into calls",
  },
  { name: "Over", seeker: seekers.over, keys: ["ArrowUp", "ArrowDown"], hint: "one instruction, over calls" },
  { name: "Out", seeker: seekers.out, keys: ["O", "o"], hint: "to the calling frame" },
  { name: "Line", seeker: seekers.line, keys: ["L", "l"], hint: "one line, over calls" },
  { name: "Call", seeker: seekers.call, keys: ["C", "c"], hint: "to a call" },
  { name: "Exception", seeker: seekers.exception, keys: ["E", "e"], hint: "to an exception" },
  { name: "Ends", seeker: seekers.end, keys: ["Home", "End"], hint: "as far as the trace goes" },
];
/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
/** @type {Direction[]} */
const DIRECTIONS = [-1, 1];

/** @param {string} [message] */
function notify(message) {
  const limit =
    `Recording stopped at its limit of ${counted(trace.limit, "step")}, and the program ran on. ` +
    "To see more, use --limit, --from or --only.";
  byId("notice").textContent = limit;
  byId("notice").hidden = !trace.truncated;
  byId("position").replaceChildren(
    ...present([
      message && element("span.refused", message),
      `step ${grouped(state.now + 1)} of ${grouped(steps.length)}`,
    ]),
  );
}

/** @param {number | undefined} index */
function go(index) {
  if (index === undefined) return notify("No such step");
  Object.assign(state, {
    now: index,
    thread: frameOf(steps[index]).thread,
    selected: null,
    most: FRAMES_SHOWN,
  });
  draw();
  byId("stack").scrollTop = byId("stack").scrollHeight;
  rememberStep();
}

/** Moves begin at the thread that is shown. */
const startOfMoves = () => lastStepOf(state.thread, state.now) ?? state.now;

/**
 * @param {Seeker} seeker
 * @param {Direction} direction
 */
function move(seeker, direction) {
  go(seeker(startOfMoves(), direction));
}

/** @param {number} thread */
function showThread(thread) {
  if (lastStepOf(thread, state.now) === undefined) return go(stepsOfThread[thread][0]);
  Object.assign(state, { thread, selected: null, most: FRAMES_SHOWN });
  draw();
  byId("stack").scrollTop = byId("stack").scrollHeight;
}

/** Of very many threads, those near the one that is shown. */
function drawThreads() {
  const [first, running] = [Math.max(0, state.thread - 8), frameOf(steps[state.now]).thread];
  const tabs = trace.threads.slice(first, first + 16).map(({ name }, offset) => {
    const thread = first + offset;
    const kinds = `.${thread === state.thread ? "selected" : ""}.${thread === running ? "running" : ""}.${newestFrame(thread, state.now) ? "" : "idle"}`;
    return Object.assign(
      button(kinds, () => showThread(thread), name),
      { title: name },
    );
  });
  const count = trace.threads.length;
  byId("threads").replaceChildren(
    element("span.note", count > 1 ? counted(count, "thread") : "thread"),
    ...present([...tabs, count > 1 && element("kbd", "t")]),
  );
}

function draw() {
  const newest = newestFrame(state.thread, state.now);
  const step = newest === steps[state.now] ? steps[state.now] : null;
  const shown = state.selected ?? newest;
  const previous = step && steps[previousInFrame[state.now]];
  slider.value = `${state.now + 1}`;
  notify();
  drawThreads();
  drawEvent(
    step,
    steps[nextInFrame[state.now]],
    `This step belongs to the thread “${trace.threads[frameOf(steps[state.now]).thread].name}”.`,
  );
  drawCode(shown, shown === step ? step?.thrown : undefined, (test, click) => {
    const direction = click.shiftKey ? -1 : 1;
    // With no such step ahead, the nearest one behind is meant.
    if (getSelection()?.isCollapsed || click.shiftKey)
      go(seek(state.now, direction, test) ?? seek(state.now + direction, direction > 0 ? -1 : 1, test));
  });
  drawStack(newest, {
    most: state.most,
    selected: shown?.frame,
    stored: previous ? instructionOf(previous).stores : undefined,
    pops: step && !isPopped(step) ? instructionOf(step).pops : 0,
    isPopped: !!step && isPopped(step),
    select: (moment) => ((state.selected = moment), draw()),
    showMore: () => ((state.most *= 4), draw()),
  });
}

/** Browsers ignore a page that changes its address too often. */
let remembering = 0;
function rememberStep() {
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", `#${state.now + 1}`), 300);
}

function goToAddress() {
  go(Math.min(Math.max(parseInt(location.hash.slice(1)) || 1, 1), steps.length) - 1);
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  const found = MOVES.find(({ keys }) => keys.includes(event.key));
  const count = trace.threads.length;
  if (found) move(found.seeker, DIRECTIONS[found.keys.indexOf(event.key)]);
  else if (event.key === "t") showThread((state.thread + 1) % count);
  else if (event.key === "T") showThread((state.thread + count - 1) % count);
  else return;
  event.preventDefault();
}

for (const { name, seeker, keys, hint } of MOVES) {
  const [back, forward] = DIRECTIONS.map((direction, side) => {
    const key =
      KEY_NAMES[keys[side]] ??
      (/^[A-Z]$/.test(keys[side])
        ? `⇧${keys[side]}`
        : keys[side].replace(/^.$/, (letter) => letter.toUpperCase()));
    const made = button(
      "",
      () => move(seeker, direction),
      element("kbd", key),
      direction > 0 && name !== "Ends" && ` ${name}`,
    );
    made.title = made.ariaLabel = `${direction > 0 ? "Forward" : "Back"} ${hint}`;
    return made;
  });
  byId("moves").append(element("span.move", back, forward));
}
document.title = `${trace.program} · bromo trace`;
byId("program").textContent = trace.program;
slider.max = `${steps.length}`;
slider.oninput = () => go(slider.valueAsNumber - 1);
addEventListener("keydown", press);
addEventListener("hashchange", goToAddress);
goToAddress();
