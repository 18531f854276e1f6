//! The function table of a `jvmtiEnv`, with the positions that the JVMTI specification gives.

use std::sync::LazyLock;

use super::{Error, Outcome, classes, environment, events, pointers, system};

/// The addresses of the functions. A reserved position has zero.
pub type Functions = [usize; 156];

macro_rules! table {
    (
        implemented { $($position:literal $name:ident => $function:path,)* }
        missing { $($gap:literal $missing:ident,)* }
    ) => {{
        let mut table = [0; _];
        $(table[$position - 1] = $function as *const () as usize;)*
        $(table[$gap - 1] = {
            extern "C" fn missing() -> Outcome {
                Err(Error::unimplemented(stringify!($missing)))
            }
            missing as *const () as usize
        };)*
        table
    }};
}

pub fn functions() -> &'static Functions {
    /// It never changes once it is built, and C keeps its address.
    static FUNCTIONS: LazyLock<Functions> = LazyLock::new(build);
    &FUNCTIONS
}

fn build() -> Functions {
    table! {
        implemented {
            2 SetEventNotificationMode => events::set_mode,
            40 GetNamedModule => classes::named_module,
            45 IsModifiableClass => classes::is_modifiable,
            46 Allocate => pointers::allocate,
            47 Deallocate => pointers::deallocate,
            73 SetNativeMethodPrefix => environment::set_prefix,
            74 SetNativeMethodPrefixes => environment::set_prefixes,
            78 GetLoadedClasses => classes::loaded,
            79 GetClassLoaderClasses => classes::initiated,
            87 RedefineClasses => classes::redefine,
            88 GetVersionNumber => environment::version,
            89 GetCapabilities => environment::capabilities,
            102 GetThreadLocalStorage => environment::thread_storage,
            103 SetThreadLocalStorage => environment::set_thread_storage,
            122 SetEventCallbacks => events::set_callbacks,
            127 DisposeEnvironment => environment::dispose,
            130 GetSystemProperties => system::property_names,
            131 GetSystemProperty => system::property,
            132 SetSystemProperty => system::set_property,
            133 GetPhase => system::phase,
            140 GetPotentialCapabilities => environment::potential_capabilities,
            142 AddCapabilities => environment::add_capabilities,
            143 RelinquishCapabilities => environment::relinquish_capabilities,
            147 GetEnvironmentLocalStorage => environment::storage,
            148 SetEnvironmentLocalStorage => environment::set_storage,
            149 AddToBootstrapClassLoaderSearch => system::add_to_boot_path,
            151 AddToSystemClassLoaderSearch => system::add_to_system_path,
            152 RetransformClasses => classes::retransform,
            154 GetObjectSize => classes::object_size,
        }
        missing {
            3 GetAllModules, 4 GetAllThreads, 5 SuspendThread, 6 ResumeThread, 7 StopThread,
            8 InterruptThread, 9 GetThreadInfo, 10 GetOwnedMonitorInfo, 11 GetCurrentContendedMonitor,
            12 RunAgentThread, 13 GetTopThreadGroups, 14 GetThreadGroupInfo, 15 GetThreadGroupChildren,
            16 GetFrameCount, 17 GetThreadState, 18 GetCurrentThread, 19 GetFrameLocation, 20 NotifyFramePop,
            21 GetLocalObject, 22 GetLocalInt, 23 GetLocalLong, 24 GetLocalFloat, 25 GetLocalDouble,
            26 SetLocalObject, 27 SetLocalInt, 28 SetLocalLong, 29 SetLocalFloat, 30 SetLocalDouble,
            31 CreateRawMonitor, 32 DestroyRawMonitor, 33 RawMonitorEnter, 34 RawMonitorExit,
            35 RawMonitorWait, 36 RawMonitorNotify, 37 RawMonitorNotifyAll, 38 SetBreakpoint,
            39 ClearBreakpoint, 41 SetFieldAccessWatch, 42 ClearFieldAccessWatch,
            43 SetFieldModificationWatch, 44 ClearFieldModificationWatch, 48 GetClassSignature,
            49 GetClassStatus, 50 GetSourceFileName, 51 GetClassModifiers, 52 GetClassMethods,
            53 GetClassFields, 54 GetImplementedInterfaces, 55 IsInterface, 56 IsArrayClass,
            57 GetClassLoader, 58 GetObjectHashCode, 59 GetObjectMonitorUsage, 60 GetFieldName,
            61 GetFieldDeclaringClass, 62 GetFieldModifiers, 63 IsFieldSynthetic, 64 GetMethodName,
            65 GetMethodDeclaringClass, 66 GetMethodModifiers, 68 GetMaxLocals, 69 GetArgumentsSize,
            70 GetLineNumberTable, 71 GetMethodLocation, 72 GetLocalVariableTable, 75 GetBytecodes,
            76 IsMethodNative, 77 IsMethodSynthetic, 80 PopFrame, 81 ForceEarlyReturnObject,
            82 ForceEarlyReturnInt, 83 ForceEarlyReturnLong, 84 ForceEarlyReturnFloat,
            85 ForceEarlyReturnDouble, 86 ForceEarlyReturnVoid, 90 GetSourceDebugExtension,
            91 IsMethodObsolete, 92 SuspendThreadList, 93 ResumeThreadList, 94 AddModuleReads,
            95 AddModuleExports, 96 AddModuleOpens, 97 AddModuleUses, 98 AddModuleProvides,
            99 IsModifiableModule, 100 GetAllStackTraces, 101 GetThreadListStackTraces, 104 GetStackTrace,
            106 GetTag, 107 SetTag, 108 ForceGarbageCollection, 109 IterateOverObjectsReachableFromObject,
            110 IterateOverReachableObjects, 111 IterateOverHeap, 112 IterateOverInstancesOfClass,
            114 GetObjectsWithTags, 115 FollowReferences, 116 IterateThroughHeap, 120 SetJNIFunctionTable,
            121 GetJNIFunctionTable, 123 GenerateEvents, 124 GetExtensionFunctions, 125 GetExtensionEvents,
            126 SetExtensionEventCallback, 128 GetErrorName, 129 GetJLocationFormat,
            134 GetCurrentThreadCpuTimerInfo, 135 GetCurrentThreadCpuTime, 136 GetThreadCpuTimerInfo,
            137 GetThreadCpuTime, 138 GetTimerInfo, 139 GetTime, 144 GetAvailableProcessors,
            145 GetClassVersionNumbers, 146 GetConstantPool, 150 SetVerboseFlag,
            153 GetOwnedMonitorStackDepthInfo, 155 GetLocalInstance, 156 SetHeapSamplingInterval,
        }
    }
}
