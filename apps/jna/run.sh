# Calls the C library: structures, variable arguments, callbacks, a thread made by C, and direct mapping.
# quick
java -Djna.tmpdir=. Calls
