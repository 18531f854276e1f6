# Runs a script with macros, protocols, transactions and lazy sequences.
# quick
java clojure.main "$APP/bank.clj"
