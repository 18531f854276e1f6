//! Which methods can run, by rapid type analysis: a call goes to every class that reachable code makes instances of.
//!
//! The JDK's code is not followed. It is taken to call every method that overrides one of its own, and to make the
//! providers of every service whose class literal is used.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use bromo_linker::{Class, ClassId, LoaderId, Method, MethodId, select};
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Dispatch, Effect, Survey, Use};

/// An instruction.
#[derive(Clone, Copy)]
pub struct Site {
    pub method: MethodId,
    pub offset: u32,
}

/// The providers of each service.
pub type Services<'s> = FxHashMap<ClassId, Vec<&'s Class>>;

pub struct Reach<'s> {
    survey: &'s Survey<'s>,
    services: &'s Services<'s>,
    follows: fn(&Use) -> bool,
    /// Each method that can run, with the instruction that first led to it.
    callers: FxHashMap<MethodId, Option<Site>>,
    waiting: VecDeque<MethodId>,
    /// Calls by the JDK, which come last since they make the least telling paths.
    callbacks: VecDeque<(MethodId, Option<Site>)>,
    initialized: FxHashSet<ClassId>,
    instantiated: FxHashSet<ClassId>,
    dispatched: FxHashSet<Dispatch>,
    /// Both by the type that a call names.
    receivers: FxHashMap<ClassId, Vec<&'s Class>>,
    calls: FxHashMap<ClassId, Vec<(Dispatch, Site)>>,
}

impl<'s> Reach<'s> {
    /// Nothing is reached yet. It will go only by the instructions that `follows` accepts.
    pub fn new(survey: &'s Survey, services: &'s Services, follows: fn(&Use) -> bool) -> Self {
        Self {
            survey,
            services,
            follows,
            callers: FxHashMap::default(),
            waiting: VecDeque::new(),
            callbacks: VecDeque::new(),
            initialized: FxHashSet::default(),
            instantiated: FxHashSet::default(),
            dispatched: FxHashSet::default(),
            receivers: FxHashMap::default(),
            calls: FxHashMap::default(),
        }
    }

    /// Adds all that can follow from calls of these methods.
    pub fn start_at(&mut self, roots: &[Method]) {
        for root in roots.iter() {
            self.call(root.id(), None);
        }
        for root in roots {
            self.initialize(root.class().id(), None);
            if !root.flags().is_static() {
                self.instantiate(root.class().id(), None);
            }
        }
        loop {
            while let Some(method) = self.waiting.pop_front() {
                self.visit(method);
            }
            let Some((method, site)) = self.callbacks.pop_front() else { return };
            self.call(method, site);
        }
    }

    pub fn contains(&self, method: MethodId) -> bool {
        self.callers.contains_key(&method)
    }

    pub fn has_instances(&self, class: &Class) -> bool {
        self.instantiated.contains(&class.id())
    }

    /// The instructions that lead to a method, nearest first.
    pub fn path_to(&self, method: MethodId) -> impl Iterator<Item = Site> {
        let caller = |method| self.callers.get(&method).copied().flatten();
        std::iter::successors(caller(method), move |site| caller(site.method))
    }

    fn class(&self, id: ClassId) -> Option<&'s Class> {
        self.survey.unit(id)?.class.as_deref()
    }

    /// A class that does not link never runs.
    fn usable_class(&self, id: ClassId) -> Option<&'s Class> {
        self.survey.unit(id).filter(|unit| unit.failure.is_none())?.class.as_deref()
    }

    fn call(&mut self, method: MethodId, site: Option<Site>) {
        if (site.is_none() || self.usable_class(method.class).is_some())
            && let Entry::Vacant(vacant) = self.callers.entry(method)
        {
            vacant.insert(site);
            self.waiting.push_back(method);
        }
    }

    fn visit(&mut self, method: MethodId) {
        let Some(unit) = self.survey.unit(method.class) else { return };
        let follows = self.follows;
        for found in unit.uses_in(method.index).iter().filter(|found| follows(found)) {
            let site = Site { method, offset: found.offset };
            match found.effect {
                Effect::Call(callee) => self.call(callee, Some(site)),
                Effect::Dispatch(call) => self.dispatch(call, site),
                Effect::New(class) => self.instantiate(class, Some(site)),
                Effect::Initialize(class) => self.initialize(class, Some(site)),
                Effect::Literal(service) => self.provide(service, Some(site)),
                Effect::Throw(_) => {}
            }
        }
    }

    fn initialize(&mut self, id: ClassId, site: Option<Site>) {
        let Some(class) = self.class(id) else { return };
        if !self.initialized.insert(id) {
            return;
        }
        // JVMS 5.5: a class brings its superclasses along, and those interfaces that have default methods.
        let along = |other: &&Class| {
            *other == class
                || !class.is_interface() && (!other.is_interface() || other.declares_default_methods())
        };
        for initializer in class.supertypes().filter(along).filter_map(Class::initializer) {
            self.call(initializer.id(), site);
        }
    }

    fn instantiate(&mut self, id: ClassId, site: Option<Site>) {
        let class = self.usable_class(id).filter(|class| !class.flags().is_abstract());
        let Some(class) = class else { return };
        if !self.instantiated.insert(id) {
            return;
        }
        for supertype in class.supertypes() {
            self.receivers.entry(supertype.id()).or_default().push(class);
            for (call, site) in self.calls.get(&supertype.id()).cloned().unwrap_or_default() {
                self.send(call, class, site);
            }
            if supertype.loader() == LoaderId::BOOT {
                let selected = supertype
                    .methods()
                    .filter(|method| method.is_virtual())
                    .flat_map(|method| select(class, method));
                let overriding = selected.filter(|method| method.class().loader() != LoaderId::BOOT);
                self.callbacks.extend(overriding.map(|method| (method.id(), site)));
            }
        }
    }

    fn dispatch(&mut self, call: Dispatch, site: Site) {
        if self.dispatched.insert(call) {
            self.calls.entry(call.referenced).or_default().push((call, site));
            for receiver in self.receivers.get(&call.referenced).cloned().unwrap_or_default() {
                self.send(call, receiver, site);
            }
        }
    }

    fn send(&mut self, call: Dispatch, receiver: &Class, site: Site) {
        if let Some(Ok(selected)) = self.survey.select(call, receiver) {
            self.call(selected, Some(site));
        }
    }

    fn provide(&mut self, service: ClassId, site: Option<Site>) {
        for provider in self.services.get(&service).into_iter().flatten() {
            self.initialize(provider.id(), site);
            self.instantiate(provider.id(), site);
            if let Some(constructor) = provider.find_method("<init>", "()V") {
                self.call(constructor.id(), site);
            }
        }
    }
}

/// Reads the `META-INF/services` of the class path. A provider that does not load is left out.
pub fn services<'s>(survey: &'s Survey) -> Services<'s> {
    let (program, mut services) = (survey.program, Services::default());
    let load = |name: &str| program.load(&name.trim().replace('.', "/")).ok();
    for entry in &program.class_path.entries {
        for path in entry.resource_names() {
            let Some(name) = path.strip_prefix("META-INF/services/") else { continue };
            let file = entry.resource(&path).ok().flatten();
            let Some((service, file)) = load(name).zip(file) else { continue };
            let text = String::from_utf8_lossy(&file);
            let providers = text.lines().filter_map(|line| load(line.split('#').next()?));
            let providers = providers.filter_map(|provider| survey.unit(provider.id())?.class.as_deref());
            services.entry(service.id()).or_default().extend(providers);
        }
    }
    services
}
