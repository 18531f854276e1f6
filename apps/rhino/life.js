const print = value => java.lang.System.out.println(String(value));

function* generations(cells) {
  for (;;) {
    yield cells;
    let counts = new Map();
    for (let cell of cells) {
      let [x, y] = cell.split(',').map(Number);
      for (let i = 0; i < 9; i++) {
        let key = `${x + i % 3 - 1},${y + Math.floor(i / 3) - 1}`;
        if (i != 4) counts.set(key, (counts.get(key) || 0) + 1);
      }
    }
    cells = new Set(Array.from(counts.keys()).filter(c => counts.get(c) == 3 || counts.get(c) == 2 && cells.has(c)));
  }
}

const life = generations(new Set(['1,0', '2,0', '0,1', '1,1', '1,2']));
const sizes = Array.from({length: 120}, () => life.next().value.size);
print(JSON.stringify({last: sizes.slice(-5), most: Math.max.apply(null, sizes)}));
print('2024-02-29'.replace(/(\d+)-(\d+)-(\d+)/, '$3.$2.$1') + ' ' + 2n ** 100n + ' ' + Math.sqrt(2).toFixed(12));
try { null.field; } catch (error) { print(error.name); }
new java.lang.Runnable({run: () => print('called from Java')}).run();
