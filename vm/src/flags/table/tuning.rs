//! Flags that only tune HotSpot. They change nothing, and read back as they were given.
//!
//! Until then they have HotSpot's defaults, except where that would claim something that Bromo lacks.

use super::Kind::{Bool, Double, Int, Intx, Size, Text, Uint, Uint64, Uintx};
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
    tunes(Bool, "ClassUnloading=true ClassUnloadingWithConcurrentMark=true \
        ParallelRefProcBalancingEnabled=true ParallelRefProcEnabled ReduceInitialCardMarks=true \
        ScavengeBeforeFullGC=true UseCondCardMark UseDynamicNumberOfGCThreads=true UseG1GC \
        UseMaximumCompactionOnSystemGC=true UseParallelGC UseSerialGC UseShenandoahGC UseStringDeduplication \
        UseZGC"),
    tunes(Int, "ParGCArrayScanChunk=50"),
    tunes(Uint, "GCCardSizeInBytes=512 MarkSweepAlwaysCompactCount=4 \
        StringDeduplicationAgeThreshold=3"),
    tunes(Intx, "RefDiscoveryPolicy"),
    tunes(Uintx, "GCDrainStackTargetSize=64 GCLockerEdenExpansionPercent=5 GCLockerRetryAllocationCount=2 \
        GCPauseIntervalMillis GCTimeRatio=99 InitiatingHeapOccupancyPercent=45 MarkSweepDeadRatio=5 \
        MaxGCMinorPauseMillis=18446744073709551615"),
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
    tunes(Bool, "AOTClassLinking AllowArchivingWithJavaAgent RewriteBytecodes=true \
        RewriteFrequentPairs=true UseSharedSpaces VerifySharedSpaces"),
    tunes(Intx, "ArchiveRelocationMode=1"),
    tunes(Uintx, "MaxMetaspaceFreeRatio=70 MinMetaspaceFreeRatio=40 StringTableSize=65536 \
        SymbolTableSize=32768"),
    tunes(Size, "MaxMetaspaceExpansion=5452592 MetaspaceSize=21m MinMetaspaceExpansion=340784 \
        SharedBaseAddress=32g"),
    tunes(Text, "AOTCache MetaspaceReclaimPolicy=balanced SharedArchiveFile SharedClassListFile"),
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
    // Threads and locks.
    tunes(Bool, "AdjustStackSizeForTLS AllowUserSignalHandlers CriticalJNINatives \
        DisablePrimordialThreadGuardPages DoJVMTIVirtualThreadTransitions=true UseBiasedLocking \
        UseCriticalCompilerThreadPriority UseCriticalJavaThreadPriority UseFastJNIAccessors=true \
        UseHeavyMonitors UseLinuxPosixThreadCPUClocks=true UseNotificationThread=true UseObjectMonitorTable \
        UseRTMLocking UseSystemMemoryBarrier UseThreadPriorities=true"),
    tunes(Int, "LockingMode=2"),
    tunes(Intx, "AsyncDeflationInterval=250 BiasedLockingStartupDelay CompilerThreadPriority=-1 \
        CompilerThreadStackSize=1024 GuaranteedAsyncDeflationInterval=60000 GuaranteedSafepointInterval=1000 \
        MonitorUsedDeflationThreshold=90 SafepointTimeoutDelay=10000 StackRedPages=1 StackReservedPages=1 \
        StackShadowPages=20 StackYellowPages=2 VMThreadPriority=-1 \
        VMThreadStackSize=1024"),
    // Settings of diagnostics.
    tunes(Bool, "DisplayVMOutput=true DisplayVMOutputToStdout DumpReplayDataOnError=true FlightRecorder \
        LogEvents=true PrintHeapAtSIGBREAK=true UnlockDiagnosticVMOptions \
        UnlockExperimentalVMOptions UseFastUnorderedTimeStamps"),
    tunes(Uint, "FullGCHeapDumpLimit"),
    tunes(Text, "NativeMemoryTracking=summary"),
    tunes(Uint64, "ErrorLogTimeout=120"),
    tunes(Size, "AsyncLogBufferSize=2m"),
    tunes(Text, "LogFile PerfDataSaveFile PrintAssemblyOptions ReplayDataFile"),
    // Seldom set.
    tunes(Bool, "AllowVectorizeOnDemand=true AlwaysCompileLoopMethods BlockLayoutRotateLoops=true \
        C1OptimizeVirtualCallProfiling=true C1ProfileBranches=true C1ProfileCalls=true \
        C1ProfileCheckcasts=true C1ProfileInlinedCalls=true C1ProfileVirtualCalls=true \
        C1UpdateMethodData=true DoReserveCopyInSuperWord=true DontYieldALot EstimateArgEscape=true \
        FilterSpuriousWakeups=true ForceTimeHighResolution LoadExecStackDllInVMThread=true \
        OptimizePtrCompare=true OptoBundling OptoRegScheduling=true PSChunkLargeArrays=true \
        PartialPeelAtUnsignedTests=true PerfAllowAtExitRegistration PerfBypassFileSystemCheck \
        PreferInterpreterNativeStubs ProfileExceptionHandlers=true ReassociateInvariants=true \
        ReduceBulkZeroing=true ReduceFieldZeroing=true RestrictReservedStack=true \
        SuperWordLoopUnrollAnalysis=true SuperWordReductions=true TLABStats=true TrapBasedNullChecks \
        TrapBasedRangeChecks UseAdaptiveGenerationSizePolicyAtMajorCollection=true \
        UseAdaptiveGenerationSizePolicyAtMinorCollection=true UseAdaptiveSizeDecayMajorGCCost=true \
        UseAdaptiveSizePolicyFootprintGoal=true UseAddressNop UseCodeAging=true UseDivMod=true \
        UseLoopCounter=true UseLoopInvariantCodeMotion=true UseOnlyInlinedBimorphic=true \
        UseOptoBiasInlining=true UsePSAdaptiveSurvivorSizePolicy=true UseRTMDeopt UseStoreImmI16=true \
        UseSubwordForMaxVector=true UseXMMForObjInit ZCollectionIntervalOnly"),
    tunes(Int, "RTMRetryCount=5 TypeProfileArgsLimit=2 TypeProfileParmsLimit=2"),
    tunes(Uint, "AdaptiveSizeThroughPutPolicy AdaptiveTimeWeight=25 G1RefProcDrainInterval=1000 PLABWeight=75 \
        ParallelGCBufferWastePct=10 PausePadding=1 PromotedPadding=3 SharedSymbolTableBucketSize=4 \
        SurvivorPadding=3 TargetPLABWastePct=10 TenuredGenerationSizeSupplement=80 ThresholdTolerance=10 \
        YoungGenerationSizeSupplement=80"),
    tunes(Intx, "AliasLevel=3 ArrayCopyLoadStoreMaxElem=8 BiasedLockingBulkRebiasThreshold=20 \
        BiasedLockingBulkRevokeThreshold=40 BiasedLockingDecayTime=25000 \
        BlockLayoutMinDiamondPercentage=20 C1InlineStackLimit=10 C1MaxRecursiveInlineLevel=1 \
        C1MaxTrivialSize=6 InteriorEntryAlignment=16 InterpreterProfilePercentage=33 \
        LoopPercentProfileLimit=10 MaxBCEAEstimateLevel=5 MaxJumpTableSize=65000 MaxJumpTableSparseness=5 \
        MaxLabelRootDepth=1100 MaxLoopPad=15 MinJumpTableSize=10 MultiArrayExpandLimit=6 \
        NumberOfLoopInstrToAlign=4 PartialPeelNewPhiDelta PrefetchCopyIntervalInBytes=-1 \
        PrefetchFieldsAhead=-1 PrefetchScanIntervalInBytes=-1 ProfileMaturityPercentage=20 \
        Tier23InlineeNotifyFreqLog=20 Tier2BackedgeNotifyFreqLog=14 Tier2InvokeNotifyFreqLog=11 \
        Tier3BackedgeNotifyFreqLog=13 Tier3InvokeNotifyFreqLog=10 TieredCompileTaskTimeout=50 \
        TieredRateUpdateMaxTime=25 TieredRateUpdateMinTime=1 TrackedInitializationLimit=50 \
        TypeProfileSubTypeCheckCommonThreshold=50 UserThreadWaitAttemptsAtExit=30 ValueMapInitialSize=11 \
        ValueMapMaxLoopSize=8 ValueSearchLimit=1000"),
    tunes(Uintx, "AdaptiveSizeMajorGCDecayTimeScale=10 AdaptiveSizePolicyCollectionCostMargin=50 \
        AdaptiveSizePolicyInitializingSteps=20 HeapFirstMaximumCompactionCount=3 \
        HeapMaximumCompactionInterval=20 HeapSearchSteps=3 IncreaseFirstTierCompileThresholdAt=50 \
        NUMAChunkResizeWeight=20 NUMAPageScanRate=256 ProcessDistributionStride=4 TLABWasteIncrement=4 \
        TenuredGenerationSizeSupplementDecay=2 YoungGenerationSizeSupplementDecay=8"),
    tunes(Size, "BaseFootPrintEstimate=268435456 G1ConcRefinementThresholdStep=2 NUMASpaceResizeRate=1073741824 \
        NewSizeThreadIncrease=5320 ParallelOldDeadWoodLimiterMean=50 ParallelOldDeadWoodLimiterStdDev=80 \
        ZMarkStackSpaceLimit=8589934592"),
    tunes(Double, "EscapeAnalysisTimeout=20"),
];
