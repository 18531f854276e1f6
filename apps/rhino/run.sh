# Runs a script, compiled to classes and then interpreted.
# quick
java Scripts "$APP/life.js"
