# Compiles Commons Lang.
# quick
javac -encoding UTF-8 -g -cp out -d out "@$BUILT/sources"
