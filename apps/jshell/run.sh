# Evaluates snippets. Local execution, since the other kinds need a debugger's interface.
jshell --execution local -J-Djava.util.prefs.userRoot=. "$APP/session.jsh"
