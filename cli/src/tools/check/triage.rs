//! Every error that the VM could throw, and whether it is a finding.

use bromo_classfile::FieldType;
use bromo_classfile::attribute::{Annotation, RuntimeVisibleAnnotations};
use bromo_linker::{Class, ErrorKind, LinkError, LoaderId, Method, MethodId, Origin, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::handlers;
use super::names::{missing_class, package_of};
use super::optional::Libraries;
use super::reach::{self, Reach, Services};
use super::scope::Scope;
use super::survey::{Effect, Survey, Unit, Use};
use crate::tools::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Reported,
    /// The baseline lists it.
    Accepted,
    /// A handler at the site deals with it.
    Guarded,
    /// It is behind a condition, and about a library that is known to be optional.
    Optional,
    /// The receiver's compiler has left the method out, as those of some languages do.
    Partial,
    /// No call leads to it.
    Unreached,
}

/// An error at one place.
pub struct Problem<'s> {
    pub error: LinkError,
    pub unit: &'s Unit<'s>,
    /// With none, it is the class that cannot be loaded or linked.
    pub site: Option<(Method<'s>, u32)>,
    pub status: Status,
    /// The calls that lead to it, nearest first, if it is reached from the main class.
    pub path: Option<Vec<reach::Site>>,
}

pub struct Triage<'s> {
    pub scope: &'s Scope<'s>,
    pub survey: &'s Survey<'s>,
    pub libraries: Libraries<'s>,
    pub main: Option<&'s Unit<'s>>,
    services: Services<'s>,
}

impl<'s> Triage<'s> {
    pub fn new(scope: &'s Scope, survey: &'s Survey) -> Result<Self> {
        let main = survey.units.iter().find(|unit| Some(unit.name) == scope.main);
        if let Some(class) = main.and_then(|main| main.class.as_ref()).filter(|class| mains(class).is_empty())
        {
            return Err(format!("{class} has no main method").into());
        }
        Ok(Self { scope, survey, libraries: Libraries::new(scope), main, services: reach::services(survey) })
    }

    fn own_units(&self) -> impl Iterator<Item = &'s Unit<'s>> {
        self.survey.units.iter().filter(|unit| unit.entry == self.scope.application)
    }

    /// What can run by way of the instructions that `follows` accepts.
    fn reach(&self, follows: fn(&Use) -> bool) -> Reach<'_> {
        let mut reach = Reach::new(self.survey, &self.services, follows);
        if let Some(main) = self.main.and_then(|main| main.class.as_deref()) {
            reach.start_at(&mains(main));
        }
        let classes = self.own_units().filter_map(|unit| unit.class.as_deref());
        let entered = classes.filter(|class| self.main.is_none() || self.is_for_framework(class));
        reach.start_at(&entered.flat_map(Class::methods).collect::<Vec<_>>());
        reach
    }

    /// Whether it has a library's annotation, by which that library may find it and call it.
    fn is_for_framework(&self, class: &Class) -> bool {
        let lists = class.methods().map(Method::attributes).chain([class.attributes()]);
        let annotations =
            lists.filter_map(|list| list.get::<RuntimeVisibleAnnotations>().ok()?).flat_map(|list| list.0);
        let home = |annotation: Annotation| {
            let name = FieldType::parse(class.pool().utf8(annotation.descriptor).ok()?).ok()?.class_name()?;
            self.survey.program.class_path.holders(&name.to_str_lossy()).next()
        };
        annotations.filter_map(home).any(|home| home != self.scope.application)
    }

    /// In the order of the class path.
    pub fn problems(&self) -> Vec<Problem<'s>> {
        let survey = self.survey;
        let judge = Judge {
            triage: self,
            possible: self.reach(|found| !found.is_probe),
            certain: self.reach(|found| !found.is_probe && found.is_certain),
            optional: self.libraries.optional(survey),
            own_optional: self.libraries.named_by(self.own_units()),
        };
        let mut unfit: FxHashMap<MethodId, Vec<&Class>> = FxHashMap::default();
        for unit in &survey.units {
            for &method in &unit.unselectable {
                unfit.entry(method).or_default().extend(unit.class.as_deref());
            }
        }
        let mut problems = Vec::new();
        for unit in &survey.units {
            problems.extend(unit.failure.iter().map(|error| judge.class(unit, error)));
            for found in &unit.uses {
                let mut add =
                    |error: &LinkError, receiver| problems.push(judge.site(unit, found, error, receiver));
                match found.effect {
                    Effect::Throw(ref error) => add(error, None),
                    Effect::Initialize(class) => {
                        if let Some(error) = survey.unit(class).and_then(|unit| unit.failure.as_ref()) {
                            add(error, None);
                        }
                    }
                    Effect::Dispatch(call) => {
                        for &receiver in unfit.get(&call.resolved).into_iter().flatten() {
                            if let Some(Err(error)) = survey.select(call, receiver) {
                                add(&error, Some(receiver));
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        excuse_probed_classes(&mut problems);
        problems
    }

    /// Whether classes on the class path disagree, as those of different versions of a library do. Any other error
    /// comes of something that is absent, or of the JDK, and libraries are often prepared for those.
    fn is_conflict(&self, error: &LinkError) -> bool {
        if let Some(missing) = missing_class(error) {
            // The package is in a jar other than its user's, and so that jar is of another version.
            let user = error.parties().first().and_then(|user| user.origin.as_ref());
            let homes = self.scope.homes.get(package_of(&missing));
            return homes.is_some_and(|homes| homes.iter().all(|home| Some(&home.origin) != user));
        }
        let is_in_jdk = |loader, origin: &Option<Origin>| loader == LoaderId::BOOT && origin.is_some();
        let mut targets = error.parties().iter().filter(|party| party.role == Role::Target);
        match error.kind() {
            ErrorKind::NoClassDefFound | ErrorKind::UnsupportedClassVersion | ErrorKind::Security => false,
            _ if self.is_within_package(error) => false,
            ErrorKind::Verify => true,
            // Within a jar, it is a nest whose host needs an absent class.
            ErrorKind::IllegalAccess
                if error.parties().windows(2).all(|pair| pair[0].origin == pair[1].origin) =>
            {
                false
            }
            _ => !targets.any(|party| is_in_jdk(party.loader, &party.origin)),
        }
    }

    /// Whether it is about one package of one jar. That was built and shipped as it is, so no version is to blame:
    /// compilers do leave dead code that would not link.
    fn is_within_package(&self, error: &LinkError) -> bool {
        let [first, _, ..] = error.parties() else { return false };
        let package = first.name.to_string();
        error.parties().iter().all(|party| {
            let name = party.name.to_string();
            package_of(&name) == package_of(&package)
                && party.origin == first.origin
                && self.survey.program.load(&name).is_ok_and(|class| is_from_one_jar(&class))
        })
    }
}

/// Whether its jar has all of its supertypes but the JDK's.
fn is_from_one_jar(class: &Class) -> bool {
    matches!(class.origin(), Origin::Jar(_))
        && class
            .supertypes()
            .all(|other| other.loader() == LoaderId::BOOT || other.origin() == class.origin())
}

/// Whether its compiler saw the very methods that it lacks. That of Java would have refused.
fn is_partial(class: &Class) -> bool {
    is_from_one_jar(class) && class.source_file().is_some_and(|file| !file.as_bytes().ends_with(b".java"))
}

/// Later releases accept a `main` with no parameter, or one that is not static.
fn mains(class: &Class) -> Vec<Method<'_>> {
    let with = |descriptor| class.supertypes().find_map(|class| class.find_method("main", descriptor));
    with("([Ljava/lang/String;)V").or_else(|| with("()V")).into_iter().collect()
}

struct Judge<'t, 's> {
    triage: &'t Triage<'s>,
    possible: Reach<'t>,
    /// What runs whichever way the branches go.
    certain: Reach<'t>,
    optional: FxHashSet<String>,
    /// The application must show for itself that it can do without a library.
    own_optional: FxHashSet<String>,
}

impl<'s> Judge<'_, 's> {
    fn class(&self, unit: &'s Unit, error: &LinkError) -> Problem<'s> {
        let (main, application) = (self.triage.main, self.triage.scope.application);
        let is_entered = unit
            .class
            .as_ref()
            .is_some_and(|class| class.methods().any(|method| self.possible.contains(method.id())));
        let is_root = main.map_or(unit.entry == application, |main| main.name == unit.name || is_entered);
        let status = if is_root || unit.is_named && self.triage.is_conflict(error) {
            Status::Reported
        } else {
            Status::Unreached
        };
        Problem { error: error.clone(), unit, site: None, status, path: None }
    }

    fn site(&self, unit: &'s Unit, found: &Use, error: &LinkError, receiver: Option<&Class>) -> Problem<'s> {
        let triage = self.triage;
        let method = unit.class.as_ref().expect("only a class has instructions").method(found.method);
        let is_in = |reach: &Reach| {
            reach.contains(method.id()) && receiver.is_none_or(|class| reach.has_instances(class))
        };
        let optional =
            if unit.entry == triage.scope.application { &self.own_optional } else { &self.optional };
        let is_optional = missing_class(error).is_some_and(|class| {
            // A class that looks for one class of a package knows that its versions differ.
            let tells_versions = unit.probes.iter().any(|probe| package_of(probe) == package_of(&class));
            tells_versions || optional.contains(triage.libraries.of(&class))
        });
        let is_named = unit.is_named
            && receiver.and_then(|class| triage.survey.unit(class.id())).is_none_or(|unit| unit.is_named);
        let status = if handlers::is_guarded(triage.survey.program, method, found.offset, error.kind()) {
            Status::Guarded
        } else if error.kind() == ErrorKind::AbstractMethod && receiver.is_some_and(is_partial) {
            Status::Partial
        } else if found.is_certain && is_in(&self.certain)
            || is_named && triage.is_conflict(error) && !is_optional
        {
            Status::Reported
        } else if !is_in(&self.possible) {
            Status::Unreached
        } else if is_optional {
            Status::Optional
        } else {
            Status::Reported
        };
        let has_path = triage.main.is_some() && self.possible.contains(method.id());
        let path = has_path.then(|| self.possible.path_to(method.id()).collect());
        Problem { error: error.clone(), unit, site: Some((method, found.offset)), status, path }
    }
}

/// A class that fails is no finding in itself if code uses it, and only ever under a handler.
fn excuse_probed_classes(problems: &mut [Problem]) {
    let mut is_always_guarded: FxHashMap<String, bool> = FxHashMap::default();
    for problem in problems.iter().filter(|problem| problem.site.is_some()) {
        *is_always_guarded.entry(problem.error.to_string()).or_insert(true) &=
            problem.status == Status::Guarded;
    }
    for problem in
        problems.iter_mut().filter(|problem| problem.site.is_none() && problem.status == Status::Reported)
    {
        if missing_class(&problem.error).is_none()
            && is_always_guarded.get(&problem.error.to_string()) == Some(&true)
        {
            problem.status = Status::Guarded;
        }
    }
}
