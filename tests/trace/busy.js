expect(texts("#position"), ["step 1 of 100,000"]);
expect(all("#notice")[0].hidden || texts("#notice")[0], /stopped at its limit of 100,000 steps/);

const slider = all("#slider")[0];
for (const step of [30_000, 70_000, 100_000]) {
  slider.value = step;
  slider.dispatchEvent(new Event("input"));
  expect(texts("#position"), [`step ${step.toLocaleString("en")} of 100,000`]);
  expect(all("*").length < 1500, true);
  if (step === 30_000) expect(texts(".more")[0], /^\d,\d{3} older traced frames/);
}
keys("Home");
until("ArrowDown", "invokestatic Busy.down");
keys("ArrowDown");
expect(texts(".operand"), ["stack 0 5000 int"]);
