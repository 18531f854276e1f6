/* The natives of Natives.java. */
#include <jni.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Natives_##name(JNIEnv *env, jclass own __VA_OPT__(,) __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define OBJECT "Ljava/lang/Object;"
#define STRING "Ljava/lang/String;"
#define EACH_PRIMITIVE(X) \
    X(Boolean, jboolean, "z", "Z") X(Byte, jbyte, "b", "B") X(Char, jchar, "c", "C") X(Short, jshort, "s", "S") \
    X(Int, jint, "i", "I") X(Long, jlong, "j", "J") X(Float, jfloat, "f", "F") X(Double, jdouble, "d", "D")

static JavaVM *vm;
static jclass natives, values;

static void show(JNIEnv *env, jobject value) {
    JNI(CallStaticVoidMethod, natives, JNI(GetStaticMethodID, natives, "print", "(" OBJECT ")V"), value);
}

static void say(JNIEnv *env, const char *format, ...) {
    char text[256];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    show(env, JNI(NewStringUTF, text));
}

static void collect(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

static jint twice(JNIEnv *env, jclass own, jint value) { return 2 * value; }

JNIEXPORT jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    natives = JNI(NewGlobalRef, JNI(FindClass, "Natives"));
    values = JNI(NewGlobalRef, JNI(FindClass, "Natives$Values"));
    JNINativeMethod row = {"registered", "(I)I", twice};
    say(env, "version %x, registered %d", JNI(GetVersion), JNI(RegisterNatives, natives, &row, 1));
    return JNI_VERSION_10;
}

NATIVE(void, unregister) { JNI(UnregisterNatives, own); }

NATIVE(jstring, spill, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jstring l, jfloat f1, jdouble d2,
       jfloat f3, jdouble d4, jfloat f5, jdouble d6, jfloat f7, jdouble d8, jfloat f9, jint last, jdouble d10) {
    say(env, "%d %d %d %d %d %ld %g %g %g %g %g %g %g %g %g %g %d", z, b, c, s, i, j, f1, d2, f3, d4, f5, d6, f7,
        d8, f9, d10, last);
    return l;
}

/* These leave upper bits set that their Java types do not have. */
NATIVE(jint, sloppyBoolean, jint bits) { return bits; }
NATIVE(jint, sloppyByte, jint bits) { return bits; }
NATIVE(jint, sloppyChar, jint bits) { return bits; }
NATIVE(jint, sloppyShort, jint bits) { return bits; }

NATIVE(jfloat, over_1loaded__F, jfloat value) { return -value; }

NATIVE(jdouble, over_1loaded___3DLjava_lang_String_2, jdoubleArray array, jstring unused) {
    jdouble pair[2];
    JNI(GetDoubleArrayRegion, array, 0, 2, pair);
    return pair[0] + pair[1] + (unused != NULL);
}

NATIVE(jboolean, holdsOwnLock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(" OBJECT ")Z");
    JNI(MonitorEnter, thread);
    jboolean inside = JNI(CallStaticBooleanMethod, thread, holds, thread);
    JNI(MonitorExit, thread);
    say(env, "monitor %d %d", inside, JNI(CallStaticBooleanMethod, thread, holds, thread));
    return JNI(CallStaticBooleanMethod, thread, holds, own);
}

static jobject new_from_list(JNIEnv *env, jmethodID constructor, ...) {
    va_list list;
    va_start(list, constructor);
    jobject object = JNI(NewObjectV, values, constructor, list);
    va_end(list);
    return object;
}

NATIVE(void, calls) {
    jmethodID constructor = JNI(GetMethodID, values, "<init>", "(ZBCSIJFD" OBJECT ")V");
    jvalue array[] = {{.z = 1}, {.b = -2}, {.c = 65000}, {.s = -4}, {.i = 5}, {.j = -6}, {.f = 7.5}, {.d = 8.5}, {.l = own}};
    show(env, JNI(NewObjectA, values, constructor, array));
    show(env, new_from_list(env, constructor, 0, 2, 3, 4, -5, 6L << 40, 7.25f, 8.25, NULL));
    show(env, JNI(AllocObject, values));
    jobject object = JNI(NewObject, values, constructor, 1, -2, 65000, -4, 5, -6L, 7.5f, 8.5, own);
#define CALL(Type, type, name, descriptor) { \
        jmethodID id = JNI(GetMethodID, values, name, "()" descriptor); \
        say(env, "%g %g %g", (double) JNI(Call##Type##Method, object, id), \
            (double) JNI(Call##Type##MethodA, object, id, NULL), \
            (double) JNI(CallNonvirtual##Type##Method, object, values, id)); \
    }
    EACH_PRIMITIVE(CALL)
    jclass base = JNI(GetSuperclass, values), greeter = JNI(FindClass, "Natives$Greeter");
    jmethodID name = JNI(GetMethodID, base, "name", "()" STRING);
    show(env, JNI(CallObjectMethod, object, name));
    show(env, JNI(CallNonvirtualObjectMethod, object, base, name));
    show(env, JNI(CallObjectMethod, object, JNI(GetMethodID, values, "greet", "()" STRING)));
    jmethodID equals = JNI(GetMethodID, greeter, "equals", "(" OBJECT ")Z");
    say(env, "equals %d", JNI(CallNonvirtualBooleanMethod, object, base, equals, object));
    jclass math = JNI(FindClass, "java/lang/Math");
    say(env, "%g", JNI(CallStaticFloatMethod, math, JNI(GetStaticMethodID, math, "fma", "(FFF)F"), 2.f, 3.f, .5f));
    say(env, "classes %d %d %d %d %d %d", JNI(IsAssignableFrom, values, greeter), JNI(IsAssignableFrom, base, values),
        JNI(IsInstanceOf, object, base), JNI(IsInstanceOf, NULL, base), JNI(GetSuperclass, greeter) == NULL,
        JNI(GetStaticIntField, values, JNI(GetStaticFieldID, values, "LIMIT", "I")));
    show(env, JNI(GetObjectClass, object));
    show(env, JNI(FindClass, "[[I"));
    show(env, JNI(GetModule, math));
}

NATIVE(jobject, copyFields, jobject from, jobject to) {
#define COPY(Type, type, name, descriptor) { \
        jfieldID field = JNI(GetFieldID, values, name, descriptor); \
        jfieldID shared = JNI(GetStaticFieldID, values, (char[]) {descriptor[0], 0}, descriptor); \
        JNI(SetStatic##Type##Field, values, shared, JNI(Get##Type##Field, from, field)); \
        JNI(Set##Type##Field, to, field, JNI(GetStatic##Type##Field, values, shared)); \
    }
    EACH_PRIMITIVE(COPY)
    COPY(Object, jobject, "l", OBJECT)
    return from;
}

NATIVE(jstring, strings, jstring text) {
    jboolean copied;
    const char *utf = JNI(GetStringUTFChars, text, &copied);
    say(env, "%d %d %zu %d", JNI(GetStringLength, text), JNI(GetStringUTFLength, text), strlen(utf), copied);
    jstring again = JNI(NewStringUTF, utf);
    JNI(ReleaseStringUTFChars, text, utf);
    char part[8] = "xxxxxxx";
    JNI(GetStringUTFRegion, again, 2, 2, part);
    jchar units[6];
    JNI(GetStringRegion, again, 0, 6, units);
    const jchar *chars = JNI(GetStringChars, again, NULL), *critical = JNI(GetStringCritical, again, NULL);
    int same = !memcmp(chars, units, sizeof units) && !memcmp(critical, units, sizeof units);
    JNI(ReleaseStringCritical, again, critical);
    JNI(ReleaseStringChars, again, chars);
    say(env, "%zu %d %d", strlen(part), same, JNI(NewStringUTF, NULL) == NULL);
    return JNI(NewString, units, 6);
}

NATIVE(jobjectArray, arrays, jintArray given) {
    jobjectArray all = JNI(NewObjectArray, 10, JNI(FindClass, "java/lang/Object"), own);
    int index = 0;
#define ARRAY(Type, type, name, descriptor) { \
        type##Array array = JNI(New##Type##Array, 3); \
        type some[2] = {1, sizeof(type) == 1 ? 1 : 100}; \
        JNI(Set##Type##ArrayRegion, array, 1, 2, some); \
        type *elements = JNI(Get##Type##ArrayElements, array, NULL); \
        JNI(Get##Type##ArrayRegion, array, 2, 1, elements); \
        elements[1] = elements[0]; \
        JNI(Release##Type##ArrayElements, array, elements, 0); \
        JNI(SetObjectArrayElement, all, index++, array); \
    }
    EACH_PRIMITIVE(ARRAY)
    JNI(SetObjectArrayElement, all, index, JNI(GetObjectArrayElement, all, 4));

    jint *elements = JNI(GetIntArrayElements, given, NULL);
    elements[0] = 10;
    JNI(ReleaseIntArrayElements, given, elements, JNI_COMMIT);
    elements[1] = 20;
    JNI(ReleaseIntArrayElements, given, elements, JNI_ABORT);
    jint length = JNI(GetArrayLength, given);
    jint *outer = JNI(GetPrimitiveArrayCritical, given, NULL), *inner = JNI(GetPrimitiveArrayCritical, given, NULL);
    inner[2] = 30;
    JNI(ReleasePrimitiveArrayCritical, given, inner, 0);
    outer[length - 1] = 40;
    JNI(ReleasePrimitiveArrayCritical, given, outer, 0);
    return all;
}

NATIVE(void, references) {
    jobject local = JNI(NewStringUTF, "kept"), doomed = JNI(NewIntArray, 1);
    jobject global = JNI(NewGlobalRef, local), weak = JNI(NewWeakGlobalRef, local);
    jobject cleared = JNI(NewWeakGlobalRef, doomed);
    say(env, "kinds %d %d %d", JNI(GetObjectRefType, local), JNI(GetObjectRefType, global), JNI(GetObjectRefType, weak));
    JNI(DeleteLocalRef, local);
    JNI(DeleteLocalRef, doomed);
    JNI(PushLocalFrame, 2);
    jobject dropped = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
    jobject survivor = JNI(PopLocalFrame, JNI(NewStringUTF, "survivor"));
    collect(env);
    say(env, "%d %d %d %d", JNI(IsSameObject, weak, global), JNI(IsSameObject, cleared, NULL),
        JNI(NewLocalRef, dropped) == NULL, JNI(EnsureLocalCapacity, 100));
    show(env, survivor);
    show(env, weak);
    /* More than the handles of a thread can hold at once, released in the order that frees no cell at first. */
    for (int turn = 0; turn < 17000000; turn++) {
        jobject first = JNI(NewLocalRef, global), second = JNI(NewLocalRef, global);
        JNI(DeleteLocalRef, first);
        JNI(DeleteLocalRef, second);
    }
    JNI(DeleteGlobalRef, global);
    collect(env);
    say(env, "%d", JNI(IsSameObject, weak, NULL));
    JNI(DeleteWeakGlobalRef, weak);
}

NATIVE(void, misuse, jint how) {
    jint room[4];
    JNINativeMethod row = {"print", "(" OBJECT ")V", twice};
    switch (how) {
    case 0: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
    case 1: JNI(ThrowNew, JNI(FindClass, "java/lang/Error"), NULL); break;
    case 2: JNI(FindClass, "no/Such"); break;
    case 3: JNI(GetMethodID, values, "neverMentioned", "()V"); break;
    case 4: JNI(GetStaticFieldID, values, "z", "Z"); break;
    case 5: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, room); break;
    case 6: JNI(GetObjectArrayElement, JNI(NewObjectArray, 1, values, NULL), 1); break;
    case 7: JNI(SetObjectArrayElement, JNI(NewObjectArray, 1, values, NULL), 0, own); break;
    case 8: JNI(RegisterNatives, own, &row, 1); break;
    case 9: JNI(GetStringRegion, JNI(NewStringUTF, "ab"), 1, 2, (jchar *) room); break;
    case 10: JNI(AllocObject, JNI(FindClass, "Natives$Greeter")); break;
    case 11: JNI(MonitorExit, own); break;
    case 12: JNI(NewByteArray, -1); break;
    case 13: JNI(GetStaticMethodID, values, "z", "()Z"); break;
    }
}

NATIVE(jthrowable, caught) {
    jstring message = JNI(NewStringUTF, "from Java");
    JNI(CallStaticVoidMethod, own, JNI(GetStaticMethodID, own, "fail", "(" STRING ")V"), message);
    JNI(DeleteGlobalRef, NULL);
    jboolean pending = JNI(ExceptionCheck);
    jthrowable exception = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    JNI(Throw, exception);
    JNI(ExceptionDescribe);
    say(env, "pending %d %d", pending, JNI(ExceptionCheck));
    return exception;
}

NATIVE(jobject, buffers, jobject direct, jobject heap) {
    static char memory[] = {1, 2, 3};
    ((char *) JNI(GetDirectBufferAddress, direct))[4] = 9;
    say(env, "%ld %ld %d", JNI(GetDirectBufferCapacity, direct), JNI(GetDirectBufferCapacity, heap),
        JNI(GetDirectBufferAddress, heap) == NULL);
    return JNI(NewDirectByteBuffer, memory, sizeof memory);
}

NATIVE(jobjectArray, reflect, jobject method, jobject field, jobject shared) {
    jobjectArray all = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/Object"), NULL);
    JNI(SetObjectArrayElement, all, 0, JNI(ToReflectedMethod, values, JNI(FromReflectedMethod, method), 0));
    JNI(SetObjectArrayElement, all, 1, JNI(ToReflectedField, values, JNI(FromReflectedField, field), 0));
    JNI(SetObjectArrayElement, all, 2, JNI(ToReflectedField, values, JNI(FromReflectedField, shared), 1));
    return all;
}

NATIVE(jclass, define, jobject loader, jbyteArray array) {
    jbyte *bytes = JNI(GetByteArrayElements, array, NULL);
    jclass defined = JNI(DefineClass, "Natives$Defined", loader, bytes, JNI(GetArrayLength, array));
    JNI(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return defined;
}

static void *visit(void *daemon) {
    JNIEnv *env;
    JavaVMAttachArgs args = {JNI_VERSION_1_8, "visitor", NULL};
    jint before = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jint status = daemon ? (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, NULL)
                         : (*vm)->AttachCurrentThread(vm, (void **) &env, &args);
    say(env, "attached %d %d", before, status);
    jclass own = JNI(FindClass, "Natives");
    collect(env);
    JNI(CallStaticVoidMethod, own, JNI(GetStaticMethodID, own, "greetFromC", "()V"));
    (*vm)->DetachCurrentThread(vm);
    return (void *) (long) (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
}

NATIVE(void, threads) {
    JavaVM *found, *created;
    jsize count;
    void *result;
    JNI(GetJavaVM, &found);
    JNI_GetCreatedJavaVMs(&created, 1, &count);
    say(env, "vm %d %d %d %d", found == vm && created == vm, count, (*vm)->GetEnv(vm, &result, 0x70000),
        (*vm)->DetachCurrentThread(vm));
    for (long daemon = 0; daemon < 2; daemon++) {
        pthread_t thread;
        pthread_create(&thread, NULL, visit, (void *) daemon);
        pthread_join(thread, &result);
        say(env, "detached %ld", (long) result);
    }
}

NATIVE(void, descend, jobject lock) {
    JNI(MonitorEnter, lock);
    JNI(CallStaticVoidMethod, own, JNI(GetStaticMethodID, own, "descendAgain", "(" OBJECT ")V"), lock);
    JNI(MonitorExit, lock);
}

NATIVE(void, store, jobject old, jobjectArray array) {
    JNI(SetObjectField, old, JNI(GetFieldID, JNI(GetObjectClass, old), "l", OBJECT), JNI(NewStringUTF, "field"));
    JNI(SetObjectArrayElement, array, 500, JNI(NewStringUTF, "element"));
}
