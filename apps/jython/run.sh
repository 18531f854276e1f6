# Runs a script with the standard library, generators and a subclass of a Java class.
java -Dpython.cachedir.skip=true org.python.util.jython -B "$APP/report.py"
