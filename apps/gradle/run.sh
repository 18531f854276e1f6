# Builds, tests and runs a project twice in one daemon, with a toolchain that is chosen by its vendor.
# platform
PATH=$BUILT/conda/bin:$PATH
command -v gradle >/dev/null || { echo "install Gradle 8 or later" >&2; exit 1; }
export GRADLE_USER_HOME="$PWD/gradle" GRADLE_DAEMON_BIND_ADDRESS=127.0.0.1
unset CLASSPATH

cp -r "$APP/project" .
cd project
cp -r "$BUILT/lib" .
# Gradle has the choice of the VM under test and the JDK beneath it.
jdk=$(dirname "$(dirname "$(readlink -f "$JAVA_HOME/lib/modules")")")
cat >gradle.properties <<END
org.gradle.java.installations.auto-detect=false
org.gradle.java.installations.auto-download=false
org.gradle.java.installations.paths=$jdk,$JAVA_HOME
toolchainVendor=$(sed -n 's/^IMPLEMENTOR="\(.*\)"/\1/p' "$JAVA_HOME/release")
END

trap 'gradle --stop' EXIT
trap 'exit 1' INT TERM
build() {
    gradle --offline --console=plain build run >log 2>&1 || { cat log >&2; exit 1; }
    grep -E '^(> Task|Starting a|primes|tests|[0-9]+ actionable)' log | sort
}
build
sed -i 's/LIMIT = 1000/LIMIT = 2000/' src/main/java/primes/Sieve.java
build
cp -r build/classes ../out
