jar xf lib/commons-lang3-sources.jar org
find "$PWD/org" -name '*.java' -printf '"%p"\n' | sort > sources
