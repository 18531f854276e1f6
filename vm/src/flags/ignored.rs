//! HotSpot's `-XX:` flags that are accepted and change nothing. `docs/launcher.md` has the same list.

const SWITCHES: &str = "\
    AggressiveHeap AllowRedefinitionToAddDeleteMethods AllowUserSignalHandlers \
    AlwaysActAsServerClassMachine AlwaysPreTouch BackgroundCompilation BytecodeVerificationLocal \
    CheckJNICalls ClassUnloading ClassUnloadingWithConcurrentMark CompactStrings CreateCoredumpOnCrash \
    DebugNonSafepoints DisplayVMOutput DisplayVMOutputToStderr DisplayVMOutputToStdout DoEscapeAnalysis \
    EliminateAllocations EliminateLocks EnableJVMCI ErrorFileToStderr \
    ErrorFileToStdout ExplicitGCInvokesConcurrent FlightRecorder G1UseAdaptiveIHOP HeapDumpAfterFullGC \
    HeapDumpBeforeFullGC HeapDumpOnOutOfMemoryError Inline LogVMOutput MaxFDLimit \
    NeverActAsServerClassMachine OmitStackTraceInFastThrow OptimizeStringConcat ParallelRefProcEnabled \
    PerfDisableSharedMem PreferContainerQuotaForCPUCount PreserveFramePointer PrintClassHistogram \
    PrintCommandLineFlags PrintConcurrentLocks PrintNMTStatistics PrintVMOptions PrintWarnings ResizePLAB \
    ResizeTLAB ScavengeBeforeFullGC SegmentedCodeCache ShowCodeDetailsInExceptionMessages \
    ShrinkHeapInSteps StartAttachListener SuppressFatalErrorMessage TieredCompilation \
    UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAES UseAESIntrinsics UseAdaptiveSizePolicy \
    UseBiasedLocking UseCodeCacheFlushing UseCompressedClassPointers UseCompressedOops UseCondCardMark \
    UseContainerCpuShares UseCountedLoopSafepoints UseDynamicNumberOfCompilerThreads \
    UseDynamicNumberOfGCThreads UseEpsilonGC UseG1GC UseGCOverheadLimit UseLargePages UseNUMA \
    UseOnStackReplacement UseParallelGC UsePerfData UseSerialGC UseSharedSpaces UseShenandoahGC \
    UseStringDeduplication UseSuperWord UseTLAB UseThreadPriorities UseTransparentHugePages UseZGC \
    ZUncommit";

const SETTINGS: &str = "\
    AdaptiveSizePolicyWeight ArchiveClassesAtExit BiasedLockingStartupDelay CICompilerCount CompileCommand \
    CompileCommandFile CompileThreshold CompileThresholdScaling CompressedClassSpaceSize ConcGCThreads \
    ErrorFile FlightRecorderOptions FreqInlineSize G1HeapRegionSize G1HeapWastePercent G1MaxNewSizePercent \
    G1MixedGCCountTarget G1MixedGCLiveThresholdPercent G1NewSizePercent G1PeriodicGCInterval \
    G1RSetUpdatingPauseTimePercent G1ReservePercent GCHeapFreeLimit GCLockerRetryAllocationCount \
    GCPauseIntervalMillis GCTimeLimit GCTimeRatio GuaranteedSafepointInterval HeapDumpGzipLevel \
    HeapDumpPath InitialCodeCacheSize InitialTenuringThreshold InitiatingHeapOccupancyPercent \
    InlineSmallCode LargePageSizeInBytes LogFile LoopStripMiningIter LoopUnrollLimit MaxGCPauseMillis \
    MaxHeapFreeRatio MaxInlineLevel MaxInlineSize MaxJavaStackTraceDepth MaxMetaspaceFreeRatio \
    MaxMetaspaceSize MaxNewSize MaxTenuringThreshold MetaspaceSize MinHeapFreeRatio MinMetaspaceFreeRatio \
    NativeMemoryTracking NewRatio NewSize ObjectAlignmentInBytes OldSize OnError ParallelGCThreads \
    PerBytecodeRecompilationCutoff PerMethodRecompilationCutoff ReservedCodeCacheSize SharedArchiveFile \
    ShenandoahGCHeuristics ShenandoahGCMode SoftMaxHeapSize SoftRefLRUPolicyMSPerMB StringTableSize \
    SurvivorRatio TLABSize TargetSurvivorRatio ThreadPriorityPolicy TypeProfileLevel TypeProfileWidth \
    UseAVX UseSSE ZCollectionInterval ZUncommitDelay";

pub fn is_switch(name: &str) -> bool {
    SWITCHES.split(' ').any(|known| known == name)
}

pub fn is_setting(name: &str) -> bool {
    SETTINGS.split(' ').any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_the_same_lists() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/launcher.md")).unwrap();
        let manual = manual.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(manual.contains(&format!("```text {SWITCHES} ```")));
        assert!(manual.contains(&format!("```text {SETTINGS} ```")));
    }
}
