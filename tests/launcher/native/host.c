/* A program that has handlers of its own, and then makes a VM. Its argument is the path of libjvm.so. */
#include <dlfcn.h>
#include <jni.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static sigjmp_buf back;
static void on_signal(int number) { siglongjmp(back, number); }

#define TRY(action) do { int number = sigsetjmp(back, 1); if (!number) action; printf("signal %d\n", number); } while (0)

int main(int count, char **words) {
    signal(SIGBUS, on_signal);
    signal(SIGSEGV, on_signal);
    signal(SIGPIPE, on_signal);
    signal(SIGILL, on_signal);
    jint (*create)(JavaVM **, void **, void *) = dlsym(dlopen(words[1], RTLD_NOW), "JNI_CreateJavaVM");
    JavaVMInitArgs arguments = {JNI_VERSION_1_8};
    JavaVM *vm;
    void *env;
    int ends[2];
    if (create(&vm, &env, &arguments) || pipe(ends) || close(ends[0])) return 1;
    TRY(*(volatile char *) mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0));
    TRY(*(volatile char *) mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    TRY(write(ends[1], "x", 1));
    TRY(__builtin_trap());
}
