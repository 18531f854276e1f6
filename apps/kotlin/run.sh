# Compiles a program, and runs it.
java org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -cp "$BUILT/lib/kotlin-stdlib.jar" -d out "$APP/Calculator.kt"
java -cp "out:$BUILT/lib/kotlin-stdlib.jar" CalculatorKt
