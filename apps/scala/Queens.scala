import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration.Duration

trait Show[A]:
  extension (value: A) def show: String

enum Tree[+A]:
  case Leaf
  case Node(left: Tree[A], value: A, right: Tree[A])

  def insert[B >: A](item: B)(using order: Ordering[B]): Tree[B] = this match
    case Leaf => Node(Leaf, item, Leaf)
    case Node(left, value, right) if order.lt(item, value) => Node(left.insert(item), value, right)
    case Node(left, value, right) => Node(left, value, right.insert(item))

given [A]: Show[Tree[A]] with
  extension (tree: Tree[A]) def show: String = tree match
    case Tree.Leaf => "."
    case Tree.Node(left, value, right) => s"(${left.show} $value ${right.show})"

def solutions(size: Int): List[List[Int]] =
  (1 to size).foldLeft(List(List.empty[Int])): (boards, _) =>
    for
      board <- boards
      column <- 0 until size
      if board.zipWithIndex.forall((other, row) => other != column && (other - column).abs != row + 1)
    yield column :: board

@main def queens(): Unit =
  val counts = Future.traverse((4 to 9).toList)(size => Future(size -> solutions(size).size))
  println(Await.result(counts, Duration.Inf))
  println(solutions(8).head.foldLeft[Tree[Int]](Tree.Leaf)(_.insert(_)).show)
  lazy val powers: LazyList[BigInt] = BigInt(1) #:: powers.map(_ * 3)
  println(powers(100))
