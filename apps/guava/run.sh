# Runs guava-testlib's generated suites on collections of the JDK and of Guava.
java Suites
