# Fills a heap, and reads the dump with VisualVM's library.
# quick
java -Xmx32m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=full.hprof Leak >/dev/null
java Inspect full.hprof
java Inspect asked.hprof
