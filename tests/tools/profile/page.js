// The page of `Work page`, by the keyboard.
const status = () => texts("#status")[0];
const press = (selector, key) =>
  all(selector)[0].dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const type = (text) => {
  all("#search")[0].value = text;
  all("#search")[0].dispatchEvent(new Event("input"));
};
const isPainted = () => {
  const canvas = all("#canvas")[0];
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((byte, index) => index % 4 === 3 && byte > 0).length > canvas.width * 15;
};
const fitsWindow = () =>
  document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight <= innerHeight;

// It opens at the hottest method.
expect(document.title, "Work · bromo profile");
expect(texts("#rows tr")[0], /^[89]\d\.\d% [89]\d\.\d% Work\.leaf /);
expect(texts("#name")[0], "Work.leaf()");
expect(texts("#details")[0], /allocates byte\[\]/);
expect(texts("#notice")[0], /only the newest 1024 frames/);
expect([isPainted(), fitsWindow()], [true, true]);

// Moving and zooming.
keys("Escape", "Home");
expect(status(), /^all · 100\.0%/);
expect(all("#reset")[0].disabled, true);
keys("ArrowDown", "ArrowDown", "ArrowDown");
expect(status(), /^Work\.left · [89]\d\.\d% .* depth 3$/);
keys("ArrowRight", "Enter");
expect(status(), /^Work\.deep · \d\.\d%/);
expect(all("#reset")[0].disabled, false);
keys("End");
expect(status(), /^int\[\] · .* depth 904$/);
expect([all("#graph")[0].scrollTop > 800 * 19, isPainted()], [true, true]);
keys("ArrowUp", "Escape");
expect([all("#reset")[0].disabled, texts("#name")[0]], [true, "Work.deep(int)"]);

// A recursive method counts once.
keys("/");
expect(document.activeElement.id, "search");
type("work.DEEP");
expect(texts("#matches")[0], /^\d\.\d% in 2 places$/);
expect(all("#rows tr").length, 1);
type("Work.leaf");
expect(texts("#matches")[0], /^[89]\d\.\d% in 1\d,\d\d\d places$/);
press("#search", "Enter");
expect(status(), /^Work\.leaf · 0\.0%/);
type("nothing(");
expect(texts("#matches")[0], "no match");

// Names stay text.
type("]0:");
press("#search", "Enter");
expect(status(), /^<\.script><img src=x onerror=alert\(2\)>\.\\u001b\]0:\ufffd · /);
press("#search", "Escape");
keys("t");
type("alert(1)");
press("#search", "Enter");
expect(status(), /^<\/script><img src=x onerror=alert\(1\)>\\u001b\[2J\ufffd · /);
expect(all("img").length, 0);

// The table.
press("#search", "Escape");
keys("j");
expect(texts("#name")[0], "Work.leaf()");
press("#methods", "ArrowDown");
expect(texts("#rows .selected")[0], /Work\.deep/);
expect(performance.getEntriesByType("resource").length, 0);
