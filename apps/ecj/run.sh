# Compiles Commons Lang.
java -jar "$BUILT/lib/ecj.jar" -17 -encoding UTF-8 -g -nowarn -proc:none -cp . -d out "@$BUILT/sources"
