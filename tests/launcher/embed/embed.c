/* Starts a VM as a C program does, and prints what it sees. The arguments are options for the VM. */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static JavaVM *vm;

static void on_exit_of_vm(jint status) {
    printf("exit hook: %d\n", status);
}

static void print_count(const char *when) {
    JavaVM *found = NULL;
    jsize count = -1;
    JNI_GetCreatedJavaVMs(&found, 1, &count);
    printf("%s: %d VM, ours: %d\n", when, count, count == 1 && found == vm);
}

static void call(JNIEnv *env, const char *caller) {
    jclass guest = (*env)->FindClass(env, "Guest");
    jmethodID greet = (*env)->GetStaticMethodID(env, guest, "greet", "(Ljava/lang/String;)I");
    jint result = (*env)->CallStaticIntMethod(env, guest, greet, (*env)->NewStringUTF(env, caller));
    printf("result: %d\n", result);
}

static void *call_from_thread(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "helper", NULL};
    printf("attach: %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, &arguments));
    call(env, "a thread");
    printf("detach: %d\n", (*vm)->DetachCurrentThread(vm));
    return unused;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    JavaVMOption options[argc + 1];
    options[0] = (JavaVMOption){"exit", on_exit_of_vm};
    for (int i = 1; i < argc; i++) {
        options[i] = (JavaVMOption){argv[i], NULL};
    }
    options[argc] = (JavaVMOption){"-XX:+NoSuchFlag", NULL};
    JavaVMInitArgs arguments = {JNI_VERSION_10, argc + 1, options, JNI_FALSE};
    JavaVM *other;
    JNIEnv *env, *other_env;

    printf("defaults: %d\n", JNI_GetDefaultJavaVMInitArgs(&arguments));
    print_count("before");
    /* HotSpot does not recover from these, so they cannot be compared with it. */
    int misuse = getenv("MISUSE") != NULL;
    if (misuse) {
        printf("with a typo: %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    }
    arguments.ignoreUnrecognized = JNI_TRUE;
    jint status = JNI_CreateJavaVM(&vm, (void **)&env, &arguments);
    printf("ignoring it: %d\n", status);
    if (status != JNI_OK) {
        return 1;
    }
    if (misuse) {
        printf("again: %d\n", JNI_CreateJavaVM(&other, (void **)&other_env, &arguments));
    }
    print_count("running");

    call(env, "C");
    pthread_t thread;
    pthread_create(&thread, NULL, call_from_thread, NULL);
    pthread_join(thread, NULL);

    printf("for profilers: %d\n", dlsym(dlopen("libjvm.so", RTLD_LAZY), "AsyncGetCallTrace") != NULL);
    printf("destroy: %d\n", (*vm)->DestroyJavaVM(vm));
    print_count("after");
    printf("anew: %d\n", JNI_CreateJavaVM(&other, (void **)&other_env, &arguments));
    return 0;
}
