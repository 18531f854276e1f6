#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "agent.h"

static jvmtiEnv *early;
static sem_t dumped;

static int phase_of(jvmtiEnv *jvmti) {
    jvmtiPhase phase;
    MUST(GetPhase, &phase);
    return phase;
}

static void say_phases(const char *event) {
    SAY("%s in phases %d and %d", event, phase_of(jvmti), phase_of(early));
}

static void JNICALL on_start(jvmtiEnv *env, JNIEnv *jni) {
    say_phases(env == early ? "early start" : "start");
}

static void JNICALL on_init(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    say_phases("init");
}

static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni) {
    say_phases((*jni)->FindClass(jni, "java/util/BitSet") ? "death" : "death without the JNI");
}

static void JNICALL on_dump(jvmtiEnv *env) {
    say_phases("data dump");
    sem_post(&dumped);
}

// Hands back a copy, which counts as a change, of each class that is loaded before the start phase.
static void JNICALL on_file(jvmtiEnv *env, JNIEnv *jni, jclass redefined, jobject loader, const char *name, jobject domain,
                            jint length, const unsigned char *bytes, jint *new_length, unsigned char **new_bytes) {
    if (strcmp(name, "java/lang/Object") == 0 || strcmp(name, "Life") == 0) {
        say_phases(name);
    }
    if (phase_of(jvmti) == JVMTI_PHASE_PRIMORDIAL) {
        MUST(Allocate, *new_length = length, new_bytes);
        memcpy(*new_bytes, bytes, length);
    }
}

JNIEXPORT void JNICALL Java_Life_raise(JNIEnv *jni, jclass own, jint signal) {
    kill(getpid(), signal);
}

JNIEXPORT void JNICALL Java_Life_awaitDataDump(JNIEnv *jni, jclass own) {
    while (sem_wait(&dumped) != 0) {}
}

JNIEXPORT jint JNICALL Java_Life_setVerbose(JNIEnv *jni, jclass own, jint flag, jboolean on) {
    return TRY(SetVerboseFlag, flag, on);
}

JNIEXPORT void JNICALL Java_Life_linked(JNIEnv *jni, jclass own) {}

JNIEXPORT void JNICALL Java_Life_linkedSilently(JNIEnv *jni, jclass own) {}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    JNIEnv *jni;
    SAY("load with %s; the JNI answers %d", options ? options : "no options", (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_9));
    if (options && strcmp(options, "verbose") == 0) {
        jvmtiEnv *jvmti = new_environment(vm);
        MUST(SetVerboseFlag, JVMTI_VERBOSE_CLASS, JNI_TRUE);
    }
    if (options) {
        return strcmp(options, "fail") == 0 ? JNI_ERR : JNI_OK;
    }
    sem_init(&dumped, 0, 0);
    jvmtiEventCallbacks callbacks = {
        .VMStart = on_start, .VMInit = on_init, .VMDeath = on_death, .DataDumpRequest = on_dump, .ClassFileLoadHook = on_file};
    jvmtiCapabilities capabilities = {
        .can_generate_early_vmstart = 1,
        .can_generate_early_class_hook_events = 1,
        .can_generate_all_class_hook_events = 1,
        .can_retransform_classes = 1,
    };
    begin(vm, capabilities, callbacks);
    ENABLE(VM_START);
    ENABLE(CLASS_FILE_LOAD_HOOK);
    early = jvmti;
    begin(vm, (jvmtiCapabilities){0}, callbacks);
    ENABLE(VM_START);
    ENABLE(VM_INIT);
    ENABLE(VM_DEATH);
    ENABLE(DATA_DUMP_REQUEST);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    jvmtiEnv *jvmti = new_environment(vm);
    jvmtiCapabilities potential;
    MUST(GetPotentialCapabilities, &potential);
    SAY("attach with %s in phase %d; breakpoints: %d", options, phase_of(jvmti), potential.can_generate_breakpoint_events);
    return JNI_OK;
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM *vm) {
    jint count;
    jclass *classes;
    say_phases("unload");
    SHOW(GetLoadedClasses, &count, &classes);
}
