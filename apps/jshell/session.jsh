record Point(int x, int y) {}
int distance(Point p) { return Math.abs(p.x()) + Math.abs(p.y()); }
var points = IntStream.range(-20, 20).mapToObj(i -> new Point(i, i * i % 7)).toList();
var rings = points.stream().collect(Collectors.groupingBy(p -> distance(p) / 5, TreeMap::new, Collectors.counting()));
System.out.println(rings)
BigInteger factorial(int n) { return n < 2 ? BigInteger.ONE : factorial(n - 1).multiply(BigInteger.valueOf(n)); }
System.out.println(factorial(40))
String greet() { return salutation() + ", 世界"; }
String salutation() { return "Hello"; }
System.out.println(greet())
String salutation() { return "Goodbye"; }
System.out.println(greet())
try { Integer.parseInt("x"); } catch (NumberFormatException e) { System.out.println(e); }
/exit
