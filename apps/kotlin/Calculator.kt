sealed interface Term
data class Constant(val value: Long) : Term
data class Binary(val operator: Char, val left: Term, val right: Term) : Term

class Parser(text: String) {
    private val tokens = ArrayDeque(Regex("""\d+|\S""").findAll(text).map { it.value }.toList())

    fun sum(): Term = chain("+-") { chain("*/", ::atom) }

    private inline fun chain(operators: String, operand: () -> Term): Term {
        var term = operand()
        while (tokens.firstOrNull()?.let { it in operators } == true) {
            term = Binary(tokens.removeFirst().single(), term, operand())
        }
        return term
    }

    private fun atom(): Term = when (val token = tokens.removeFirst()) {
        "(" -> sum().also { tokens.removeFirst() }
        else -> Constant(token.toLong())
    }
}

fun Term.evaluate(): Long = when (this) {
    is Constant -> value
    is Binary -> when (operator) {
        '+' -> left.evaluate() + right.evaluate()
        '-' -> left.evaluate() - right.evaluate()
        '*' -> left.evaluate() * right.evaluate()
        else -> left.evaluate() / right.evaluate()
    }
}

val fibonacci by lazy {
    sequence {
        var pair = 0L to 1L
        while (true) {
            yield(pair.first)
            pair = pair.second to pair.first + pair.second
        }
    }
}

fun main() {
    for (text in listOf("1 + 2 * 3", "(8 - 2) * (3 + 4) / 5", "1 / (2 - 2)")) {
        val term = Parser(text).sum()
        println("$term = ${runCatching(term::evaluate).getOrElse { it.message }}")
    }
    println(fibonacci.take(60).groupBy { it % 5 }.mapValues { (_, group) -> group.sum() }.toSortedMap())
}
