//! Verification (§4.10): by type checking from version 50 on, and by type inference before that. A class of
//! version 50 that fails the first gets the second.
//!
//! [`Linker::link`] verifies a class and stops at the first violation. For tools, [`Linker::verify`] reports every
//! failing method, [`Linker::frames`] gives the types at each instruction, and [`Linker::add_stack_maps`]
//! computes stack maps.
//!
//! ```
//! use bromo_classfile::{ClassBuilder, MethodFlags, Opcode};
//! use bromo_linker::source::Memory;
//! use bromo_linker::verify::Type;
//! use bromo_linker::{Definition, Linker, LoaderId, SourceLoader};
//!
//! let boot = Memory::from_iter([("java/lang/Object", ClassBuilder::new(61, "java/lang/Object").build()?)]);
//! let (linker, mut env) = (Linker::new(), SourceLoader::new(boot));
//! let bytes = ClassBuilder::new(61, "Broken")
//!     .method(MethodFlags::STATIC, "zero", "()I", |code| _ = code.op(Opcode::FCONST_0).op(Opcode::IRETURN))
//!     .build()?;
//! let class = linker.define(&mut env, Definition::new(LoaderId::BOOT, bytes))?;
//!
//! let failure = &linker.verify(&mut env, &class)?.failures[0];
//! assert_eq!(failure.message, "Bad type on operand stack");
//! assert_eq!(failure.instruction, Some((1, Opcode::IRETURN)));
//! assert_eq!((failure.expected.as_deref(), &failure.found), (Some("int"), &Some(Type::Float)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod checking;
mod classes;
mod constants;
mod constraints;
mod frame;
mod inference;
mod mapping;
mod members;
mod report;
mod rules;
mod stack_map;
mod subroutine;
mod types;
mod violation;

use std::cell::RefCell;
use std::collections::BTreeMap;

use bromo_classfile::{Code, Mutf8, Opcode, Pool};

use self::body::Body;
use self::classes::{Classes, Load};
use self::constants::Constants;
use self::frame::State;
pub use self::report::{Failure, Frame, MissingClass, Report, Type};
use self::stack_map::StackMap;
use self::types::Slot;
use self::violation::{Stop, Violation};
use crate::Settings;
use crate::{Class, LinkError, Linker, Loader, Method, Role};

const JAVA_25: u16 = 69;

/// Whose rules and words hold, where the two kinds of verification differ.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Checking,
    Inference,
}

/// Whether the frames that are recorded name the classes of references.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    Types,
    Kinds,
}

/// Verifies the methods of one class, one after another.
struct Verifier<'c> {
    class: &'c Class,
    pool: Pool<'c>,
    dialect: Dialect,
    /// Whether `invokespecial` is refused an indirect superinterface even through a `Methodref`, as from Java 25.
    is_strict_on_special: bool,
    classes: Classes<'c>,
    constants: Constants<'c>,
    body: Body<'c>,
    /// The instruction at hand.
    pc: Option<u32>,
    frame: State,
    /// Changes whenever the locals do.
    epoch: u64,
    /// Values that have been popped, each with the type that it must yet be found to have.
    deferred: Vec<(Slot, Slot, Violation)>,
    /// The frames so far, if they were asked for.
    frames: Option<BTreeMap<u32, Frame>>,
    detail: Detail,
}

impl<'c> Verifier<'c> {
    fn new(class: &'c Class, settings: &Settings, load: Load<'c>) -> Self {
        Self {
            class,
            pool: class.pool(),
            dialect: if class.version().major >= 50 { Dialect::Checking } else { Dialect::Inference },
            is_strict_on_special: settings.max_version >= JAVA_25,
            classes: Classes::new(class, load),
            constants: Constants::new(class.pool().count()),
            body: Body::default(),
            pc: None,
            frame: State::default(),
            epoch: 0,
            deferred: Vec::new(),
            frames: None,
            detail: Detail::Types,
        }
    }

    fn opcode(&self) -> Option<Opcode> {
        self.pc.map(|pc| Opcode(self.body.code[pc as usize]))
    }

    fn verify_method(
        &mut self,
        method: Method<'c>,
        code: violation::Result<Code<'c>>,
        map: &mut StackMap,
    ) -> violation::Result {
        self.pc = None;
        match self.dialect {
            Dialect::Checking => self.check_method(method, &code?, map),
            Dialect::Inference => self.infer_method(method, &code?).map(drop),
        }
    }

    /// Whether the class gets a second chance after `stop`, by inference.
    fn falls_back(&self, stop: &Stop) -> bool {
        self.dialect == Dialect::Checking
            && self.class.version().major == 50
            && matches!(stop, Stop::Rejected(rejection) if !rejection.is_final)
    }

    fn by_inference(&mut self) -> &mut Self {
        self.dialect = Dialect::Inference;
        self
    }

    fn verify_class(&mut self, between_methods: &dyn Fn()) -> Result<(), Option<LinkError>> {
        let map = &mut StackMap::default();
        for (method, code) in bodies(self.class) {
            match self.verify_method(method, code, map) {
                Ok(()) => between_methods(),
                Err(stop) if self.falls_back(&stop) => {
                    let first = self.link_error(method, stop).expect("it is a rejection");
                    // HotSpot gives the second error the message of the first.
                    let reworded = |second: LinkError| second.reworded(first.message());
                    return self
                        .by_inference()
                        .verify_class(between_methods)
                        .map_err(|second| second.map(reworded));
                }
                Err(stop) => return Err(self.link_error(method, stop)),
            }
        }
        Ok(())
    }

    fn failures(&mut self) -> Option<Vec<Failure>> {
        let (map, mut failures) = (&mut StackMap::default(), Vec::new());
        for (method, code) in bodies(self.class) {
            match self.verify_method(method, code, map) {
                Ok(()) => {}
                Err(stop) if failures.is_empty() && self.falls_back(&stop) => {
                    return self.by_inference().failures();
                }
                Err(Stop::Rejected(rejection)) => failures.push(self.failure(method, *rejection)),
                Err(Stop::Unloadable) => return None,
            }
        }
        Some(failures)
    }

    /// Also says whether the method verifies.
    fn frames(&mut self, index: crate::MethodIndex, detail: Detail) -> Option<(Vec<Frame>, bool)> {
        self.detail = detail;
        self.frames = Some(BTreeMap::new());
        let mut verifies = true;
        if let Some((method, code)) = body(self.class.method(index)) {
            match self.verify_method(method, code, &mut StackMap::default()) {
                Err(stop) if self.falls_back(&stop) => return self.by_inference().frames(index, detail),
                Err(Stop::Unloadable) => return None,
                Err(Stop::Rejected(_)) => verifies = false,
                Ok(()) => {}
            }
        }
        Some((self.frames.take()?.into_values().collect(), verifies))
    }
}

fn bodies(class: &Class) -> impl Iterator<Item = (Method<'_>, violation::Result<Code<'_>>)> {
    class.own_methods().filter_map(body)
}

fn body(method: Method<'_>) -> Option<(Method<'_>, violation::Result<Code<'_>>)> {
    Some((method, method.code().map_err(|error| Stop::new(error.kind(), error.message())).transpose()?))
}

impl Linker {
    /// The verification that is part of linking.
    pub(crate) fn verify_for_link<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        class: &Class,
    ) -> Result<(), L::Error> {
        self.with_verifier(env, class, |verifier, between_methods| verifier.verify_class(between_methods))
    }

    /// Verifies every method of a class, trusted or not, without linking it.
    ///
    /// It fails only with an error that [`Loader::ignore`] passes on.
    pub fn verify<L: Loader + ?Sized>(&self, env: &mut L, class: &Class) -> Result<Report, L::Error> {
        let (failures, missing) = self.with_lenient_verifier(env, class, |verifier| verifier.failures())?;
        Ok(Report { failures, missing })
    }

    /// The frame before each instruction of a method, in the order of the code. Instructions that verification
    /// does not come to have none: those after a violation, and in old classes those that are unreachable.
    ///
    /// Missing classes are treated as in [`verify`](Self::verify).
    pub fn frames<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        method: Method<'_>,
    ) -> Result<Vec<Frame>, L::Error> {
        Ok(self
            .with_lenient_verifier(env, method.class(), |verifier| {
                verifier.frames(method.index(), Detail::Types)
            })?
            .0
            .0)
    }

    /// As [`frames`](Self::frames), but `None` if the method does not verify.
    pub fn verified_frames<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        method: Method<'_>,
    ) -> Result<Option<Vec<Frame>>, L::Error> {
        self.frames_if_verified(env, method, Detail::Types)
    }

    /// As [`verified_frames`](Self::verified_frames), but each [`Type::Reference`] has an empty name. That is much faster.
    pub fn verified_kinds<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        method: Method<'_>,
    ) -> Result<Option<Vec<Frame>>, L::Error> {
        self.frames_if_verified(env, method, Detail::Kinds)
    }

    fn frames_if_verified<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        method: Method<'_>,
        detail: Detail,
    ) -> Result<Option<Vec<Frame>>, L::Error> {
        let ((frames, verifies), _) = self
            .with_lenient_verifier(env, method.class(), |verifier| verifier.frames(method.index(), detail))?;
        Ok(verifies.then_some(frames))
    }

    /// Runs `work` with a verifier for which a missing class is an error. `work` fails with `None` for that.
    fn with_verifier<L: Loader + ?Sized, T>(
        &self,
        env: &mut L,
        class: &Class,
        work: impl FnOnce(&mut Verifier<'_>, &dyn Fn()) -> Result<T, Option<LinkError>>,
    ) -> Result<T, L::Error> {
        let (mut thrown, env) = (None, RefCell::new(env));
        let mut load = |name: Mutf8<'_>| {
            self.load_for(*env.borrow_mut(), Role::Verified, class, name).map(Some).map_err(keep(&mut thrown))
        };
        let between_methods = || env.borrow_mut().between_methods();
        let outcome = work(&mut Verifier::new(class, self.settings(), &mut load), &between_methods);
        outcome.map_err(|error| error.map(Into::into).or(thrown).expect("the loader's error was kept"))
    }

    /// Runs `work` with a verifier that lists missing classes. `work` gives `None` if the loader has failed.
    fn with_lenient_verifier<L: Loader + ?Sized, T>(
        &self,
        env: &mut L,
        class: &Class,
        work: impl FnOnce(&mut Verifier<'_>) -> Option<T>,
    ) -> Result<(T, Vec<MissingClass>), L::Error> {
        let (mut thrown, mut missing) = (None, Vec::new());
        let mut load = |name: Mutf8<'_>| {
            let reason = match self.try_load(env, class.loader, name) {
                Ok(Some(class)) => return Ok(Some(class)),
                Ok(None) => None,
                Err(error) => Some(env.ignore(error).map_err(keep(&mut thrown))?),
            };
            missing.push(MissingClass { name: name.to_buf(), reason });
            Ok(None)
        };
        let outcome = work(&mut Verifier::new(class, self.settings(), &mut load));
        Ok((outcome.ok_or_else(|| thrown.expect("the loader's error was kept"))?, missing))
    }
}

/// Puts a loader's error aside, so that the verifier need not be generic over it.
fn keep<E>(place: &mut Option<E>) -> impl FnOnce(E) -> Stop {
    |error| {
        *place = Some(error);
        Stop::Unloadable
    }
}
