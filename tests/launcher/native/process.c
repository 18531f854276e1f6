/* The native half of Hosted.java: what C libraries do to a process. */
#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Hosted_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)
#define FLUSH_TO_ZERO 0x8040

static JavaVM *vm;
static jclass hosted;

/* As the start-up code of -ffast-math does. */
__attribute__((constructor)) static void turn_subnormals_off(void) { _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO); }

static int *volatile table;

static void tear_down(void) {
    int *old = table;
    table = NULL;
    free(old);
    usleep(50000);
    JNIEnv *env;
    printf("torn down, with an environment: %d\n", (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8) == JNI_OK);
}

NATIVE(void, makeTable) {
    (*env)->GetJavaVM(env, &vm);
    table = calloc(4, sizeof(int));
    atexit(tear_down);
}

NATIVE(jint, lookUp, jint delay) {
    usleep(delay);
    JNIEnv *again;
    if ((*vm)->GetEnv(vm, (void **) &again, JNI_VERSION_1_8) != JNI_OK) abort();
    return table[3];
}

NATIVE(jint, fork) { return fork(); }

NATIVE(void, leave) { exit(0); }

NATIVE(jint, await, jint child) {
    int status = 0;
    if (child) waitpid(child, &status, 0);
    return status;
}

NATIVE(void, quit, jint signal, jint delay) {
    if (signal) raise(signal);
    usleep(delay);
    if (delay) _exit(0);
}

static void *call_back(void *unused) {
    JNIEnv *env;
    int status = (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    if (status != JNI_OK) return printf("cannot attach: %d\n", status), NULL;
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
    (*env)->CallStaticVoidMethod(env, hosted, (*env)->GetStaticMethodID(env, hosted, "calledBack", "()V"));
    int flushes = (_mm_getcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO;
    (*vm)->DetachCurrentThread(vm);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("still flushes: %d, blocked again: %d\n", flushes, sigismember(&mask, SIGSEGV));
    return NULL;
}

/* The thread has a small stack, and blocks every signal. */
NATIVE(void, callBackOnOwnThread) {
    sigset_t all, before;
    pthread_attr_t attributes;
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    hosted = (*env)->NewGlobalRef(env, class);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_create(&thread, &attributes, call_back, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_join(thread, NULL);
}

/* Java runs in the destructor of a key, after the thread's other locals are gone. */
static void at_end(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    (*env)->CallStaticVoidMethod(env, hosted, (*env)->GetStaticMethodID(env, hosted, "loadAnew", "()V"));
    (*vm)->DetachCurrentThread(vm);
}

static void *end_soon(void *unused) {
    pthread_key_t key;
    at_end(NULL);
    pthread_key_create(&key, at_end);
    return pthread_setspecific(key, &key), NULL;
}

NATIVE(void, callBackWhileEnding) {
    pthread_t thread;
    (*env)->GetJavaVM(env, &vm);
    hosted = (*env)->NewGlobalRef(env, class);
    pthread_create(&thread, NULL, end_soon, NULL);
    pthread_join(thread, NULL);
}

static char *guarded;

static void on_fault(int number, siginfo_t *info, void *context) {
    if (info->si_addr != guarded) _exit(9);
    mprotect(guarded, 1, PROT_READ);
}

NATIVE(void, handleFaults) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &action, NULL);
}

NATIVE(jint, touchGuarded) { return *(volatile char *) guarded; }

NATIVE(jint, recurse, jint depth) { return depth ? Java_Hosted_recurse(env, class, depth + 1) + 1 : 0; }

NATIVE(void, keepToOneProcessor) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}
