// @ts-check
// The source and the bytecode.

const ROW_HEIGHT = 22;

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
    if (top < ROW_HEIGHT || top > height - 3 * ROW_HEIGHT)
      this.box.scrollTop = current * ROW_HEIGHT - height / 3;
    this.fill();
  }

  fill() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / ROW_HEIGHT) - 2);
    const end = Math.min(this.count, first + Math.ceil(this.box.clientHeight / ROW_HEIGHT) + 5);
    this.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.rows.replaceChildren(
      ...Array.from({ length: Math.max(0, end - first) }, (_, row) => this.draw(first + row)),
    );
  }

  /** @param {string} message */
  showInstead(message) {
    this.show(1, 0, () => element("p.absent", message));
  }
}

const KEYWORDS =
  "abstract assert boolean break byte case catch char class continue default do double else enum " +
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
  return line
    .slice(0, 2000)
    .split(TOKENS)
    .map((text, index) => text && (index % 4 ? element(`span.${kinds[index % 4]}`, text) : text));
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
  byId("handlers").replaceChildren(
    ...(moment ? drawHandlers(bodyOf(moment).handlers, moment.pc, thrown) : []),
  );
  if (!moment)
    return [sourceListing, codeListing].forEach((listing) => listing.showInstead("No traced method runs."));
  const [method, body, { line }] = [methodOf(moment), bodyOf(moment), instructionOf(moment)];
  const current = thrown?.handler === null ? "failed" : "current";
  codeListing.show(body.code.length, rowOf(moment), (row) => {
    const { pc, op, operand, line: own } = body.code[row];
    const kind =
      pc === moment.pc ? current : pc === thrown?.pc ? "failed" : own !== null && own === line ? "near" : "";
    const drawn = element(
      `div.row.${kind}`,
      element("span.number", `${pc}`),
      element("span.op", op),
      " ",
      operand,
    );
    drawn.onclick = (click) => runTo((step) => step.pc === pc && methodOf(step) === method, click);
    return drawn;
  });
  if (body.source === null) {
    const place = method.file
      ? `${method.file}${line === null ? "" : `, line ${line},`} was not found. Name its folder with --source-path.`
      : null;
    return sourceListing.showInstead(place ?? "This class does not name its source file.");
  }
  const { lines } = trace.sources[body.source];
  sourceListing.show(lines.length, (line ?? 1) - 1, (row) => {
    const drawn = element(
      `div.row.${row + 1 === line ? current : ""}`,
      element("span.number", `${row + 1}`),
      ...highlighted(lines[row]),
    );
    drawn.onclick = (click) =>
      runTo(
        (step, index) =>
          bodyOf(step).source === body.source && instructionOf(step).line === row + 1 && beginsLine(index),
        click,
      );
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
    return element(
      `div.handler.${kind}`,
      element("span", `${start} ≤ pc < ${end}`),
      element("span", `→ ${target}`),
      catches ?? "anything",
    );
  });
  return rows.length ? [element("h3", "Exception table"), ...rows] : [];
}
