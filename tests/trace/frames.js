expect(place(), "Frames.main(String[]) 0 ldc2_w 40");
expect(texts("#source .current"), ["64 long total = 40 + scale(5_000_000_000L, 2);"]);
expect(all("#notice")[0].hidden, true);

// Into a call, where the arguments lie in both frames.
keys("c");
expect(texts(".stage h3"), ["Symbolic reference", "Resolves to", "No table", "Runs"]);
expect(texts(".stage code")[0], /^#\d+ Frames\.scale:\(JI\)J$/);
expect(texts(".used"), ["stack 2 5000000000 long", "stack 3 second half", "stack 4 2 int"]);
keys("ArrowRight", "ArrowRight");
expect(texts(".shared"), [
  "stack 2 = local 0 amount 5000000000 long",
  "stack 3 = local 1 second half",
  "stack 4 = local 2 times 3 int",
]);
expect(texts(".return").at(-1), "return address Frames.main(String[]) at 10");
const [caller, callee] = all(".outline").map((outline) => outline.getBoundingClientRect());
const isInBoth = ({ top, bottom }) => top >= callee.top && bottom <= caller.bottom;
expect(
  all(".slot")
    .filter((slot) => isInBoth(slot.getBoundingClientRect()))
    .map(words),
  texts(".shared"),
);
click(".title", "Frames.main");
expect(place(), /main.* 7 invokestatic/);

// Back, out and over.
keys("ArrowLeft");
expect(texts(".shared").at(-1), "stack 4 = local 2 times 2 int");
keys("o");
expect(place(), "Frames.main(String[]) 10 ladd");
expect(texts(".stage"), ["Pops 40 15000000000", "Pushes 15000000040"]);
keys("ArrowUp");
expect(place(), /main.* 7 invokestatic/);
keys("ArrowDown");
expect(place(), "Frames.main(String[]) 10 ladd");
keys("ArrowLeft", "O");
expect(place(), /main.* 7 invokestatic/);
keys("l");
expect(texts("#source .current"), ["65 reuse();"]);

// A slot outlives its variable, and is then reused.
until("c", "Thread.yield");
expect(texts(".stale"), ['local 0 first "kept" out of scope']);
keys("l", "l");
expect(texts(".stored"), ["local 0 second 'x' char, was first"]);

until("c", "invokeinterface Shape.area");
expect(texts(".entry"), ["0 Tile.area()", "1 Shape.name()"]);
until("c", "invokevirtual Square.area");
expect(texts(".stage h3")[2], /^Entry \d+ of the vtable$/);
expect(texts(".entry.taken")[0], /^\d+ Tile\.area\(\)$/);

// Unwinding pops two frames.
for (const [where, frames] of [
  ["divide(int) 2 idiv", 4],
  ["middle() 1 invokestatic Frames.divide(int)", 3],
]) {
  keys("e");
  expect([place(), all(".outline").length, all(".outline.failed").length], [`Frames.${where}`, frames, 1]);
}
keys("e");
expect(texts(".handler.taken"), ["0 ≤ pc < 4 → 7 ArithmeticException"]);
expect(texts(".stage code")[0], "java.lang.ArithmeticException: / by zero");

// What the program holds stays text.
until("c", "lambda$main$0");
expect(
  texts(".local").at(-1),
  /^local 0 text "<\/script><img src=x onerror=.*\\u001b\[2J\\n\\ud800汉" String$/,
);
expect(texts(".untraced").at(-1), /ArrayList\.forEach/);
expect([all("img, #threads b").length, document.title], [0, "Frames · bromo trace"]);

// Each thread has its frames.
click("#threads button", "<b>worker</b>");
expect(texts(".title b"), ["Frames.work()"]);
keys("t");
expect(texts(".title b"), ["Frames.main(String[])"]);
expect(texts("#source .current")[0], /worker\.(start|join)/);
keys("End", "t");
expect(texts("#stack"), ["This thread has no traced frame at this step."]);

keys("Home");
click("#source .row", "Late.get();");
expect(place(), /38 invokestatic Late.get/);
for (keys("Home"); !all(".refused").length;) keys("ArrowRight");
expect(place(), /System.exit/);
