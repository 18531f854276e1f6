/* A library whose constructor, which runs under the dynamic loader's lock, calls Java or faults. */
#include <jni.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void construct(void) {
    if (getenv("FAULT")) __builtin_trap();
    JavaVM *vm;
    JNIEnv *env;
    printf("another VM: %d\n", JNI_CreateJavaVM(&vm, (void **) &env, NULL));
    JNI_GetCreatedJavaVMs(&vm, 1, NULL);
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jclass hosted = (*env)->FindClass(env, "Hosted");
    (*env)->CallStaticVoidMethod(env, hosted, (*env)->GetStaticMethodID(env, hosted, "collectMuch", "()V"));
}
