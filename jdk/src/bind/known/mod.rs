//! The classes, fields and methods of the JDK that the VM uses, by name. Each is looked up at its first use, so a
//! member that only some releases have may be listed, if it is used only on those.

mod boot_class;
mod field;
mod method;
mod table;

pub use boot_class::Class;
pub use field::{Field, FieldValue, Ref, Static};
pub use method::Method;
pub(crate) use table::known;

known! {
    // Objects and classes.

    object = "java/lang/Object" {}
    cloneable = "java/lang/Cloneable" {}
    string = "java/lang/String" {
        fields {
            VALUE: Ref = "value",
            CODER: i8 = "coder",
        }
    }
    class = "java/lang/Class" {
        fields {
            NAME: Ref = "name",
            MODULE: Ref = "module",
            CLASS_LOADER: Ref = "classLoader",
            CLASS_DATA: Ref = "classData",
            COMPONENT_TYPE: Ref = "componentType",
            REDEFINED_COUNT: i32 = "classRedefinedCount",
        }
        injected {
            PROTECTION_DOMAIN: Ref = "<protectionDomain>",
            SIGNERS: Ref = "<signers>",
            /// What `getModifiers` has found, or zero.
            MODIFIERS: i32 = "<modifiers>",
            /// The class file before the transformers that can retransform, if they have changed it.
            ORIGINAL_BYTES: Ref = "<originalBytes>",
        }
    }
    class_loader = "java/lang/ClassLoader" {
        fields {
            PARENT: Ref = "parent",
            NAME: Ref = "name",
            NAME_AND_ID: Ref = "nameAndId",
            UNNAMED_MODULE: Ref = "unnamedModule",
            PARALLEL_LOCK_MAP: Ref = "parallelLockMap",
        }
        injected {
            /// One more than the index of the `LoaderId`, or zero.
            ID: i32 = "<id>",
        }
        methods {
            CHECK_PACKAGE_ACCESS = "checkPackageAccess" "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V",
            LOAD_CLASS = "loadClass" "(Ljava/lang/String;)Ljava/lang/Class;",
            GET_SYSTEM_CLASS_LOADER = "getSystemClassLoader" "()Ljava/lang/ClassLoader;",
        }
    }
    platform_class_loader = "jdk/internal/loader/ClassLoaders$PlatformClassLoader" {}
    delegating_class_loader = "jdk/internal/reflect/DelegatingClassLoader" {}
    modules = "jdk/internal/module/Modules" {
        methods {
            LOAD = "loadModule" "(Ljava/lang/String;)Ljava/lang/Module;",
        }
    }
    module = "java/lang/Module" {
        fields {
            NAME: Ref = "name",
            LOADER: Ref = "loader",
        }
        injected {
            /// For a named module, one more than the index of the `ModuleId`, or zero.
            ID: i32 = "<id>",
            /// Whether an agent has changed one of its classes.
            READS_AGENTS: bool = "<readsAgents>",
        }
    }

    // Threads.

    thread = "java/lang/Thread" {
        fields {
            NAME: Ref = "name",
            ID: i64 = "tid",
            PARK_BLOCKER: Ref = "parkBlocker",
            INTERRUPTED: bool = "interrupted",
            /// Not zero while the thread is alive.
            EETOP: i64 = "eetop",
            INHERITED_CONTEXT: Ref = "inheritedAccessControlContext",
            SCOPED_VALUE_BINDINGS: Ref = "scopedValueBindings",
        }
        injected {
            SCOPED_VALUE_CACHE: Ref = "<scopedValueCache>",
            /// During a recording, the thread that has started it or has ended its wait for a monitor.
            WAKER: Ref = "<waker>",
            /// The flight recorder's epoch in which it was last described.
            DESCRIBED_IN: i32 = "<describedIn>",
            /// The flight recorder leaves out its events.
            IS_EXCLUDED: bool = "<isExcluded>",
        }
        methods {
            NEW_NAMED = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
            NEW_UNNAMED = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V",
            RUN = "run" "()V",
            EXIT = "exit" "()V",
            DISPATCH_UNCAUGHT_EXCEPTION = "dispatchUncaughtException" "(Ljava/lang/Throwable;)V",
        }
    }
    thread_group = "java/lang/ThreadGroup" {
        fields {
            PARENT: Ref = "parent",
        }
        methods {
            NEW_SYSTEM = "<init>" "()V",
            NEW_CHILD = "<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;IZ)V",
            NEW_CHILD_17 = "<init>" "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
            ADD = "add" "(Ljava/lang/Thread;)V",
        }
    }

    // Exceptions.

    throwable = "java/lang/Throwable" {
        fields {
            BACKTRACE: Ref = "backtrace",
            MESSAGE: Ref = "detailMessage",
            CAUSE: Ref = "cause",
            STACK_TRACE: Ref = "stackTrace",
            DEPTH: i32 = "depth",
            SUPPRESSED: Ref = "suppressedExceptions",
        }
        statics {
            UNASSIGNED_STACK: Ref = "UNASSIGNED_STACK",
            NO_SUPPRESSED: Ref = "SUPPRESSED_SENTINEL",
        }
        methods {
            GET_OUR_STACK_TRACE = "getOurStackTrace" "()[Ljava/lang/StackTraceElement;",
            PRINT_STACK_TRACE = "printStackTrace" "()V",
        }
    }
    out_of_memory_error = "java/lang/OutOfMemoryError" {}
    stack_overflow_error = "java/lang/StackOverflowError" {}
    stack_trace_element = "java/lang/StackTraceElement" {
        fields {
            CLASS_OBJECT: Ref = "declaringClassObject",
            LOADER_NAME: Ref = "classLoaderName",
            MODULE_NAME: Ref = "moduleName",
            MODULE_VERSION: Ref = "moduleVersion",
            CLASS_NAME: Ref = "declaringClass",
            METHOD_NAME: Ref = "methodName",
            FILE_NAME: Ref = "fileName",
            LINE: i32 = "lineNumber",
        }
    }

    // References.

    reference = "java/lang/ref/Reference" {
        fields {
            /// `get` has no barrier, and may give a dead object.
            REFERENT: Ref = "referent",
            NEXT: Ref = "next",
            DISCOVERED: Ref = "discovered",
        }
    }
    soft_reference = "java/lang/ref/SoftReference" {
        fields {
            TIMESTAMP: i64 = "timestamp",
        }
        statics {
            CLOCK: i64 = "clock",
        }
    }
    finalizer = "java/lang/ref/Finalizer" {
        methods {
            REGISTER = "register" "(Ljava/lang/Object;)V",
        }
    }

    // Starting and stopping.

    system = "java/lang/System" {
        statics {
            SECURITY: Ref = "security",
            IN: Ref = "in",
            OUT: Ref = "out",
            ERR: Ref = "err",
        }
        methods {
            INIT_PHASE_1 = "initPhase1" "()V",
            INIT_PHASE_2 = "initPhase2" "(ZZ)I",
            INIT_PHASE_3 = "initPhase3" "()V",
            SET_PROPERTY = "setProperty" "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;",
        }
    }
    shutdown = "java/lang/Shutdown" {
        methods {
            SHUTDOWN = "shutdown" "()V",
        }
    }
}
