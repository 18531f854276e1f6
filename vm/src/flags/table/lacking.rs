//! Flags that bound, protect or start something that Bromo lacks. Each default is what holds in Bromo.

use super::Kind::{Bool, Double, Int, Intx, List, Size, Text, Uintx};
use super::{Effect, Kind, Row, row};

const fn lacks(kind: Kind, flags: &'static str, why: &'static str) -> Row {
    row(kind, flags, Effect::Lacks(why))
}

const NO_REPORT: &str = "Bromo has no such report";
const NO_WATCHDOG: &str = "Bromo does not stop at such events";
const NO_TIMER: &str = "only a heap that has gone idle is collected by a timer";
const NO_OVERHEAD_LIMIT: &str = "the time that collections take is not limited";

#[rustfmt::skip]
pub static LACKING: &[Row] = &[
    // Objects.
    lacks(Bool, "UseCompressedOops=true UseCompressedClassPointers=true", "references always have 32 bits"),
    lacks(Int, "ObjectAlignmentInBytes=8", "objects are always aligned to 8 bytes"),
    lacks(Bool, "CompactStrings=true", "strings are always compact"),
    lacks(Intx, "hashCode=5", "identity hashes are always random"),
    // Bounds.
    lacks(Bool, "UseEpsilonGC", "garbage is still collected"),
    lacks(Bool, "AggressiveHeap", "size the heap with -Xmx"),
    lacks(Size, "ErgoHeapSizeLimit", "size the heap with -Xmx"),
    lacks(Text, "AllocateHeapAt", "the heap is always in ordinary memory"),
    lacks(Bool, "UseGCOverheadLimit", NO_OVERHEAD_LIMIT),
    lacks(Uintx, "GCTimeLimit=100 GCHeapFreeLimit", NO_OVERHEAD_LIMIT),
    lacks(Text, "MallocLimit", "the VM's own memory is not limited"),
    lacks(Double, "SelfDestructTimer", "the process is not ended after a time"),
    lacks(Intx, "MaxJNILocalCapacity=65536", "this limit cannot be changed"),
    // Checks.
    lacks(Bool, "CheckJNICalls", "calls of the JNI are not checked"),
    lacks(Bool, "AlwaysRestoreFPU RestoreMXCSROnJNICalls", "native methods must restore the floating-point state"),
    lacks(Intx, "DiagnoseSyncOnValueBasedClasses", "locks on value-based objects are not noticed"),
    lacks(Bool, "SafepointTimeout AbortVMOnSafepointTimeout AbortVMOnVMOperationTimeout \
        AbortVMOnCompilationFailure ShowMessageBoxOnError PauseAtStartup PauseAtExit", NO_WATCHDOG),
    lacks(Text, "AbortVMOnException AbortVMOnExceptionMessage", NO_WATCHDOG),
    lacks(Bool, "VerifyDuringGC VerifyDuringStartup VerifyBeforeExit", "use VerifyBeforeGC or VerifyAfterGC"),
    // Services.
    lacks(Uintx, "G1PeriodicGCInterval ShenandoahGuaranteedGCInterval", NO_TIMER),
    lacks(Double, "ZCollectionInterval ZCollectionIntervalMajor ZCollectionIntervalMinor", NO_TIMER),
    lacks(Uintx, "TrimNativeHeapInterval", "the C heap is trimmed only when the program has gone idle"),
    lacks(Bool, "PerfDataSaveToFile", "the counters are not saved; use jstat -snap"),
    lacks(Bool, "ManagementServer", "start the agent with -Dcom.sun.management.jmxremote"),
    lacks(Bool, "AllowParallelDefineClass AlwaysLockClassLoader", "class loaders are locked as they ask to be"),
    lacks(Bool, "EnableJVMCI EnableJVMCIProduct UseJVMCICompiler UseJVMCINativeLibrary UseGraalJIT EagerJVMCI",
        "there is no interface for other compilers"),
    lacks(Bool, "WhiteBoxAPI", "that interface is to HotSpot's insides"),
    lacks(Bool, "DTraceAllocProbes DTraceMethodProbes DTraceMonitorProbes ExtendedDTraceProbes",
        "there are no probes"),
    lacks(Bool, "PreserveFramePointer", "compiled code keeps no chain of frame pointers"),
    lacks(Text, "CompilerDirectivesFile", "use CompileCommand"),
    lacks(List, "ControlIntrinsic DisableIntrinsic", "use -XX:-UseIntrinsics"),
    lacks(Int, "ThreadPriorityPolicy JavaPriority1_To_OSPriority=-1 JavaPriority2_To_OSPriority=-1 \
        JavaPriority3_To_OSPriority=-1 JavaPriority4_To_OSPriority=-1 JavaPriority5_To_OSPriority=-1 \
        JavaPriority6_To_OSPriority=-1 JavaPriority7_To_OSPriority=-1 JavaPriority8_To_OSPriority=-1 \
        JavaPriority9_To_OSPriority=-1 JavaPriority10_To_OSPriority=-1", "threads keep the priority of the process"),
    // Files and reports.
    lacks(Text, "ArchiveClassesAtExit DumpLoadedClassList AOTCacheOutput AOTConfiguration AOTMode=auto",
        "no class archive or list is read or written"),
    lacks(Bool, "AutoCreateSharedArchive RecordDynamicDumpInfo", "no class archive or list is read or written"),
    lacks(Bool, "HeapDumpBeforeFullGC HeapDumpAfterFullGC", "collections write no heap dump"),
    lacks(Bool, "DisplayVMOutputToStderr LogVMOutput", "what flags print goes to standard output; -Xlog can choose"),
    lacks(Bool, "ShowHiddenFrames ShowCarrierFrames", "stack traces leave those frames out"),
    lacks(Bool, "CITime ExtensiveErrorReports LogCompilation PrintAssembly PrintCodeCache \
        PrintCodeCacheOnCompilation PrintFlagsRanges PrintInlining \
        PrintInterpreter PrintIntrinsics PrintMetaspaceStatisticsAtExit PrintMethodData PrintNMTStatistics \
        PrintNMethods PrintNativeNMethods PrintOptoAssembly PrintSharedArchiveAndExit PrintSignatureHandlers \
        PrintAdapterHandlers PrintMethodHandleStubs PrintStringTableStatistics PrintStubCode PrintTieredEvents \
        PrintVMInfoAtExit TraceDeoptimization", NO_REPORT),
];
