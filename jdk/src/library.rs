//! What the runtime asks of the class library, passed on to the modules that know.

use std::io;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::OnceLock;

use bromo_classfile::{ConstantIndex, DynamicIndex, MemberIndex, MemberRef, Mutf8};
use bromo_runtime::object::WeakFields;
use bromo_runtime::{
    CallForm, ClassLoading, ClassRef, CollectorListener, Exception, FieldRef, HandleLayout, Hints, JResult,
    Linkage, LinkedCall, LoaderRef, MethodRef, MethodTraits, MonitorListener, Native, Obj, Thread,
    Throwables, Trust, Value,
};
use parking_lot::RwLock;

use crate::boot::classes::BootClasses;
use crate::boot::exhaustion::OnExhaustion;
use crate::boot::home::Home;
use crate::boot::installation::Installation;
use crate::known::finalizer;
use crate::lang::assertions::Assertions;
use crate::lang::backtrace::Traces;
use crate::lang::thread::{self, Status};
use crate::lang::{access_control, loader, reference, throwable};
use crate::options::{Adjustable, VmOptions};
use crate::{Release, hints, intrinsics, invoke, linkage, management, native, text};

/// What the class library is started with.
#[derive(Clone, Default, Debug)]
pub struct Settings {
    /// With `None`, it is looked for in `JAVA_HOME` and then on the `PATH`.
    pub java_home: Option<PathBuf>,
    /// The JDK of `java_home`, if it has been opened already.
    pub installation: Option<Installation>,
    /// They take the place of the VM's own, and of earlier ones of the same name.
    pub properties: Vec<(String, String)>,
    /// `-Xss`.
    pub stack_size: Option<usize>,
    pub assertions: Assertions,
    /// The VM's flags as they were given, for the program to read.
    pub arguments: Vec<String>,
    /// `JAR[=OPTIONS]` of each `-javaagent:`, in order.
    pub java_agents: Vec<String>,
    /// `-XX:+DisableAttachMechanism`.
    pub disable_attach: bool,
    pub late_agents: LateAgents,
    /// `--finalization=disabled`.
    pub disable_finalization: bool,
    /// `-XX:+DisableExplicitGC`.
    pub disable_explicit_gc: bool,
    /// `-XX:-UseIntrinsics`: no method is replaced for the sake of speed.
    pub disable_intrinsics: bool,
    /// `-Xshare:off`: the start-up cache is neither read nor written.
    pub disable_cache: bool,
    /// `-XX:-UseContainerSupport`.
    pub ignore_container: bool,
    /// Whether a container limits the process.
    pub is_contained: bool,
    /// `-Xrs`: the signals that end a process, and `SIGQUIT`, are left alone.
    pub reduce_signal_usage: bool,
    /// `-XX:ActiveProcessorCount`.
    pub processors: Option<NonZeroU32>,
    /// `-Xverify:all`.
    pub verify_boot_classes: bool,
    pub traces: Traces,
    /// As they are at the start.
    pub adjustable: Adjustable,
    pub on_exhaustion: OnExhaustion,
    pub process: crate::ProcessSettings,
    pub linkage_notes: linkage::LinkageNotes,
    /// What a program that embeds the VM wants called before the VM ends the process.
    pub exit_hook: Option<extern "C" fn(i32)>,
}

/// What becomes of an agent that is loaded into a running VM.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub enum LateAgents {
    /// It is loaded, and from JDK 21 the library warns of it.
    #[default]
    Warn,
    /// `-XX:+EnableDynamicAgentLoading`.
    Allow,
    /// `-XX:-EnableDynamicAgentLoading`.
    Refuse,
}

/// An installed JDK, as the class library of this process's VM.
pub struct Jdk {
    pub(crate) settings: Settings,
    pub(crate) home: Home,
    pub(crate) classes: BootClasses,
    pub(crate) adjustable: RwLock<Adjustable>,
    options: OnceLock<Box<dyn VmOptions>>,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

#[inline]
pub fn jdk() -> &'static Jdk {
    try_jdk().expect("no Java code runs without a JDK")
}

#[inline]
pub fn try_jdk() -> Option<&'static Jdk> {
    JDK.get()
}

impl Jdk {
    /// Finds the JDK, and opens its image and its core library. This succeeds once in a process.
    pub fn open(settings: Settings) -> io::Result<&'static Jdk> {
        if JDK.get().is_some() {
            return Err(io::Error::other("a process can hold only one VM"));
        }
        management::start_clock();
        let open = || Installation::open(settings.java_home.as_deref());
        let Installation { home, image } = settings.installation.clone().map_or_else(open, Ok)?;
        let classes = BootClasses::open(image, &settings.properties);
        let adjustable = RwLock::new(settings.adjustable.clone());
        crate::os::prepare(&settings.process);
        native::load_libjava(home.path())?;
        Ok(JDK.get_or_init(|| Jdk { settings, home, classes, adjustable, options: OnceLock::new() }))
    }

    pub fn release(&self) -> Release {
        self.home.release()
    }

    pub fn set_options(&self, options: Box<dyn VmOptions>) {
        self.options.get_or_init(|| options);
    }

    pub(crate) fn options(&self) -> &dyn VmOptions {
        self.options.get().expect("they are set before any Java code runs").as_ref()
    }

    pub fn adjust(&self, change: impl FnOnce(&mut Adjustable)) {
        change(&mut self.adjustable.write());
    }
}

impl ClassLoading for Jdk {
    fn load_class(&self, t: &Thread, loader: LoaderRef, name: Mutf8) -> JResult<Option<ClassRef>> {
        match loader.object(t) {
            Some(object) => loader::load_with(t, object, name),
            None => self.classes.load(t, name),
        }
    }

    fn check_use(&self, t: &Thread, user: ClassRef, named: ClassRef) -> JResult<()> {
        access_control::check_package(t, user, named)
    }

    fn init_mirror(&self, t: &Thread, class: ClassRef, mirror: Obj) -> JResult<()> {
        crate::reflect::mirror::init(t, class, mirror)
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
        traits.intrinsic = intrinsics::of(method).filter(|_| !self.settings.disable_intrinsics);
        traits.library_intrinsic = crate::leaf::of(method).filter(|_| !self.settings.disable_intrinsics);
        traits
    }

    fn passes_calls_on(&self, method: MethodRef) -> bool {
        crate::reflect::is_call_machinery(method)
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
            self.settings.on_exhaustion.react(t, message.unwrap_or_default());
        }
        throwable::new(t, class, message, cause)
    }

    fn spare_error<'t>(&self, t: &'t Thread, kind: Exception) -> Obj<'t> {
        throwable::spare(t, kind)
    }

    fn will_keep_error(&self, t: &Thread, error: Obj) {
        throwable::prepare_to_keep(t, error);
    }

    fn repeat_error<'t>(&self, t: &'t Thread, error: Obj) -> JResult<Obj<'t>> {
        throwable::repeat(t, error).inspect(|&repeated| linkage::on_repeat(t, error, repeated))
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
        native::bind(t, method)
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
        if self.settings.disable_finalization {
            return Ok(());
        }
        finalizer::REGISTER.call(t, &[object.into()]).map(drop)
    }

    fn references_are_pending(&self) {
        reference::wake_handler();
    }

    fn forget_dead_classes(&self) {
        crate::lang::module::forget_the_dead();
    }

    fn has_collected(&self) {
        management::wake_notifier();
    }
}

impl MonitorListener for Jdk {
    fn set_blocked(&self, t: &Thread, thread: Obj, blocked: bool) {
        if crate::lang::virtual_thread::is_virtual(thread) {
            return crate::lang::virtual_thread::notified(t, thread);
        }
        thread::set_status_of(t, thread, if blocked { Status::Blocked } else { Status::Runnable });
    }
}
