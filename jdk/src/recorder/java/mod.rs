//! What `jdk.jfr` asks of the VM: the natives of `jdk.jfr.internal.JVM`.

mod calls;
mod host;
pub mod members;
pub mod registration;
pub mod writer;

use bromo_runtime::{JResult, Thread, monitor};

use crate::bind::known::known;
use crate::bind::{Natives, natives};

known! {
    jvm = "jdk/jfr/internal/JVM" {
        statics {
            ROTATION_MONITOR: Ref = "CHUNK_ROTATION_MONITOR",
        }
    }
}

pub(crate) static NATIVES: Natives = natives! {
    class "jdk/jfr/internal/JVM" {
        // The recorder's life.
        static "registerNatives" "()V" => calls::prepare;
        either "isAvailable" "()Z" => calls::yes;
        either "createJFR" "(Z)Z" => calls::create;
        either "destroyJFR" "()Z" => calls::destroy;
        either "beginRecording" "()V" => calls::begin_recording;
        either "isRecording" "()Z" => calls::is_recording;
        either "endRecording" "()V" => calls::end_recording;

        // Chunks.
        either "setRepositoryLocation" "(Ljava/lang/String;)V" => calls::set_repository;
        either "setOutput" "(Ljava/lang/String;)V" => calls::set_output;
        either "storeMetadataDescriptor" "([B)V" => calls::store_metadata;
        either "flush" "()V" => calls::flush;
        either "shouldRotateDisk" "()Z" => calls::should_rotate;
        either "markChunkFinal" "()V" => calls::mark_chunk_final;
        either "getChunkStartNanos" "()J" => calls::chunk_start;
        either "setDumpPath" "(Ljava/lang/String;)V" => calls::set_dump_path;
        either "getDumpPath" "()Ljava/lang/String;" => calls::dump_path;

        // Options.
        either "setFileNotification" "(J)V" => calls::set_chunk_size;
        either "setMemorySize" "(J)V" => calls::set_memory_size;
        either "setGlobalBufferSize" "(J)V" => calls::set_batch_size;
        either "setGlobalBufferCount" "(J)V" => calls::ignore_number;
        either "setThreadBufferSize" "(J)V" => calls::set_thread_buffer_size;
        either "setStackDepth" "(I)V" => calls::set_stack_depth;
        either "setCompressedIntegers" "(Z)V" => calls::set_compressed_integers;
        either "setSampleThreads" "(Z)V" => calls::set_sample_threads;

        // The VM's events.
        either "setEnabled" "(JZ)V" => calls::set_enabled;
        either "setStackTraceEnabled" "(JZ)V" => calls::set_has_trace;
        either "setThreshold" "(JJ)Z" => calls::set_threshold;
        either "setThrottle" "(JJJ)Z" => calls::set_throttle;
        either "setMethodSamplingPeriod" "(JJ)V" => calls::set_sampling_period;
        either "emitEvent" "(JJJ)Z" => calls::emit_periodic;
        static "emitDataLoss" "(J)V" => calls::count_loss;

        // The settings of events that never come.
        either "setCutoff" "(JJ)Z" => calls::refuse_cutoff;
        static "setMiscellaneous" "(JJ)V" => calls::ignore_setting;
        either "emitOldObjectSamples" "(JZZ)V" => calls::emit_old_objects;
        static "setCPURate" "(D)V" => calls::set_cpu_rate;
        static "setCPUPeriod" "(J)V" => calls::set_cpu_period;
        static "setMethodTraceFilters" "([Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/String;[I)[J"
            => calls::set_method_filters;
        static "drainStaleMethodTracerIds" "()[J" => calls::no_traced_methods;

        // Event classes.
        either "getAllEventClasses" "()Ljava/util/List;" => registration::all;
        either "getUnloadedEventClassCount" "()J" => registration::unloaded_count;
        either "getAllowedToDoEventRetransforms" "()Z" => calls::yes;
        either "setForceInstrumentation" "(Z)V" => calls::ignore_switch;
        either "retransformClasses" "([Ljava/lang/Class;)V" => registration::retransform;
        either "isInstrumented" "(Ljava/lang/Class;)Z" => registration::is_instrumented;
        either "isExcluded" "(Ljava/lang/Class;)Z" => registration::is_excluded;
        either "getConfiguration" "(Ljava/lang/Class;)Ljava/lang/Object;" => registration::configuration;
        either "getHandler" "(Ljava/lang/Class;)Ljava/lang/Object;" => registration::configuration;
        either "setConfiguration" "(Ljava/lang/Class;Ljdk/jfr/internal/event/EventConfiguration;)Z"
            => registration::set_configuration;
        either "setHandler" "(Ljava/lang/Class;Ljdk/jfr/internal/handlers/EventHandler;)Z"
            => registration::set_configuration;
        either "getTypeId" "(Ljava/lang/Class;)J" => calls::type_id;
        either "getTypeId" "(Ljava/lang/String;)J" => calls::type_id_by_name;

        // Writing events.
        static "getEventWriter" "()Ljdk/jfr/internal/event/EventWriter;" => writer::current;
        static "getEventWriter" "()Ljava/lang/Object;" => writer::current;
        static "newEventWriter" "()Ljdk/jfr/internal/event/EventWriter;" => writer::new;
        static "newEventWriter" "()Ljdk/jfr/internal/EventWriter;" => writer::new;
        static "flush" "(Ljdk/jfr/internal/event/EventWriter;II)V" => writer::flush;
        static "flush" "(Ljdk/jfr/internal/EventWriter;II)Z" => writer::flush_17;
        static "commit" "(J)J" => writer::commit;
        static "getClassId" "(Ljava/lang/Class;)J" => calls::class_id;
        either "getThreadId" "(Ljava/lang/Thread;)J" => calls::thread_id;
        either "getStackTraceId" "(I)J" => calls::trace_id;
        static "getStackTraceId" "(IJ)J" => calls::filtered_trace_id;
        static "registerStackFilter" "([Ljava/lang/String;[Ljava/lang/String;)J" => calls::add_filter;
        static "unregisterStackFilter" "(J)V" => calls::remove_filter;
        static "addStringConstant" "(JLjava/lang/String;)Z" => calls::add_string;
        either "exclude" "(Ljava/lang/Thread;)V" => calls::exclude;
        either "include" "(Ljava/lang/Thread;)V" => calls::include;
        either "isExcluded" "(Ljava/lang/Thread;)Z" => calls::is_excluded;

        // Clocks, the process and the log.
        static "counterTime" "()J" => host::ticks;
        static "nanosNow" "()J" => host::nanos;
        either "getTicksFrequency" "()J" => host::ticks_per_second;
        either "getTimeConversionFactor" "()D" => host::ticks_per_nano;
        either "getPid" "()Ljava/lang/String;" => host::process_id;
        either "isContainerized" "()Z" => host::is_contained;
        either "hostTotalMemory" "()J" => host::host_memory;
        static "hostTotalSwapMemory" "()J" => host::host_swap;
        static "isProduct" "()Z" => calls::yes;
        static "subscribeLogLevel" "(Ljdk/jfr/internal/LogTag;I)V" => host::choose_log_level;
        static "log" "(IILjava/lang/String;)V" => host::log;
        static "logEvent" "(I[Ljava/lang/String;Z)V" => host::log_event;
        either "abort" "(Ljava/lang/String;)V" => host::abort;
        either "uncaughtException" "(Ljava/lang/Thread;Ljava/lang/Throwable;)V" => host::report_uncaught;
    }
};

/// Wakes the JDK's periodic thread, which asks whether the chunk is full.
fn ask_for_rotation(t: &Thread) -> JResult<()> {
    let Some(object) = jvm::ROTATION_MONITOR.get(t)? else { return Ok(()) };
    monitor::enter(t, object);
    monitor::notify(t, object, usize::MAX).and(monitor::exit(t, object))
}
