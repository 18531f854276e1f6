# Fills and queries a database through JNI, with calls back to Java.
# quick
java Ledger
