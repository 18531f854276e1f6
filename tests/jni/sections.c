/* The natives of Sections.java. */
#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Sections_##name(JNIEnv *env, jclass own __VA_OPT__(,) __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)

static atomic_int holders, closed;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

NATIVE(jboolean, hold, jobjectArray list, jstring text, jint first, jint step) {
    jsize count = JNI(GetArrayLength, list), units = JNI(GetStringLength, text), lengths[count];
    jarray arrays[count];
    jbyte *elements[count];
    jchar unit;
    JNI(GetStringRegion, text, 0, 1, &unit);
    for (int i = 0; i < count; i++) {
        arrays[i] = JNI(GetObjectArrayElement, list, i);
        lengths[i] = JNI(GetArrayLength, arrays[i]);
    }
    const jchar *chars = JNI(GetStringCritical, text, NULL);
    for (int i = 0; i < count; i++) elements[i] = JNI(GetPrimitiveArrayCritical, arrays[i], NULL);
    /* The last array is there twice, so it must stay in place. */
    count--;
    JNI(ReleasePrimitiveArrayCritical, arrays[count], elements[count], 0);
    holders++;
    while (!closed) usleep(1000);
    for (int i = 0; i < count; i++) {
        for (int at = first; at < lengths[i]; at += step) elements[i][at] = first + 1;
        JNI(ReleasePrimitiveArrayCritical, arrays[i], elements[i], 0);
    }
    jboolean is_intact = JNI_TRUE;
    for (int i = 0; i < units; i++) is_intact &= chars[i] == unit;
    JNI(ReleaseStringCritical, text, chars);
    return is_intact;
}

NATIVE(void, awaitHolders, jint count) {
    while (holders < count) usleep(1000);
}

NATIVE(void, close) { closed = 1; }

NATIVE(void, lock, jarray array, jobject work) {
    void *elements = array ? JNI(GetPrimitiveArrayCritical, array, NULL) : NULL;
    if (array) holders++;
    pthread_mutex_lock(&mutex);
    if (work) JNI(CallVoidMethod, work, JNI(GetMethodID, JNI(GetObjectClass, work), "run", "()V"));
    pthread_mutex_unlock(&mutex);
    if (array) JNI(ReleasePrimitiveArrayCritical, array, elements, 0);
}
