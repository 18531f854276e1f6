//! HotSpot's `-XX:` flags that are accepted and change nothing. `docs/launcher.md` has the same list.

const SWITCHES: &str = "\
    AggressiveHeap AllowRedefinitionToAddDeleteMethods AllowUserSignalHandlers \
    AlwaysActAsServerClassMachine AlwaysPreTouch AutoCreateSharedArchive BytecodeVerificationLocal \
    CheckJNICalls ClassUnloading ClassUnloadingWithConcurrentMark CompactStrings CreateCoredumpOnCrash \
    DebugNonSafepoints DisplayVMOutput DisplayVMOutputToStderr DisplayVMOutputToStdout DoEscapeAnalysis \
    DontCompileHugeMethods EliminateAllocations EliminateLocks EnableContended EnableJVMCI \
    ErrorFileToStderr ErrorFileToStdout ExplicitGCInvokesConcurrent FlightRecorder \
    G1EagerReclaimHumongousObjects G1UseAdaptiveIHOP HeapDumpAfterFullGC HeapDumpBeforeFullGC \
    Inline LogVMOutput MaxFDLimit NeverActAsServerClassMachine \
    OmitStackTraceInFastThrow OptimizeStringConcat ParallelRefProcEnabled PerfDisableSharedMem \
    PreferContainerQuotaForCPUCount PreserveFramePointer PrintClassHistogram PrintCodeCache \
    PrintCommandLineFlags PrintConcurrentLocks PrintHeapAtSIGBREAK PrintNMTStatistics \
    PrintStringTableStatistics PrintVMOptions PrintWarnings RangeCheckElimination ResizePLAB ResizeTLAB \
    RestrictContended SafepointTimeout ScavengeBeforeFullGC SegmentedCodeCache \
    ShowCodeDetailsInExceptionMessages ShowMessageBoxOnError ShrinkHeapInSteps StartAttachListener \
    SuppressFatalErrorMessage TieredCompilation TrustFinalNonStaticFields UnlockDiagnosticVMOptions \
    UnlockExperimentalVMOptions UseAES UseAESCTRIntrinsics UseAESIntrinsics UseAdaptiveSizePolicy \
    UseBiasedLocking UseCRC32Intrinsics UseCodeCacheFlushing \
    UseCompactObjectHeaders UseCompressedClassPointers UseCompressedOops \
    UseCondCardMark UseContainerCpuShares UseCountedLoopSafepoints UseCounterDecay \
    UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseEpsilonGC UseFMA UseFPUForSpilling \
    UseFastJNIAccessors UseFastUnorderedTimeStamps UseG1GC UseGCOverheadLimit UseHugeTLBFS UseInlineCaches \
    UseLargePages UseLoopPredicate UseNUMA UseNUMAInterleaving UseNewLongLShift UseOnStackReplacement \
    UseParallelGC UsePerfData UseSHA UseSHM UseSerialGC UseSharedSpaces UseShenandoahGC UseSignalChaining \
    UseStringDeduplication UseSuperWord UseTLAB UseThreadPriorities UseTransparentHugePages UseVectorCmov \
    UseXMMForArrayCopy UseZGC VerifySharedSpaces \
    ZGenerational ZProactive ZUncommit";

const SETTINGS: &str = "\
    AOTCache AOTCacheOutput AOTConfiguration AOTMode \
    AdaptiveSizePolicyWeight AllocatePrefetchStyle ArchiveClassesAtExit BiasedLockingStartupDelay \
    CICompilerCount CompileCommand CompileCommandFile CompileThresholdScaling \
    CompilerThreadStackSize CompressedClassSpaceSize ConcGCThreads ContendedPaddingWidth ErrorFile \
    FlightRecorderOptions FreqInlineSize G1ConcMarkStepDurationMillis G1ConcRefinementThreads \
    G1HeapRegionSize G1HeapWastePercent G1MaxNewSizePercent G1MixedGCCountTarget \
    G1MixedGCLiveThresholdPercent G1NewSizePercent G1OldCSetRegionThresholdPercent G1PeriodicGCInterval \
    G1RSetUpdatingPauseTimePercent G1ReservePercent G1SATBBufferEnqueueingThresholdPercent GCHeapFreeLimit \
    GCLockerRetryAllocationCount GCPauseIntervalMillis GCTimeLimit GCTimeRatio GuaranteedSafepointInterval \
    HeapBaseMinAddress HeapDumpGzipLevel InitialCodeCacheSize InitialSurvivorRatio \
    InitialTenuringThreshold InitiatingHeapOccupancyPercent InlineSmallCode LargePageSizeInBytes LockingMode \
    LogFile LoopStripMiningIter LoopUnrollLimit MaxGCMinorPauseMillis MaxGCPauseMillis MaxHeapFreeRatio \
    MaxInlineLevel MaxInlineSize MaxJavaStackTraceDepth MaxMetaspaceFreeRatio MaxMetaspaceSize MaxNewSize \
    MaxNodeLimit MaxRecursiveInlineLevel MaxTenuringThreshold MaxTrivialSize MaxVectorSize MetaspaceSize \
    MinHeapFreeRatio MinMetaspaceFreeRatio MinSurvivorRatio MinTLABSize NativeMemoryTracking NewRatio \
    NewSize NmethodSweepActivity NodeLimitFudgeFactor NonNMethodCodeHeapSize NonProfiledCodeHeapSize \
    ObjectAlignmentInBytes OldSize OnError OnStackReplacePercentage \
    PerBytecodeRecompilationCutoff PerMethodRecompilationCutoff PretenureSizeThreshold \
    ProfiledCodeHeapSize SafepointTimeoutDelay SharedArchiveFile SharedClassListFile \
    ShenandoahGCHeuristics ShenandoahGCMode ShenandoahGuaranteedGCInterval ShenandoahUncommitDelay \
    SoftMaxHeapSize SoftRefLRUPolicyMSPerMB StackShadowPages StringDeduplicationAgeThreshold \
    StringTableSize SurvivorRatio SymbolTableSize TLABSize TargetSurvivorRatio ThreadPriorityPolicy \
    Tier3BackEdgeThreshold Tier3CompileThreshold Tier3InvocationThreshold Tier3MinInvocationThreshold \
    Tier4BackEdgeThreshold Tier4CompileThreshold Tier4InvocationThreshold Tier4MinInvocationThreshold \
    TypeProfileLevel TypeProfileWidth UseAVX UseSSE VMThreadStackSize ZAllocationSpikeTolerance \
    ZCollectionInterval ZUncommitDelay";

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
