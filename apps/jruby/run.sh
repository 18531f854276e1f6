# Runs a script with the standard library, fibers, threads and calls to Java.
java --add-opens java.base/sun.nio.ch=ALL-UNNAMED --add-opens java.base/java.io=ALL-UNNAMED org.jruby.Main "$APP/words.rb"
