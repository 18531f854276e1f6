mkdir -p maven
tar xf lib/apache-maven-bin.tar.gz -C maven --strip-components 1
# One build with the installed Maven and the user's settings fetches what the offline builds need.
rm -rf project
cp -r "$APP/project" .
mvn --batch-mode --quiet -Dmaven.repo.local="$REPOSITORY" -f project verify
