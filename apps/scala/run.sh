# Compiles a program, and runs it.
java dotty.tools.dotc.Main -usejavacp -d out "$APP/Queens.scala"
java -cp "out:$CLASSPATH" queens
