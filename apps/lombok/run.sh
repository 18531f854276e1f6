# Compiles with an annotation processor that opens javac through Unsafe, and so depends on how fields are laid out.
javac -processorpath "$BUILT/lib/lombok.jar" -d out "$APP/Parcel.java"
java -cp out Parcel
