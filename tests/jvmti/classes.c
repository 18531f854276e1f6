#include <semaphore.h>
#include <unistd.h>

#include "agent.h"

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Classes_##name(JNIEnv *jni, jclass own, ##__VA_ARGS__)

static const char *or_none(const char *text) {
    return text ? text : "-";
}

static char *signature_of(jclass class) {
    char *signature;
    MUST(GetClassSignature, class, &signature, NULL);
    return signature;
}

// Prints bytes as numbers, since modified UTF-8 is not text to the harness.
static void say_bytes(const char *label, const unsigned char *bytes, int count) {
    printf("%s", label);
    for (int i = 0; i < count; i++) {
        printf(" %02x", bytes[i]);
    }
    SAY(".");
}

static void describe_method(jmethodID method) {
    char *name, *signature, *generic;
    jint modifiers, locals = -2, arguments = -2, count = 0;
    jboolean native, synthetic, obsolete;
    jlocation first = -2, last = -2;
    jclass class;
    MUST(GetMethodName, method, &name, &signature, &generic);
    MUST(GetMethodModifiers, method, &modifiers);
    MUST(GetMethodDeclaringClass, method, &class);
    MUST(IsMethodNative, method, &native);
    MUST(IsMethodObsolete, method, &obsolete);
    MUST(IsMethodSynthetic, method, &synthetic);
    SAY("  %s %s %s %x %s %d%d%d", name, signature, or_none(generic), modifiers, signature_of(class), native, synthetic, obsolete);
    int errors[] = {TRY(GetMaxLocals, method, &locals), TRY(GetArgumentsSize, method, &arguments), TRY(GetMethodLocation, method, &first, &last)};
    SAY("    locals %d (%d), arguments %d (%d), code %ld to %ld (%d)", locals, errors[0], arguments, errors[1], first, last, errors[2]);

    unsigned char *code = NULL;
    SHOW(GetBytecodes, method, &count, &code);
    say_bytes("    code", code, count);
    jvmtiLineNumberEntry *lines;
    count = 0;
    SHOW(GetLineNumberTable, method, &count, &lines);
    for (int i = 0; i < count; i++) {
        SAY("    line %d at %ld", lines[i].line_number, lines[i].start_location);
    }
    jvmtiLocalVariableEntry *variables;
    count = 0;
    SHOW(GetLocalVariableTable, method, &count, &variables);
    for (jvmtiLocalVariableEntry *v = variables; v < variables + count; v++) {
        SAY("    %d: %s %s %s %ld+%d", v->slot, v->name, v->signature, or_none(v->generic_signature), v->start_location, v->length);
    }
}

static void describe_field(jclass class, jfieldID field) {
    char *name, *signature, *generic;
    jint modifiers;
    jboolean synthetic;
    jclass declaring;
    MUST(GetFieldName, class, field, &name, &signature, &generic);
    MUST(GetFieldModifiers, class, field, &modifiers);
    // HotSpot 17 lets a bit of its own through.
    modifiers &= ~0x800;
    MUST(IsFieldSynthetic, class, field, &synthetic);
    MUST(GetFieldDeclaringClass, class, field, &declaring);
    SAY("  %s %s %s %x %d %s", name, signature, or_none(generic), modifiers, synthetic, signature_of(declaring));
}

NATIVE(jint, status, jclass class) {
    jint status;
    MUST(GetClassStatus, class, &status);
    return status;
}

NATIVE(jstring, signature, jclass class) {
    return (*jni)->NewStringUTF(jni, signature_of(class));
}

NATIVE(void, describe, jclass class) {
    char *signature, *generic, *file = NULL;
    jint modifiers, minor = -1, major = -1, count = 0;
    jboolean is_interface, is_array;
    jobject loader;
    MUST(GetClassSignature, class, &signature, &generic);
    MUST(GetClassModifiers, class, &modifiers);
    MUST(IsInterface, class, &is_interface);
    // HotSpot 25 gives these ACC_SUPER too.
    modifiers &= is_interface || signature[0] != 'L' ? ~0x20 : ~0;
    MUST(IsArrayClass, class, &is_array);
    MUST(GetClassLoader, class, &loader);
    SAY("%s %s %x %d%d%d status %d", signature, or_none(generic), modifiers, is_interface, is_array, loader != NULL, Java_Classes_status(jni, own, class));
    SHOW(GetSourceFileName, class, &file);
    SHOW(GetClassVersionNumbers, class, &minor, &major);
    SAY("%s %d.%d", or_none(file), major, minor);
    SHOW(GetSourceDebugExtension, class, &file);
    jint entries = 0;
    unsigned char *pool = NULL;
    SHOW(GetConstantPool, class, &entries, &count, &pool);
    SAY("%d constants", entries);
    say_bytes("pool", pool, count);
    count = 0;
    jclass *interfaces;
    SHOW(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++) {
        SAY("  %s", signature_of(interfaces[i]));
    }
    jfieldID *fields;
    count = 0;
    SHOW(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        describe_field(class, fields[i]);
    }
    jmethodID *methods;
    count = 0;
    SHOW(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        describe_method(methods[i]);
    }
}

NATIVE(void, misuse, jclass sample, jclass other) {
    char *name;
    jint number;
    jobject text = (*jni)->NewStringUTF(jni, "no class");
    describe_field(sample, (*jni)->GetStaticFieldID(jni, sample, "NAME", "Ljava/lang/String;"));
    jfieldID items = (*jni)->GetFieldID(jni, sample, "items", "Ljava/util/List;");
    SHOW(GetFieldName, other, items, &name, NULL, NULL);
    SHOW(GetFieldName, sample, NULL, &name, NULL, NULL);
    SHOW(GetFieldName, NULL, items, &name, NULL, NULL);
    SHOW(GetMethodName, NULL, &name, NULL, NULL);
    SHOW(GetClassStatus, text, &number);
    SHOW(GetClassStatus, sample, NULL);
    SHOW(GetObjectHashCode, NULL, &number);
    SHOW(GetErrorName, 1, &name);
    for (int code = 0; code <= JVMTI_ERROR_MAX; code++) {
        // JDK 17 lacks this one.
        if (code != 73 && TRY(GetErrorName, code, &name) == JVMTI_ERROR_NONE) {
            SAY("%d %s", code, name);
        }
    }
}

static void say_event(const char *event, jclass class) {
    char *signature = signature_of(class);
    if (strstr(signature, "LClasses$") == signature && !strstr(signature, "Lambda")) {
        SAY("%s %s with status %d", event, signature, Java_Classes_status(NULL, NULL, class));
    }
}

static void JNICALL on_load(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    say_event("loaded", class);
}

static sem_t preparing;

NATIVE(void, awaitPreparation) {
    while (sem_wait(&preparing) != 0) {}
}

static void JNICALL on_prepare(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class) {
    // The other thread has its chance to initialise the class, and must not take it.
    if (strcmp(signature_of(class), "LClasses$Raced;") == 0) {
        sem_post(&preparing);
        usleep(50000);
    }
    say_event("prepared", class);
}

NATIVE(void, watch, jboolean on) {
    MUST(SetEventNotificationMode, on, JVMTI_EVENT_CLASS_LOAD, NULL);
    MUST(SetEventNotificationMode, on, JVMTI_EVENT_CLASS_PREPARE, NULL);
}

static jmethodID remembered;
static sem_t unloaded;

static void JNICALL on_unload(jvmtiEnv *env, JNIEnv *jni, const char *name) {
    if (strstr(name, "Classes$Brief+0x") == name) {
        sem_post(&unloaded);
    }
}

NATIVE(void, awaitUnloading) {
    while (sem_wait(&unloaded) != 0) {}
}

static void watch_unloading(void) {
    jint count;
    jvmtiExtensionEventInfo *events;
    sem_init(&unloaded, 0, 0);
    MUST(GetExtensionEvents, &count, &events);
    for (jvmtiExtensionEventInfo *event = events; event < events + count; event++) {
        if (strcmp(event->id, "com.sun.hotspot.events.ClassUnload") == 0) {
            SAY("event %d passes %d and %d", event->extension_event_index, event->params[0].base_type, event->params[1].base_type);
            MUST(SetExtensionEventCallback, event->extension_event_index, (jvmtiExtensionEvent)on_unload);
            if (RELEASE >= 21) {
                MUST(SetEventNotificationMode, JVMTI_ENABLE, event->extension_event_index, NULL);
            }
        }
    }
}

NATIVE(void, remember, jobject method) {
    remembered = (*jni)->FromReflectedMethod(jni, method);
}

NATIVE(void, askAboutMethods, jclass type) {
    jint count, modifiers;
    jmethodID *methods;
    MUST(GetClassMethods, type, &count, &methods);
    for (int i = 0; i < count; i++) {
        MUST(GetMethodModifiers, methods[i], &modifiers);
    }
}

NATIVE(jint, askAboutRemembered) {
    jint modifiers;
    return TRY(GetMethodModifiers, remembered, &modifiers);
}

NATIVE(jint, redirected) {
    return 1;
}

static jint JNICALL replacement(JNIEnv *jni, jclass own) {
    return 2;
}

static void JNICALL on_bind(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method, void *address, void **chosen) {
    if (address == Java_Classes_redirected) {
        *chosen = replacement;
    }
}

static jint JNICALL odd_version(JNIEnv *jni) {
    return 77;
}

NATIVE(jint, intercepted) {
    jniNativeInterface *original, *changed;
    MUST(GetJNIFunctionTable, &original);
    MUST(GetJNIFunctionTable, &changed);
    changed->GetVersion = odd_version;
    MUST(SetJNIFunctionTable, changed);
    jint version = (*jni)->GetVersion(jni);
    MUST(SetJNIFunctionTable, original);
    return version + ((*jni)->GetVersion(jni) == 77);
}

NATIVE(jobjectArray, modules) {
    jint count;
    jobject *modules;
    MUST(GetAllModules, &count, &modules);
    jobjectArray array = (*jni)->NewObjectArray(jni, count, (*jni)->FindClass(jni, "java/lang/Object"), NULL);
    for (int i = 0; i < count; i++) {
        (*jni)->SetObjectArrayElement(jni, array, i, modules[i]);
    }
    return array;
}

NATIVE(jint, open, jobject module, jstring package, jobject to) {
    return TRY(AddModuleOpens, module, (*jni)->GetStringUTFChars(jni, package, NULL), to);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    jvmtiCapabilities capabilities = {
        .can_access_local_variables = 1,
        .can_get_bytecodes = 1,
        .can_get_constant_pool = 1,
        .can_get_synthetic_attribute = 1,
        .can_get_source_file_name = 1,
        .can_get_line_numbers = 1,
        .can_get_source_debug_extension = 1,
        .can_maintain_original_method_order = 1,
        .can_generate_native_method_bind_events = 1,
    };
    begin(vm, capabilities, (jvmtiEventCallbacks){.ClassLoad = on_load, .ClassPrepare = on_prepare, .NativeMethodBind = on_bind});
    ENABLE(NATIVE_METHOD_BIND);
    watch_unloading();
    sem_init(&preparing, 0, 0);
    return JNI_OK;
}
