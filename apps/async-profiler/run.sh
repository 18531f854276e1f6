# Has async-profiler find, in each of its modes, the method that does that kind of work.
java --enable-native-access=ALL-UNNAMED Profiled 2>log
