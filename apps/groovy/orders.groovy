import groovy.json.*
import groovy.transform.*
import groovy.xml.*

trait Priced {
    BigDecimal getTotal() { price * count }
}

@Canonical
class Order implements Priced {
    String item
    int count
    BigDecimal price
}

class Recorder {
    def calls = []
    def methodMissing(String name, arguments) { calls << "$name${arguments.toList()}"; this }
}

@Memoized
BigInteger fibonacci(int n) { n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) }

@CompileStatic
int collatz(long n) {
    int steps = 0
    for (; n != 1; steps++) n = n % 2 == 0 ? n >> 1 : 3 * n + 1
    steps
}

def orders = (1..5000).collect { new Order("item${it % 7}", it % 13, it / 8) }
def totals = orders.groupBy { it.item }.collectEntries { item, group -> [item, group*.total.sum()] }
def json = JsonOutput.toJson(totals)
println json
println new JsonSlurper().parseText(json).max { it.value }

def xml = new StringWriter()
new MarkupBuilder(xml).orders { orders.take(4).each { o -> order(count: o.count, o.item) } }
println xml
println new XmlSlurper().parseText("$xml").order.findAll { it.@count.toInteger() > 2 }*.text()

String.metaClass.shout = { -> delegate.toUpperCase() + '!' }
println 'done'.shout()
println new Recorder().open('door').count(1, 2).calls
println([fibonacci(90), (1..20000).max { collatz(it) }, Eval.x(6, 'x * 7')])
