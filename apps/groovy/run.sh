# Runs a script with transformations, metaprogramming and builders.
java groovy.ui.GroovyMain "$APP/orders.groovy"
