// Hands JVMTI's functions of threads and monitors to Threads.java, and logs the events of threads named "watched".

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent.h"

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Threads_##name(JNIEnv *jni, jclass class, ##__VA_ARGS__)
#define JNI(function, ...) ((*jni)->function(jni, ##__VA_ARGS__))

typedef struct {
    char chars[4000];
} Text;

static void add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = strlen(text->chars);
    vsnprintf(text->chars + length, sizeof text->chars - length, format, arguments);
    va_end(arguments);
}

static char *name_of(jthread thread) {
    jvmtiThreadInfo info;
    MUST(GetThreadInfo, thread, &info);
    return info.name;
}

static jthread *elements(JNIEnv *jni, jobjectArray array, jthread *into) {
    for (int i = 0; i < JNI(GetArrayLength, array); i++) into[i] = JNI(GetObjectArrayElement, array, i);
    return into;
}

// Events.

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static Text event_log;
static jobject watched_monitor;
static jrawMonitorID raw;

static void note(JNIEnv *jni, jthread thread, jobject monitor, const char *format, long value) {
    if (monitor && !JNI(IsSameObject, monitor, watched_monitor)) return;
    if (strcmp(name_of(thread), "watched") != 0) return;
    pthread_mutex_lock(&log_lock);
    add(&event_log, format, value);
    pthread_mutex_unlock(&log_lock);
}

// Such a thread owns the raw monitor for as long as it contends.
static int is_pinning(JNIEnv *jni, jthread thread, jobject monitor) {
    return JNI(IsSameObject, monitor, watched_monitor) && strcmp(name_of(thread), "pinning") == 0;
}

static void on_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) { note(jni, thread, NULL, " start", 0); }
static void on_end(jvmtiEnv *env, JNIEnv *jni, jthread thread) { note(jni, thread, NULL, " end", 0); }

static void on_contend(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject monitor) {
    note(jni, thread, monitor, " contend", 0);
    if (is_pinning(jni, thread, monitor)) MUST(RawMonitorEnter, raw);
}

static void on_enter(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject monitor) {
    note(jni, thread, monitor, " enter", 0);
    if (is_pinning(jni, thread, monitor)) MUST(RawMonitorExit, raw);
}

static void on_wait(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject monitor, jlong millis) {
    note(jni, thread, monitor, " wait(%ld)", millis);
}

static void on_waited(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject monitor, jboolean timed_out) {
    note(jni, thread, monitor, " waited(%ld)", timed_out);
}

NATIVE(void, lockRaw, jboolean enters) {
    enters ? MUST(RawMonitorEnter, raw) : MUST(RawMonitorExit, raw);
}

NATIVE(void, watch, jobject monitor) { watched_monitor = JNI(NewGlobalRef, monitor); }

NATIVE(jstring, takeEvents) {
    pthread_mutex_lock(&log_lock);
    Text taken = event_log;
    event_log.chars[0] = 0;
    pthread_mutex_unlock(&log_lock);
    return JNI(NewStringUTF, taken.chars);
}

#if RELEASE >= 21
static void note_switch(va_list arguments, const char *what) {
    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    note(jni, va_arg(arguments, jthread), NULL, what, 0);
}

#define ON_SWITCH(what)                         \
    static void on_##what(jvmtiEnv *env, ...) { \
        va_list arguments;                      \
        va_start(arguments, env);               \
        note_switch(arguments, " " #what);      \
        va_end(arguments);                      \
    }

ON_SWITCH(mount)
ON_SWITCH(unmount)

NATIVE(void, watchMounts, jboolean on) {
    jint count;
    jvmtiExtensionEventInfo *events;
    MUST(GetExtensionEvents, &count, &events);
    for (int i = 0; i < count; i++) {
        if (!strstr(events[i].id, ".VirtualThread")) continue;
        jint event = events[i].extension_event_index;
        MUST(SetExtensionEventCallback, event, strstr(events[i].id, "Unmount") ? on_unmount : on_mount);
        MUST(SetEventNotificationMode, on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL);
    }
}

NATIVE(jobject, partner, jthread thread, jboolean is_virtual) {
    jint count;
    jvmtiExtensionFunctionInfo *functions;
    jthread partner = NULL;
    MUST(GetExtensionFunctions, &count, &functions);
    for (int i = 0; i < count; i++) {
        if (strstr(functions[i].id, is_virtual ? ".GetCarrierThread" : ".GetVirtualThread")) {
            must(functions[i].func(jvmti, thread, &partner), functions[i].id, __LINE__);
        }
    }
    return partner;
}

NATIVE(jint, changeVirtual, jboolean suspends, jobjectArray except) {
    jthread threads[8];
    jint count = JNI(GetArrayLength, except);
    elements(jni, except, threads);
    return suspends ? TRY(SuspendAllVirtualThreads, count, threads) : TRY(ResumeAllVirtualThreads, count, threads);
}
#endif

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities capabilities = {
        .can_suspend = 1, .can_signal_thread = 1, .can_generate_monitor_events = 1,
        .can_get_owned_monitor_info = 1, .can_get_owned_monitor_stack_depth_info = 1,
        .can_get_current_contended_monitor = 1, .can_get_monitor_info = 1,
        .can_get_thread_cpu_time = 1, .can_get_current_thread_cpu_time = 1,
    };
    jvmtiEventCallbacks callbacks = {
        .ThreadStart = on_start, .ThreadEnd = on_end, .MonitorContendedEnter = on_contend,
        .MonitorContendedEntered = on_enter, .MonitorWait = on_wait, .MonitorWaited = on_waited,
    };
#if RELEASE >= 21
    capabilities.can_support_virtual_threads = 1;
    callbacks.VirtualThreadStart = on_start;
    callbacks.VirtualThreadEnd = on_end;
#endif
    begin(vm, capabilities, callbacks);
    MUST(CreateRawMonitor, "raw", &raw);
    return JNI_OK;
}

NATIVE(void, enableEvents) {
    ENABLE(THREAD_START), ENABLE(THREAD_END), ENABLE(MONITOR_WAIT), ENABLE(MONITOR_WAITED);
    ENABLE(MONITOR_CONTENDED_ENTER), ENABLE(MONITOR_CONTENDED_ENTERED);
#if RELEASE >= 21
    ENABLE(VIRTUAL_THREAD_START), ENABLE(VIRTUAL_THREAD_END);
#endif
}

// States and control.

NATIVE(jint, state, jthread thread) {
    jint state;
    MUST(GetThreadState, thread, &state);
    return state;
}

NATIVE(jint, suspend, jthread thread) { return TRY(SuspendThread, thread); }
NATIVE(jint, resume, jthread thread) { return TRY(ResumeThread, thread); }
NATIVE(jint, stop, jthread thread, jobject exception) { return TRY(StopThread, thread, exception); }
NATIVE(jint, interrupt, jthread thread) { return TRY(InterruptThread, thread); }

NATIVE(jstring, changeList, jboolean suspends, jobjectArray list) {
    jthread threads[8];
    jvmtiError results[8];
    jint count = JNI(GetArrayLength, list);
    elements(jni, list, threads);
    must(suspends ? TRY(SuspendThreadList, count, threads, results) : TRY(ResumeThreadList, count, threads, results),
         "a list", __LINE__);
    Text text = {""};
    for (int i = 0; i < count; i++) add(&text, " %d", results[i]);
    return JNI(NewStringUTF, text.chars);
}

static atomic_int gate;

NATIVE(void, setGate, jint value) { gate = value; }
NATIVE(jint, gate) { return gate; }

// Stays in C while the gate is 1, and then makes it 3, calls the JNI, and makes it 4.
NATIVE(void, passGate) {
    for (gate = 1; gate == 1;) usleep(200);
    gate = 3;
    JNI(NewStringUTF, "");
    gate = 4;
}

static void agent_body(jvmtiEnv *env, JNIEnv *jni, void *argument) {
    for (gate = (long)argument; gate == (long)argument;) usleep(200);
}

NATIVE(jint, runAgent, jthread thread, jint priority) { return TRY(RunAgentThread, thread, agent_body, (void *)7, priority); }

// Attributes.

NATIVE(jstring, info, jthread thread) {
    jvmtiThreadInfo info;
    jvmtiThreadGroupInfo group = {.name = "none"};
    MUST(GetThreadInfo, thread, &info);
    if (info.thread_group) MUST(GetThreadGroupInfo, info.thread_group, &group);
    Text text = {""};
    add(&text, "%s, priority %d, daemon %d, loader %d, group %s up to %d", info.name, info.priority, info.is_daemon,
        info.context_class_loader != NULL, group.name, group.max_priority);
    return JNI(NewStringUTF, text.chars);
}

NATIVE(jstring, children, jobject group) {
    jint thread_count, group_count;
    jthread *threads;
    jthreadGroup *groups;
    jvmtiThreadGroupInfo info;
    Text text = {""};
    MUST(GetTopThreadGroups, &group_count, &groups);
    MUST(GetThreadGroupInfo, groups[0], &info);
    add(&text, "%d top group %s;", group_count, info.name);
    MUST(GetThreadGroupChildren, group, &thread_count, &threads, &group_count, &groups);
    for (int i = 0; i < thread_count; i++) add(&text, " thread %s", name_of(threads[i]));
    for (int i = 0; i < group_count; i++) {
        MUST(GetThreadGroupInfo, groups[i], &info);
        add(&text, " group %s of this %d", info.name, JNI(IsSameObject, info.parent, group));
    }
    return JNI(NewStringUTF, text.chars);
}

// How many of GetAllThreads and GetAllStackTraces list it.
NATIVE(jint, listings, jthread thread) {
    jint count, found = 0;
    jthread *threads;
    jvmtiStackInfo *stacks;
    MUST(GetAllThreads, &count, &threads);
    for (int i = 0; i < count; i++) found += JNI(IsSameObject, threads[i], thread);
    MUST(GetAllStackTraces, 2, &stacks, &count);
    for (int i = 0; i < count; i++) found += JNI(IsSameObject, stacks[i].thread, thread);
    MUST(Deallocate, (void *)stacks);
    return found;
}

NATIVE(jint, store, jthread thread, jlong value) { return TRY(SetThreadLocalStorage, thread, (void *)value); }

// These two give an error as a negative number.
NATIVE(jlong, stored, jthread thread) {
    void *value;
    jlong error = TRY(GetThreadLocalStorage, thread, &value);
    return error ? -error : (jlong)value;
}

NATIVE(jlong, cpuTime, jthread thread) {
    jlong nanos, error = thread ? TRY(GetThreadCpuTime, thread, &nanos) : TRY(GetCurrentThreadCpuTime, &nanos);
    return error ? -error : nanos;
}

// Stacks.

static void add_frames(Text *text, jvmtiFrameInfo *frames, jint count) {
    for (int i = 0; i < count; i++) {
        char *name;
        MUST(GetMethodName, frames[i].method, &name, NULL, NULL);
        add(text, " %s@%ld", name, (long)frames[i].location);
    }
}

NATIVE(jstring, trace, jthread thread, jint start, jint most) {
    jvmtiFrameInfo frames[64];
    jint count = 0;
    Text text = {""};
    add(&text, "%d:", TRY(GetStackTrace, thread, start, most, frames, &count));
    add_frames(&text, frames, count);
    return JNI(NewStringUTF, text.chars);
}

// The whole trace, as the other functions give it.
NATIVE(jstring, otherTraces, jthread thread) {
    jint count;
    jvmtiStackInfo *stacks;
    jvmtiFrameInfo frame;
    Text text = {"0:"};
    MUST(GetFrameCount, thread, &count);
    for (int i = 0; i < count; i++) {
        MUST(GetFrameLocation, thread, i, &frame.method, &frame.location);
        add_frames(&text, &frame, 1);
    }
    add(&text, "|%d|0:", TRY(GetFrameLocation, thread, count, &frame.method, &frame.location));
    MUST(GetThreadListStackTraces, 2, ((jthread[]){thread, thread}), 64, &stacks);
    add_frames(&text, stacks[1].frame_buffer, stacks[1].frame_count);
    return JNI(NewStringUTF, text.chars);
}

// Monitors, which are strings.

static const char *text_of(JNIEnv *jni, jstring string) { return string ? JNI(GetStringUTFChars, string, NULL) : "none"; }

NATIVE(jstring, monitors, jthread thread) {
    jint count;
    jobject *monitors, contended;
    jvmtiMonitorStackDepthInfo *depths;
    Text text = {"owns"};
    MUST(GetOwnedMonitorInfo, thread, &count, &monitors);
    for (int i = 0; i < count; i++) add(&text, " %s", text_of(jni, monitors[i]));
    MUST(GetOwnedMonitorStackDepthInfo, thread, &count, &depths);
    for (int i = 0; i < count; i++) add(&text, " %s@%d", text_of(jni, depths[i].monitor), depths[i].stack_depth);
    MUST(GetCurrentContendedMonitor, thread, &contended);
    add(&text, ", contends for %s", text_of(jni, contended));
    return JNI(NewStringUTF, text.chars);
}

NATIVE(jint, ownedCount) {
    jint count;
    jobject *monitors;
    MUST(GetOwnedMonitorInfo, NULL, &count, &monitors);
    MUST(Deallocate, (void *)monitors);
    return count;
}

NATIVE(void, lock, jobject monitor, jboolean enters) { enters ? JNI(MonitorEnter, monitor) : JNI(MonitorExit, monitor); }

NATIVE(jstring, usage, jobject monitor) {
    jvmtiMonitorUsage usage;
    Text text = {""};
    MUST(GetObjectMonitorUsage, monitor, &usage);
    add(&text, "owner %s %d times, waiters", usage.owner ? name_of(usage.owner) : "none", usage.entry_count);
    for (int i = 0; i < usage.waiter_count; i++) add(&text, " %s", name_of(usage.waiters[i]));
    add(&text, ", wait set");
    for (int i = 0; i < usage.notify_waiter_count; i++) add(&text, " %s", name_of(usage.notify_waiters[i]));
    return JNI(NewStringUTF, text.chars);
}

NATIVE(void, misuse, jthread thread, jobject other) {
    jint count;
    jthread *threads;
    jvmtiThreadGroupInfo group;
    jvmtiFrameInfo frame;
    jvmtiStackInfo *stacks;
    jvmtiMonitorUsage usage;
    SHOW(GetThreadState, other, &count);
    SHOW(GetThreadState, thread, NULL);
    SHOW(GetAllThreads, NULL, &threads);
    SHOW(GetThreadGroupInfo, NULL, &group);
    SHOW(GetFrameLocation, thread, -1, &frame.method, &frame.location);
    SHOW(GetStackTrace, thread, 0, -1, &frame, &count);
    SHOW(GetStackTrace, thread, 0, 1, NULL, &count);
    SHOW(GetThreadListStackTraces, 1, &other, 1, &stacks);
    SHOW(GetAllStackTraces, -1, &stacks, &count);
    SHOW(SuspendThreadList, 1, &thread, NULL);
    SHOW(StopThread, thread, NULL);
    SHOW(GetObjectMonitorUsage, NULL, &usage);
    MUST(RelinquishCapabilities, &(jvmtiCapabilities){.can_suspend = 1});
    SHOW(SuspendThread, thread);
}

// How far the next local reference has moved after many polls, whose results are deleted late.
NATIVE(jlong, driftOfLocals, jthread thread) {
    jobject first = JNI(NewLocalRef, thread), kept = NULL;
    for (int round = 0; round < 2000; round++) {
        jvmtiThreadInfo info;
        jvmtiThreadGroupInfo group;
        jvmtiStackInfo *stacks;
        jobject contended;
        jint count;
        MUST(GetThreadInfo, thread, &info);
        MUST(GetThreadGroupInfo, info.thread_group, &group);
        MUST(GetCurrentContendedMonitor, thread, &contended);
        MUST(GetAllStackTraces, 1, &stacks, &count);
        for (int i = 0; i < count; i++) JNI(DeleteLocalRef, stacks[i].thread);
        MUST(Deallocate, (void *)stacks);
        TRY(GetThreadGroupInfo, thread, &group);
        JNI(DeleteLocalRef, info.context_class_loader);
        JNI(DeleteLocalRef, group.parent);
        JNI(DeleteLocalRef, kept);
        kept = info.thread_group;
    }
    return (char *)kept - (char *)first;
}
