# Indexes made-up documents into mapped files, merges them, and searches.
# quick
java Search
