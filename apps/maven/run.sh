# Compiles and tests a project in a forked Surefire, with JUnit 5, Mockito (self-attached) and JaCoCo.
cp -r "$APP/project" .
# The simple layout accepts a file whichever mirror it came from.
"$BUILT/maven/bin/mvn" --batch-mode --offline -Dmaven.repo.local="$REPOSITORY" \
    -Daether.priority.SimpleLocalRepositoryManagerFactory=100 -f project verify >log || { cat log >&2; exit 1; }
grep -o 'Tests run: .*Skipped: [0-9]*' log
cat project/target/site/jacoco/jacoco.csv
cp -r project/target/classes project/target/test-classes out
