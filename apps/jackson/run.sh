# Writes and reads records, beans and polymorphic types.
# quick
java Drawings
