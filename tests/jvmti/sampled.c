// Takes samples through AsyncGetCallTrace, and lists each call that any of them has shown.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent.h"

typedef struct { jint bci; jmethodID method; } CallFrame;
typedef struct { JNIEnv *env; jint count; CallFrame *frames; } CallTrace;
static void (*get_call_trace)(CallTrace *, jint, void *);

enum { DEPTH = 200, CALLS = 1 << 16, RESULTS = 12, TRAP_FLAG = 0x100 };

// Without a callee it is a newest frame, and without a caller an oldest one.
typedef struct { atomic_ulong key; jmethodID caller, callee; jint bci; atomic_long count; } Call;
static Call calls[CALLS];
// By the negated error. The last counts the samples that had frames.
static atomic_long results[RESULTS];
static long period;
static __thread timer_t timer;
static __thread int has_timer;
static volatile int is_stepping;

static void count(jmethodID caller, jint bci, jmethodID callee) {
    uint64_t key = (((uintptr_t)caller * 0x9e3779b97f4a7c15 ^ bci) * 0xff51afd7ed558ccd ^ (uintptr_t)callee) * 0xc4ceb9fe1a85ec53 | 1;
    for (int probe = 0; probe < 1000; probe++) {
        Call *call = &calls[((key >> 40) + probe) % CALLS];
        unsigned long found = 0;
        if (atomic_compare_exchange_strong(&call->key, &found, key)) {
            call->caller = caller, call->bci = bci, call->callee = callee;
        } else if (found != key) {
            continue;
        }
        call->count++;
        return;
    }
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (signal == SIGTRAP && !is_stepping) {
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    CallFrame frames[DEPTH];
    CallTrace trace = {.frames = frames};
    get_call_trace(&trace, DEPTH, context);
    results[trace.count > 0 ? RESULTS - 1 : -trace.count]++;
    for (int depth = 0; depth < trace.count; depth++) {
        count(frames[depth].method, frames[depth].bci, depth ? frames[depth - 1].method : NULL);
    }
    if (trace.count > 0 && trace.count < DEPTH) count(NULL, 0, frames[trace.count - 1].method);
}

// Each signal arms the next, so that the thread gets on however slow the handler is.
static void arm(void) {
    static __thread unsigned seed;
    struct itimerspec once = {.it_value.tv_nsec = period / 2 + rand_r(&seed) % period};
    timer_settime(timer, 0, &once, NULL);
}

static void on_timer(int signal, siginfo_t *info, void *context) {
    on_signal(signal, info, context);
    if (has_timer) arm();
}

// Interrupts the current thread by the wall clock, which the kernel does at any rate. Zero ends all threads' samples.
JNIEXPORT void JNICALL Java_Sampled_interruptEvery(JNIEnv *jni, jclass class, jint microseconds) {
    if (has_timer) has_timer = 0, timer_delete(timer);
    if (!microseconds) {
        signal(SIGPROF, SIG_IGN);
        return;
    }
    period = microseconds * 1000L;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
    must(timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create", __LINE__);
    has_timer = 1;
    arm();
}

static void ignore(int signal) {}

// Has two signals come together at each tick of the current thread, and samples in the handler of the second.
JNIEXPORT void JNICALL Java_Sampled_interruptTwice(JNIEnv *jni, jclass class) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    for (int i = 0; i < 2; i++) {
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = i ? SIGPROF : SIGUSR1, ._sigev_un._tid = gettid()};
        timer_t ticking;
        must(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &ticking), "timer_create", __LINE__);
        timer_settime(ticking, 0, &(struct itimerspec){.it_interval.tv_nsec = 1000, .it_value.tv_nsec = 1000}, NULL);
    }
}

// Has the processor interrupt the current thread behind each instruction.
JNIEXPORT void JNICALL Java_Sampled_step(JNIEnv *jni, jclass class, jboolean is_on) {
    is_stepping = is_on;
    if (is_on) __asm__ volatile("sub $128, %rsp; pushfq; orq $0x100, (%rsp); popfq; add $128, %rsp");
}

JNIEXPORT jint JNICALL Java_Sampled_throughC(JNIEnv *jni, jclass class, jint value) {
    static jmethodID back;
    if (!back) back = (*jni)->GetStaticMethodID(jni, class, "fromC", "(I)I");
    return (*jni)->CallStaticIntMethod(jni, class, back, value);
}

// Prints `Class.method`, `-` for none, and `?` for one that has been unloaded.
static void print_method(JNIEnv *jni, jmethodID method) {
    char *name, *signature;
    jclass class;
    if (!method || TRY(GetMethodName, method, &name, NULL, NULL) || TRY(GetMethodDeclaringClass, method, &class)) {
        printf(method ? " ?" : " -");
        return;
    }
    MUST(GetClassSignature, class, &signature, NULL);
    printf(" %.*s.%s", (int)strlen(signature) - 2, signature + 1, name);
    (*jni)->DeleteLocalRef(jni, class);
}

static int line_of(jmethodID method, jint bci) {
    jint length, line = 0, start = -1;
    jvmtiLineNumberEntry *table;
    if (!method || TRY(GetLineNumberTable, method, &length, &table)) return 0;
    for (int i = 0; i < length; i++) {
        if (table[i].start_location <= bci && table[i].start_location > start) {
            start = table[i].start_location, line = table[i].line_number;
        }
    }
    return line;
}

static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni) {
    for (int i = 0; i < RESULTS; i++) printf("result %d %ld\n", i == RESULTS - 1 ? 1 : -i, results[i]);
    for (Call *call = calls; call < calls + CALLS; call++) {
        if (!call->count) continue;
        printf("call");
        print_method(jni, call->caller);
        printf(" %d", line_of(call->caller, call->bci));
        print_method(jni, call->callee);
        printf(" %ld\n", call->count);
    }
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    get_call_trace = dlsym(dlopen("libjvm.so", RTLD_LAZY), "AsyncGetCallTrace");
    begin(vm, (jvmtiCapabilities){.can_get_line_numbers = 1}, (jvmtiEventCallbacks){.VMDeath = on_death});
    ENABLE(VM_DEATH);
    // As in most profilers, the handlers run on whichever stack is in use.
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    return get_call_trace ? JNI_OK : JNI_ERR;
}
