//! Flags that only tune HotSpot. They change nothing, and read back as they were given.
//!
//! Until then they have HotSpot's defaults, except where that would claim something that Bromo lacks.

use super::Kind::{Bool, Double, Int, Intx, List, Size, Text, Uint, Uint64, Uintx};
use super::{Row, tunes};

#[rustfmt::skip]
pub static TUNING: &[Row] = &[
    // The heap and its generations.
    tunes(Bool, "AlwaysPreTouch AlwaysPreTouchStacks AlwaysTenure EnableContended NeverTenure \
        ResizePLAB=true ResizeTLAB=true RestrictContended=true ShrinkHeapInSteps=true \
        UseAdaptiveSizePolicy=true UseAdaptiveSizePolicyWithSystemGC UseCompactObjectHeaders \
        UseEmptySlotsInSupers=true UseTLAB=true ZeroTLAB"),
    tunes(Intx, "ContendedPaddingWidth=128"),
    tunes(Uintx, "AdaptiveSizeDecrementScaleFactor=4 AdaptiveSizePolicyWeight=10 InitialSurvivorRatio=8 \
        InitialTenuringThreshold=7 MaxHeapFreeRatio=70 MaxTenuringThreshold=15 MinHeapFreeRatio=40 \
        MinSurvivorRatio=3 NewRatio=2 SurvivorRatio=8 TLABAllocationWeight=35 TLABRefillWasteFraction=64 \
        TLABWasteTargetPercent=1 TargetSurvivorRatio=50 TenuredGenerationSizeIncrement=20 \
        YoungGenerationSizeIncrement=20"),
    tunes(Size, "HeapBaseMinAddress=2g MaxNewSize=18446744073709551615 MinHeapDeltaBytes=170392 \
        MinTLABSize=2k NewSize=1363144 OldPLABSize=1k OldSize=5452592 PreTouchParallelChunkSize=4m \
        PretenureSizeThreshold SoftMaxHeapSize TLABSize YoungPLABSize=4k"),
    // Pages and processors.
    tunes(Bool, "AlwaysActAsServerClassMachine NeverActAsServerClassMachine \
        PreferContainerQuotaForCPUCount=true THPStackMitigation UseAdaptiveNUMAChunkSizing=true \
        UseContainerCpuShares UseHugeTLBFS UseLargePages UseLargePagesIndividualAllocation \
        UseMadvPopulateWrite=true UseNUMA UseNUMAInterleaving UseSHM UseTransparentHugePages"),
    tunes(Size, "LargePageHeapSizeThreshold=128m LargePageSizeInBytes NUMAInterleaveGranularity=2m"),
    // Collectors.
    tunes(Bool, "ClassUnloading=true ClassUnloadingWithConcurrentMark=true ExplicitGCInvokesConcurrent \
        ParallelRefProcBalancingEnabled=true ParallelRefProcEnabled ReduceInitialCardMarks=true \
        ScavengeBeforeFullGC=true UseCondCardMark UseDynamicNumberOfGCThreads=true UseG1GC \
        UseMaximumCompactionOnSystemGC=true UseParallelGC UseSerialGC UseShenandoahGC UseStringDeduplication \
        UseZGC"),
    tunes(Int, "ParGCArrayScanChunk=50"),
    tunes(Uint, "ConcGCThreads GCCardSizeInBytes=512 MarkSweepAlwaysCompactCount=4 \
        StringDeduplicationAgeThreshold=3"),
    tunes(Intx, "RefDiscoveryPolicy"),
    tunes(Uintx, "GCDrainStackTargetSize=64 GCLockerEdenExpansionPercent=5 GCLockerRetryAllocationCount=2 \
        GCPauseIntervalMillis GCTimeRatio=99 InitiatingHeapOccupancyPercent=45 MarkSweepDeadRatio=5 \
        MaxGCMinorPauseMillis=18446744073709551615 MaxGCPauseMillis=18446744073709551614"),
    tunes(Size, "HeapSizePerGCThread=43620760 MarkStackSize=4m MarkStackSizeMax=512m \
        ReferencesPerThread=1000"),
    // G1.
    tunes(Bool, "G1EagerReclaimHumongousObjects=true G1EagerReclaimHumongousObjectsWithStaleRefs=true \
        G1PeriodicGCInvokesConcurrent=true G1UseAdaptiveConcRefinement=true G1UseAdaptiveIHOP=true \
        G1UsePreventiveGC=true"),
    tunes(Uint, "G1ConcRefinementThreads G1NumCollectionsKeepPinned=8"),
    tunes(Intx, "G1ExpandByPercentOfAvailable=20 G1RSetRegionEntries G1RSetSparseRegionEntries \
        G1RSetUpdatingPauseTimePercent=10 G1SummarizeRSetStatsPeriod"),
    tunes(Uintx, "G1ConcRSHotCardLimit=4 G1ConcRefinementServiceIntervalMillis=300 G1ConfidencePercent=50 \
        G1HeapWastePercent=5 G1MaxNewSizePercent=60 G1MixedGCCountTarget=8 G1MixedGCLiveThresholdPercent=85 \
        G1NewSizePercent=5 G1OldCSetRegionThresholdPercent=10 G1ReservePercent=10 \
        G1SATBBufferEnqueueingThresholdPercent=60"),
    tunes(Size, "G1ConcRSLogCacheSize=10 G1ConcRefinementGreenZone G1ConcRefinementRedZone \
        G1ConcRefinementYellowZone G1HeapRegionSize G1SATBBufferSize=1k G1UpdateBufferSize=256"),
    tunes(Double, "G1ConcMarkStepDurationMillis=10 G1PeriodicGCSystemLoadThreshold"),
    // ZGC and Shenandoah.
    tunes(Bool, "ShenandoahPacing=true ShenandoahUncommit=true ZGenerational ZProactive=true \
        ZUncommit=true"),
    tunes(Uint, "ZOldGCThreads ZStatisticsInterval=10 ZYoungGCThreads"),
    tunes(Uintx, "ShenandoahAllocSpikeFactor=5 ShenandoahAllocationThreshold ShenandoahGarbageThreshold=25 \
        ShenandoahInitFreeThreshold=70 ShenandoahMinFreeThreshold=10 ShenandoahPacingMaxDelay=10 \
        ShenandoahUncommitDelay=300000 ZUncommitDelay=300"),
    tunes(Size, "ShenandoahRegionSize"),
    tunes(Double, "ZAllocationSpikeTolerance=2 ZFragmentationLimit=25 ZYoungCompactionLimit=25"),
    tunes(Text, "ShenandoahGCHeuristics=adaptive ShenandoahGCMode=satb"),
    // Classes and their archives.
    tunes(Bool, "AOTClassLinking AllowArchivingWithJavaAgent AutoCreateSharedArchive RewriteBytecodes=true \
        RewriteFrequentPairs=true UseSharedSpaces VerifySharedSpaces"),
    tunes(Intx, "ArchiveRelocationMode=1"),
    tunes(Uintx, "MaxMetaspaceFreeRatio=70 MinMetaspaceFreeRatio=40 StringTableSize=65536 \
        SymbolTableSize=32768"),
    tunes(Size, "MaxMetaspaceExpansion=5452592 MetaspaceSize=21m MinMetaspaceExpansion=340784 \
        SharedBaseAddress=32g"),
    tunes(Text, "AOTCache AOTMode MetaspaceReclaimPolicy=balanced SharedArchiveFile SharedClassListFile"),
    // When to compile.
    tunes(Bool, "CICompilerCountPerCPU DontCompileHugeMethods=true MethodFlushing=true \
        ProfileInterpreter=true SegmentedCodeCache TieredCompilation=true UseCodeCacheFlushing=true \
        UseCounterDecay=true UseDynamicNumberOfCompilerThreads=true UseOnStackReplacement=true \
        UseTypeProfile=true UseTypeSpeculation=true"),
    tunes(Intx, "CICompilerCount=1 NmethodSweepActivity=10 OnStackReplacePercentage=140 \
        PerBytecodeRecompilationCutoff=200 PerBytecodeTrapLimit=4 PerMethodRecompilationCutoff=400 \
        PerMethodTrapLimit=100 Tier0BackedgeNotifyFreqLog=10 Tier0InvokeNotifyFreqLog=7 \
        Tier0ProfilingStartPercentage=200 Tier2BackEdgeThreshold Tier2CompileThreshold \
        Tier3BackEdgeThreshold=60000 Tier3CompileThreshold=2000 Tier3DelayOff=2 Tier3DelayOn=5 \
        Tier3InvocationThreshold=200 Tier3LoadFeedback=5 Tier3MinInvocationThreshold=100 \
        Tier4BackEdgeThreshold=40000 Tier4CompileThreshold=15000 Tier4InvocationThreshold=5000 \
        Tier4LoadFeedback=3 Tier4MinInvocationThreshold=600 TypeProfileMajorReceiverPercent=90 \
        TypeProfileWidth=2"),
    tunes(Uintx, "CodeCacheExpansionSize=65536 InitialCodeCacheSize=2555904 NonNMethodCodeHeapSize=5242880 \
        NonProfiledCodeHeapSize=22020096 ProfiledCodeHeapSize=23068672 StartAggressiveSweepingAt=10 \
        TypeProfileLevel=111"),
    tunes(Double, "CompileThresholdScaling=1 SweeperThreshold=0.5"),
    tunes(Text, "CompilationMode=default"),
    // How to compile.
    tunes(Bool, "AggressiveUnboxing=true AlignVector=true BlockLayoutByFrequency=true ClipInlining=true \
        DebugInlinedCalls=true DebugNonSafepoints DoEscapeAnalysis=true EliminateAllocations=true \
        EliminateAutoBox=true EliminateLocks=true EliminateNestedLocks=true IncrementalInline=true \
        Inline=true InlineSynchronizedMethods=true LoopUnswitching=true MergeStores=true \
        OmitStackTraceInFastThrow OptimizeFill=true OptimizeStringConcat=true OptoScheduling \
        PartialPeelLoop=true RangeCheckElimination=true ReduceAllocationMerges=true SplitIfBlocks=true \
        TrustFinalNonStaticFields UseBimorphicInlining=true UseCMoveUnconditionally UseCountedLoopSafepoints \
        UseInlineCaches=true UseJumpTables=true UseLoopPredicate=true UseProfiledLoopPredicate=true \
        UseSuperWord=true"),
    tunes(Intx, "AllocateInstancePrefetchLines=1 AllocatePrefetchDistance=-1 AllocatePrefetchInstr \
        AllocatePrefetchLines=3 AllocatePrefetchStepSize=16 AllocatePrefetchStyle=1 C1MaxInlineLevel=9 \
        C1MaxInlineSize=35 ConditionalMoveLimit=3 EliminateAllocationArraySizeLimit=64 FreqInlineSize=325 \
        InlineSmallCode=1000 LiveNodeCountInliningCutoff=40000 LoopMaxUnroll=16 LoopOptsCount=43 \
        LoopUnrollLimit=60 LoopUnrollMin=4 MaxBCEAEstimateSize=150 MaxInlineLevel=15 MaxInlineSize=35 \
        MaxNodeLimit=80000 MaxRecursiveInlineLevel=1 MaxTrivialSize=6 MinInliningThreshold=250 \
        NodeLimitFudgeFactor=2000 OptoLoopAlignment=16"),
    tunes(Uintx, "LoopStripMiningIter LoopStripMiningIterShortLoop"),
    // Instructions and intrinsics.
    tunes(Bool, "EnableVectorAggressiveReboxing EnableVectorReboxing EnableVectorSupport UseAES \
        UseAESCTRIntrinsics=true UseAESIntrinsics=true UseAdler32Intrinsics=true UseBASE64Intrinsics \
        UseBMI1Instructions UseBMI2Instructions UseCLMUL UseCRC32CIntrinsics=true UseCRC32Intrinsics=true \
        UseChaCha20Intrinsics=true UseCountLeadingZerosInstruction UseCountTrailingZerosInstruction UseFMA \
        UseFPUForSpilling UseFastStosb UseGHASHIntrinsics=true UseLibmIntrinsic=true UseMD5Intrinsics=true \
        UseMathExactIntrinsics=true UseMultiplyToLenIntrinsic=true UseNewLongLShift UsePoly1305Intrinsics \
        UsePopCountInstruction UseSHA UseSHA1Intrinsics=true UseSHA256Intrinsics=true UseSHA3Intrinsics \
        UseSHA512Intrinsics=true UseSSE42Intrinsics UseUnalignedAccesses=true UseUnalignedLoadStores \
        UseVectorCmov UseVectorizedHashCodeIntrinsic=true UseVectorizedMismatchIntrinsic=true \
        UseXMMForArrayCopy UseXmmI2D UseXmmI2F UseXmmLoadAndClearUpper=true UseXmmRegToRegMoveAll"),
    tunes(Int, "AVX3Threshold=4096 UseAVX UseSSE=2"),
    tunes(Intx, "MaxVectorSize"),
    tunes(List, "ControlIntrinsic DisableIntrinsic"),
    // Threads and locks.
    tunes(Bool, "AdjustStackSizeForTLS AllowUserSignalHandlers CriticalJNINatives \
        DisablePrimordialThreadGuardPages DoJVMTIVirtualThreadTransitions=true UseBiasedLocking \
        UseCriticalCompilerThreadPriority UseCriticalJavaThreadPriority UseFastJNIAccessors=true \
        UseHeavyMonitors UseLinuxPosixThreadCPUClocks=true UseNotificationThread=true UseObjectMonitorTable \
        UseRTMLocking UseSystemMemoryBarrier UseThreadPriorities=true"),
    tunes(Int, "LockingMode=1"),
    tunes(Intx, "AsyncDeflationInterval=250 BiasedLockingStartupDelay CompilerThreadPriority=-1 \
        CompilerThreadStackSize=1024 GuaranteedAsyncDeflationInterval=60000 GuaranteedSafepointInterval=1000 \
        MonitorUsedDeflationThreshold=90 SafepointTimeoutDelay=10000 StackRedPages=1 StackReservedPages=1 \
        StackShadowPages=20 StackYellowPages=2 ThreadPriorityPolicy VMThreadPriority=-1 \
        VMThreadStackSize=1024"),
    // Settings of diagnostics.
    tunes(Bool, "DisplayVMOutput=true DisplayVMOutputToStdout DumpReplayDataOnError=true FlightRecorder \
        LogEvents=true PerfDisableSharedMem=true PrintHeapAtSIGBREAK=true UnlockDiagnosticVMOptions \
        UnlockExperimentalVMOptions UseFastUnorderedTimeStamps"),
    tunes(Uint, "FullGCHeapDumpLimit"),
    tunes(Intx, "PerfDataSamplingInterval=50 PerfMaxStringConstLength=1024"),
    tunes(Uint64, "ErrorLogTimeout=120"),
    tunes(Size, "AsyncLogBufferSize=2m"),
    tunes(Text, "FlightRecorderOptions LogFile PerfDataSaveFile PrintAssemblyOptions ReplayDataFile"),
];
