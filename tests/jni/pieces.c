/* The natives of Pieces.java. */
#include <jni.h>
#include <stdlib.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Pieces_##name(JNIEnv *env, jclass own, __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env, __VA_ARGS__)

NATIVE(void, throughRegions, jintArray from, jintArray to) {
    jsize count = JNI(GetArrayLength, from) - 1;
    jint *buffer = malloc(count * sizeof(jint));
    JNI(GetIntArrayRegion, from, 1, count, buffer);
    JNI(SetIntArrayRegion, to, 0, count, buffer);
    free(buffer);
}

NATIVE(void, incrementElements, jintArray array) {
    jint *elements = JNI(GetIntArrayElements, array, NULL);
    for (jsize i = JNI(GetArrayLength, array); i-- > 0;) elements[i]++;
    JNI(ReleaseIntArrayElements, array, elements, 0);
}

NATIVE(jobjectArray, filled, jint length, jobject value) {
    return JNI(NewObjectArray, length, JNI(GetObjectClass, value), value);
}

NATIVE(jstring, throughChars, jstring text) {
    const jchar *chars = JNI(GetStringChars, text, NULL);
    jstring copy = JNI(NewString, chars, JNI(GetStringLength, text));
    JNI(ReleaseStringChars, text, chars);
    return copy;
}

NATIVE(jstring, throughUtf, jstring text) {
    const char *bytes = JNI(GetStringUTFChars, text, NULL);
    jstring copy = JNI(NewStringUTF, bytes);
    JNI(ReleaseStringUTFChars, text, bytes);
    return copy;
}

NATIVE(jstring, throughRegion, jstring text, jint start, jint count, jboolean asUtf) {
    void *buffer = malloc(3 * count + 1);
    asUtf ? JNI(GetStringUTFRegion, text, start, count, buffer) : JNI(GetStringRegion, text, start, count, buffer);
    jstring copy = asUtf ? JNI(NewStringUTF, buffer) : JNI(NewString, buffer, count);
    free(buffer);
    return copy;
}
