# Builds Commons CLI: compiles in Ant's own VM, packs a jar, and runs it in a child.
java org.apache.tools.ant.Main -silent -emacs -f "$APP/build.xml" -Dbasedir="$PWD" -Dsources="$BUILT/lib/commons-cli-sources.jar" -Dapp="$APP"
cat greeting.txt
