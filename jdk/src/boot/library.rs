//! What the runtime asks of the class library, passed on to the modules that know.

use std::io;

use bromo_classfile::{ConstantIndex, DynamicIndex, MemberIndex, MemberRef, Mutf8};
use bromo_runtime::decisions::{Compilation, Deoptimization};
use bromo_runtime::heap::{Cause, CycleReport, Pause};
use bromo_runtime::memory::Address;
use bromo_runtime::object::WeakFields;
use bromo_runtime::object::allocate::Supply;
use bromo_runtime::{
    CallForm, ClassLoading, ClassRef, CollectorListener, Exception, FieldRef, HandleLayout, Hints, JResult,
    Linkage, LinkedCall, LoaderRef, MethodRef, MethodTraits, MonitorListener, Native, Obj, Thread,
    Throwables, Trust, Value,
};

use super::exhaustion::Exhaustion;
use super::{all_natives, hints};
use crate::bind::known::finalizer;
use crate::bind::text;
use crate::config::{
    Adjustable, Config, Installation, Release, Settings, StartTime, VmLogs, VmOptions, try_config,
};
use crate::jvmti::heap::{allocation, collection};
use crate::jvmti::{self, Jvmti, compiled};
use crate::natives::lang::boot_loader::boot_loader;
use crate::natives::lang::thread::{self, Status};
use crate::natives::lang::{
    access_control, activity, loader, module, reference, system, throwable, virtual_thread,
};
use crate::natives::{invoke, linkage, reflect};
use crate::{intrinsics, jni, management, os, recorder, sampling};

/// An installed JDK, as the class library of this process's VM.
pub struct Jdk {
    config: &'static Config,
    exhaustion: Exhaustion,
}

impl Jdk {
    /// Finds the JDK, and opens its image and its core library. This succeeds once in a process.
    pub fn open(settings: Settings) -> io::Result<&'static Jdk> {
        if try_config().is_some() {
            return Err(io::Error::other("a process can hold only one VM"));
        }
        let start = StartTime::now(system::monotonic_nanos);
        let installation = match &settings.installation {
            Some(installation) => installation.clone(),
            None => Installation::open(settings.java_home.as_deref())?,
        };
        os::prepare(&settings.process);
        let libjava = jni::install(&all_natives::ALL, &Jvmti, installation.home.path())?;
        intrinsics::find_strict_functions(libjava);
        let config = Config::install(settings, installation, start);
        Ok(Box::leak(Box::new(Jdk { config, exhaustion: Exhaustion::new() })))
    }

    pub fn release(&self) -> Release {
        self.config.home.release()
    }

    pub fn set_options(&self, options: Box<dyn VmOptions>) {
        self.config.set_options(options);
    }

    pub fn set_logs(&self, logs: Box<dyn VmLogs>) {
        self.config.set_logs(logs);
    }

    pub fn adjust(&self, change: impl FnOnce(&mut Adjustable)) {
        self.config.adjust(change);
    }
}

impl ClassLoading for Jdk {
    fn load_class(&self, t: &Thread, loader: LoaderRef, name: Mutf8) -> JResult<Option<ClassRef>> {
        let began = activity::begin();
        let class = match loader.object(t) {
            Some(object) => loader::load_with(t, object, name),
            None => boot_loader().load(t, name),
        }?;
        if let Some((began, class)) = began.zip(class) {
            recorder::has_loaded(t, began, class, loader);
        }
        Ok(class)
    }

    fn check_use(&self, t: &Thread, user: ClassRef, named: ClassRef) -> JResult<()> {
        access_control::check_package(t, user, named)
    }

    fn init_mirror(&self, t: &Thread, class: ClassRef, mirror: Obj) -> JResult<()> {
        reflect::mirror::init(t, class, mirror)
    }

    fn amend(&self, class: &bromo_linker::Class) -> Option<Vec<u8>> {
        recorder::amend(class, class.bytes()?)
    }

    fn will_initialize(&self, t: &Thread, class: ClassRef) -> JResult<()> {
        recorder::will_initialize(t, class)
    }

    fn has_initialized(&self, t: &Thread, class: ClassRef) {
        recorder::has_initialized(t, class);
    }

    fn has_defined(&self, t: &Thread, class: ClassRef) {
        management::counters::has_defined_class();
        recorder::has_defined(t, class);
        jvmti::has_defined(t, class);
    }

    fn has_prepared(&self, t: &Thread, class: ClassRef) {
        jvmti::has_prepared(t, class);
    }

    fn has_unloaded(&self, classes: &[ClassRef]) {
        recorder::has_unloaded(classes);
        jvmti::has_unloaded(classes);
    }

    fn will_free(&self, owner: &bromo_runtime::metadata::Owner) {
        recorder::will_free(owner);
        jvmti::will_free(owner);
    }

    fn weak_fields(&self, class: &bromo_linker::Class) -> Option<WeakFields> {
        reference::weak_fields(class)
    }

    fn is_referent(&self, field: FieldRef) -> bool {
        hints::is_referent(field)
    }
}

impl Hints for Jdk {
    fn method_traits(&self, method: bromo_linker::Method) -> MethodTraits {
        let mut traits = hints::of_method(method);
        if !self.config.settings.disable_intrinsics {
            traits.intrinsic = intrinsics::compiler::of(method);
            traits.library_intrinsic = intrinsics::of(method);
        }
        traits
    }

    fn passes_calls_on(&self, method: MethodRef) -> bool {
        reflect::is_reflection_frame(method)
    }

    fn trust(&self, t: &Thread, field: FieldRef) -> Trust {
        hints::trust(t, field)
    }
}

impl Throwables for Jdk {
    fn new_exception<'t>(
        &self,
        t: &'t Thread,
        class: &str,
        message: Option<&str>,
        cause: Option<Obj>,
    ) -> JResult<Obj<'t>> {
        if class == Exception::OutOfMemory.class_name() {
            self.exhaustion.react(t, message.unwrap_or_default());
            allocation::post_exhaustion(t, message.unwrap_or_default());
        }
        throwable::new(t, class, message, cause)
    }

    fn spare_error<'t>(&self, t: &'t Thread, kind: Exception) -> Obj<'t> {
        throwable::preallocated(t, kind)
    }

    fn will_keep_error(&self, t: &Thread, error: Obj) {
        throwable::prepare_to_keep(t, error);
    }

    fn repeat_error<'t>(&self, t: &'t Thread, error: Obj) -> JResult<Obj<'t>> {
        let repeated = throwable::repeat(t, error)?;
        linkage::on_repeat(t, error, repeated);
        Ok(repeated)
    }

    fn has_thrown(&self, t: &Thread, error: &bromo_linker::LinkError) {
        linkage::on_throw(t, error);
    }

    fn describe_exception(&self, t: &Thread, exception: Obj) -> String {
        throwable::describe(t, exception)
    }

    fn describe_failed_initializer<'t>(&self, t: &'t Thread, exception: Obj) -> JResult<Obj<'t>> {
        throwable::describe_failed_initializer(t, exception)
    }
}

impl Linkage for Jdk {
    fn intern<'t>(&self, t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
        text::intern(t, text)
    }

    fn bind_native(&self, t: &Thread, method: MethodRef) -> JResult<Native> {
        jni::link::bind(t, method)
    }

    fn call_form(&self, reference: &MemberRef) -> CallForm {
        invoke::call_form(reference)
    }

    fn handle_layout(&self, t: &Thread, form: CallForm) -> HandleLayout {
        invoke::handle_layout(t, form)
    }

    fn link_adapted<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: MemberIndex,
        method: MethodRef,
    ) -> JResult<LinkedCall<'t>> {
        invoke::link_adapted(t, caller, index, method)
    }

    fn link_call_site<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: DynamicIndex,
    ) -> JResult<LinkedCall<'t>> {
        invoke::link_call_site(t, caller, index)
    }

    fn resolve_constant<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: ConstantIndex,
    ) -> JResult<Value<'t>> {
        invoke::resolve_constant(t, caller, index)
    }
}

impl CollectorListener for Jdk {
    fn register_finalizer(&self, t: &Thread, object: Obj) -> JResult<()> {
        if self.config.settings.disable_finalization {
            return Ok(());
        }
        finalizer::REGISTER.call(t, &[object.into()]).map(drop)
    }

    fn references_are_pending(&self) {
        reference::wake_handler();
    }

    fn forget_dead_classes(&self) {
        module::remove_unloaded();
    }

    fn has_collected(&self) {
        management::counters::has_collected();
        management::wake_notifier();
    }

    fn will_collect(&self, cause: Cause) {
        management::counters::will_collect(cause);
    }

    fn pause_begins(&self) {
        recorder::pause_begins();
        collection::pause_begins();
    }

    fn pause_ends(&self, pause: &Pause) {
        collection::pause_ends();
        recorder::pause_ends(pause);
    }

    fn cycle_ends(&self, cycle: &CycleReport) {
        recorder::cycle_ends(cycle);
    }

    fn sampling_interval(&self) -> Option<u32> {
        allocation::sampling_interval().into_iter().chain(sampling::allocation::interval()).min()
    }

    fn has_sampled(&self, t: &Thread, object: Obj) {
        let Some(taken) = self.sampling_interval() else { return };
        sampling::allocation::has_sampled(t, object, taken);
        let is_kept = |wanted| sampling::allocation::is_kept(object.size(), taken, wanted);
        if allocation::sampling_interval().is_some_and(is_kept) {
            allocation::has_sampled(t, object);
        }
    }

    fn watches_supply(&self) -> bool {
        recorder::watches_supply()
    }

    fn has_supplied(&self, t: &Thread, object: Obj, supply: Supply) {
        recorder::has_supplied(t, object, supply);
    }

    fn has_allocated_natively(&self, t: &Thread, object: Obj) {
        allocation::has_allocated_natively(t, object);
    }
}

impl bromo_runtime::CodeListener for Jdk {
    fn has_loaded(&self, describe: &dyn Fn() -> bromo_runtime::CompiledMethod) {
        compiled::has_loaded(describe);
    }

    fn has_compiled(&self, compilation: &Compilation) {
        management::counters::has_compiled(compilation);
        recorder::has_compiled(compilation);
    }

    fn has_deoptimized(&self, t: &Thread, exit: &Deoptimization) {
        recorder::has_deoptimized(t, exit);
    }

    fn will_unload(&self, method: MethodRef, start: Address) {
        compiled::will_unload(method, start);
    }
}

impl MonitorListener for Jdk {
    fn set_blocked(&self, t: &Thread, thread: Obj, blocked: bool) {
        if virtual_thread::is_virtual(thread) {
            virtual_thread::notified(t, thread);
        } else {
            thread::set_status_of(t, thread, if blocked { Status::Blocked } else { Status::Runnable });
        }
    }

    fn will_contend(&self, t: &Thread, monitor: Obj) -> bool {
        let is_heard = crate::natives::lang::thread_events::will_contend(t, monitor);
        recorder::will_contend(t) || is_heard
    }

    fn has_entered(&self, t: &Thread, monitor: Obj) {
        recorder::has_entered(t, monitor);
        crate::natives::lang::thread_events::has_entered(t, monitor);
    }

    fn will_wake(&self, t: &Thread, thread: Obj) {
        activity::will_wake(t, thread);
    }
}
