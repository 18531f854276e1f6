/* The natives of Costs.java. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Costs_##name(JNIEnv *env, jclass own __VA_OPT__(,) __VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define MOST 64

static jobject cells[MOST];
static int cell_count;

static jobject note(jobject cell) {
    for (int i = 0; i < cell_count; i++) if (cells[i] == cell) return cell;
    if (cell_count < MOST) cells[cell_count++] = cell;
    return cell;
}

NATIVE(jint, walk, jobject object, jint order, jint times) {
    cell_count = 0;
    jobject at = JNI(NewLocalRef, object), next;
    jthrowable error = JNI(AllocObject, JNI(FindClass, "java/lang/Error"));
    while (times--) {
        switch (order) {
        case 0: /* The older one goes first. */
            next = JNI(NewLocalRef, at);
            JNI(DeleteLocalRef, at);
            break;
        case 1: /* It is deleted from an inner frame. */
            JNI(PushLocalFrame, 4);
            next = JNI(NewLocalRef, at);
            JNI(DeleteLocalRef, at);
            next = JNI(PopLocalFrame, next);
            break;
        case 2:
            JNI(Throw, error);
            next = JNI(ExceptionOccurred);
            JNI(ExceptionClear);
            JNI(DeleteLocalRef, at);
            break;
        default:
            JNI(EnsureLocalCapacity, 100);
            next = JNI(GetObjectClass, at);
            JNI(DeleteLocalRef, at);
        }
        at = note(next);
    }
    return cell_count;
}

NATIVE(jint, globals, jobject object, jboolean weak, jint times) {
    cell_count = 0;
    for (jobject at = NULL; times--;) {
        jobject next = note(weak ? JNI(NewWeakGlobalRef, object) : JNI(NewGlobalRef, object));
        weak ? JNI(DeleteWeakGlobalRef, at) : JNI(DeleteGlobalRef, at);
        at = next;
    }
    return cell_count;
}

NATIVE(jboolean, shuffle, jobjectArray objects, jint times) {
    int count = JNI(GetArrayLength, objects), depth = 0, depths[count];
    jobject held[count];
    memset(held, 0, sizeof held);
    for (unsigned seed = 1; times--;) {
        int index = rand_r(&seed) % count, action = rand_r(&seed) % 40;
        if (action == 0 && depth < 3) {
            JNI(PushLocalFrame, count);
            depth++;
        } else if (action == 1 && depth > 0) {
            jobject kept = JNI(PopLocalFrame, held[index] && depths[index] == depth ? held[index] : NULL);
            for (int i = 0; i < count; i++) if (held[i] && depths[i] == depth) held[i] = NULL;
            depth--;
            if (kept) held[index] = kept, depths[index] = depth;
        } else if (held[index]) {
            jobject expected = JNI(GetObjectArrayElement, objects, index);
            if (!JNI(IsSameObject, held[index], expected)) return JNI_FALSE;
            JNI(DeleteLocalRef, action % 2 ? expected : held[index]);
            JNI(DeleteLocalRef, action % 2 ? held[index] : expected);
            held[index] = NULL;
        } else {
            held[index] = JNI(GetObjectArrayElement, objects, index);
            depths[index] = depth;
        }
    }
    return JNI_TRUE;
}

NATIVE(jlong, stringParts, jstring text, jboolean critical, jint times) {
    jlong sum = 0;
    while (times--) {
        jsize at = JNI(GetStringLength, text) - 2 - times;
        jchar units[2];
        char bytes[8];
        JNI(GetStringRegion, text, at, 2, units);
        JNI(GetStringUTFRegion, text, at, 1, bytes);
        sum += units[0] + strlen(bytes);
        if (critical) {
            const jchar *all = JNI(GetStringCritical, text, NULL);
            sum += all[at];
            JNI(ReleaseStringCritical, text, all);
        }
    }
    return sum;
}

NATIVE(jlong, arrayParts, jbyteArray array, jint times) {
    jlong sum = 0;
    while (times--) {
        jbyte element, *all;
        JNI(GetByteArrayRegion, array, times, 1, &element);
        element++;
        JNI(SetByteArrayRegion, array, times, 1, &element);
        all = JNI(GetPrimitiveArrayCritical, array, NULL);
        sum += all[times];
        JNI(ReleasePrimitiveArrayCritical, array, all, 0);
    }
    return sum;
}
