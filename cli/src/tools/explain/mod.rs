//! `bromo explain`

mod text;

use std::sync::Arc;

use bromo_classfile::{DynamicIndex, Instruction, InvokeKind, MemberIndex, MethodHandleIndex, Opcode};
use bromo_linker::{Binding, Class, Invocation, LinkError, Method};
use indexmap::IndexMap;
use serde::Serialize;

use super::Result;
use super::facts::{Failure, Member};
use super::output::{self, plain};
use super::program::{ModuleFlags, Program, Search};
use super::references::References;

const AFTER_HELP: &str = "\
Without --receiver, a call's receiver is taken to be of the class that the call names.
Exits with 0, with 1 if a call would throw a linkage error, and with 2 for input that cannot be used.

Example:
  bromo explain -cp build/classes com.example.Zoo.main --receiver com.example.Dog";

/// Say where each call in a method goes, and why
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The methods of this name, or with a descriptor after it just one: 'Zoo.feed(I)V'; 'Zoo.*' is all
    #[arg(value_name = "CLASS.METHOD")]
    method: String,

    /// The class of the object, for the calls that it could receive; may be repeated
    #[arg(long, value_name = "CLASS")]
    receiver: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    search: Search,

    #[command(flatten)]
    modules: ModuleFlags,
}

#[derive(Serialize)]
struct Explanation {
    origin: String,
    file: Option<String>,
    /// Why no method of the class can run.
    failure: Option<Failure>,
    methods: Vec<Body>,
}

#[derive(Serialize)]
struct Body {
    method: Member,
    has_code: bool,
    calls: Vec<Call>,
}

#[derive(Serialize, Default)]
struct Call {
    offset: u32,
    line: Option<u16>,
    instruction: String,
    /// What the compiler wrote. For `invokedynamic` it is the bootstrap method.
    reference: Option<Member>,
    /// The methods of that name that it did not choose.
    overloads: Vec<Member>,
    /// The methods that are handed to the bootstrap method.
    handles: Vec<Member>,
    resolved: Option<Member>,
    origin: Option<String>,
    binding: Option<&'static str>,
    index: Option<usize>,
    #[serde(skip)]
    because: String,
    selections: Vec<Selection>,
    failure: Option<Failure>,
}

#[derive(Serialize)]
struct Selection {
    /// With none, it holds for every receiver.
    receiver: Option<String>,
    selected: Option<Member>,
    failure: Option<Failure>,
    passed_over: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    method: Member,
    reason: String,
}

pub fn run(arguments: Arguments) -> Result<i32> {
    let program = Program::open(&arguments.search, &arguments.modules)?;
    let (name, descriptor) =
        arguments.method.split_at(arguments.method.find('(').unwrap_or(arguments.method.len()));
    let (class, name) =
        name.rsplit_once('.').ok_or_else(|| format!("{name} is not of the form CLASS.METHOD"))?;
    let class = program.class(class)?;
    let methods = find_methods(&class, name, descriptor)?;
    let receivers: Vec<_> =
        arguments.receiver.iter().map(|name| program.class(name)).collect::<Result<_>>()?;
    if let Some(unfit) = receivers.iter().find(|receiver| receiver.is_interface()) {
        return Err(format!("the receiver {unfit} is an interface: name a class that implements it").into());
    }

    let explainer = Explainer { program: &program, receivers: &receivers };
    let explanation = Explanation {
        origin: class.origin().to_string(),
        file: class.source_file().map(|file| file.to_string()),
        failure: program
            .linker
            .link_with_supertypes(&mut &program.env, &class)
            .err()
            .map(|error| explainer.failure(&error)),
        methods: References::of(&program, &class, |references| {
            methods.iter().map(|&method| explainer.body(references, method)).collect::<Result<_>>()
        })?,
    };
    output::print("bromo-explain", &explanation, arguments.json)?;
    let calls = || explanation.methods.iter().flat_map(|body| &body.calls);
    let selections = || calls().flat_map(|call| &call.selections);
    for receiver in receivers.iter().map(ToString::to_string) {
        if !selections().any(|selection| selection.receiver.as_ref() == Some(&receiver)) {
            eprintln!("warning: no call here names a supertype of the receiver {}", plain(receiver));
        }
    }
    let mut failures =
        calls().map(|call| &call.failure).chain(selections().map(|selection| &selection.failure));
    Ok((explanation.failure.is_some() || failures.any(Option::is_some)).into())
}

fn find_methods<'c>(class: &'c Class, name: &str, descriptor: &str) -> Result<Vec<Method<'c>>> {
    if name == "*" {
        return Ok(class.methods().collect());
    }
    let named = |class: &'c Class| class.methods().filter(move |method| method.name() == name);
    let found: Vec<_> =
        named(class).filter(|method| descriptor.is_empty() || method.descriptor() == descriptor).collect();
    if !found.is_empty() {
        return Ok(found);
    }
    let spell = |method: Method| format!("{}.{name}{}", method.class(), method.descriptor());
    let mut others: Vec<_> = class.supertypes().flat_map(named).map(spell).collect();
    if others.is_empty() {
        others = class.methods().map(|method| method.name().to_string()).collect();
        others.sort();
        others.dedup();
    }
    let hint = if others.is_empty() { String::new() } else { format!("; try {}", others.join(", ")) };
    Err(plain(format_args!("{class} declares no method {name}{descriptor}{hint}")).to_string().into())
}

struct Explainer<'a> {
    program: &'a Program,
    receivers: &'a [Arc<Class>],
}

impl Explainer<'_> {
    fn failure(&self, error: &LinkError) -> Failure {
        Failure::new(self.program, error)
    }

    fn body(&self, references: &mut References, method: Method) -> Result<Body> {
        let (code, mut calls) = (method.code()?, Vec::new());
        if let Some(code) = &code {
            // Code that cannot be decoded is the class's failure.
            for (offset, instruction) in code.instructions().flatten() {
                let call = match instruction {
                    Instruction::Invoke { kind, index, .. } => self.invoke(references, method, kind, index),
                    Instruction::InvokeDynamic(index) => self.dynamic(references, method, index),
                    _ => continue,
                };
                let instruction = Opcode(code.code[offset as usize]).to_string();
                calls.push(Call { offset, line: method.line_at(offset), instruction, ..call });
            }
        }
        Ok(Body { method: Member::of(method), has_code: code.is_some(), calls })
    }

    fn invoke(
        &self,
        references: &mut References,
        from: Method,
        kind: InvokeKind,
        index: MemberIndex,
    ) -> Call {
        let reference = from.class().pool().member_ref(index).ok().map(Member::of);
        let invocation = match references.call(kind, index) {
            Ok(Some(invocation)) => invocation,
            unlinked => {
                return Call {
                    reference,
                    failure: unlinked.err().map(|error| self.failure(&error)),
                    ..Call::default()
                };
            }
        };
        let (binding, index) = match invocation.binding() {
            Binding::Direct => ("direct", None),
            Binding::Vtable(index) => ("vtable", Some(index.index())),
            Binding::Itable(index) => ("itable", Some(index.index())),
        };
        Call {
            reference,
            overloads: overloads(invocation),
            resolved: Some(Member::of(invocation.resolved)),
            origin: Some(invocation.resolved.class().origin().to_string()),
            binding: Some(binding),
            index,
            because: describe_binding(invocation),
            selections: self.selections(invocation),
            ..Call::default()
        }
    }

    fn selections(&self, invocation: Invocation) -> Vec<Selection> {
        let Invocation { kind, caller, referenced, resolved } = invocation;
        let select = |receiver: &Class, is_named: bool| {
            let selected = invocation.select(receiver);
            let passed_over = invocation.passed_over(receiver).into_iter();
            Selection {
                receiver: is_named.then(|| receiver.to_string()),
                failure: selected.as_ref().err().map(|error| self.failure(error)),
                selected: selected.ok().map(Member::of),
                passed_over: passed_over
                    .map(|(method, reason)| Candidate {
                        method: Member::of(method),
                        reason: reason.to_string(),
                    })
                    .collect(),
            }
        };
        let bound = if kind == InvokeKind::Special { caller } else { referenced };
        let given = self
            .receivers
            .iter()
            .filter(|receiver| !resolved.is_constructor() && receiver.is_subtype_of(bound));
        let given: Vec<_> = given.map(|receiver| select(receiver, true)).collect();
        match invocation.binding() {
            _ if !given.is_empty() => given,
            Binding::Direct => vec![select(referenced, false)],
            _ if referenced.flags().is_abstract() && !referenced.is_array() => Vec::new(),
            _ => vec![select(referenced, true)],
        }
    }

    fn dynamic(&self, references: &mut References, from: Method, index: DynamicIndex) -> Call {
        let pool = from.class().pool();
        let failure = references.link(from, Instruction::InvokeDynamic(index), &mut drop).err();
        let member = |handle| pool.member_ref(pool.method_handle(handle).ok()?.1).ok().map(Member::of);
        let bootstrap = pool
            .invoke_dynamic(index)
            .ok()
            .and_then(|site| references.bootstrap_method(site.bootstrap_method));
        let arguments = bootstrap.into_iter().flat_map(|bootstrap| bootstrap.arguments.iter());
        Call {
            reference: bootstrap.and_then(|bootstrap| member(bootstrap.method)),
            handles: arguments.filter_map(|argument| member(MethodHandleIndex(argument.0))).collect(),
            binding: Some("dynamic"),
            because: "at its first run, to what the bootstrap method returns".into(),
            failure: failure.map(|error| self.failure(&error)),
            ..Call::default()
        }
    }
}

/// The other methods of that name among which a compiler has chosen.
fn overloads(Invocation { caller, referenced, resolved, .. }: Invocation) -> Vec<Member> {
    let classes = referenced.supertypes().take(if resolved.is_constructor() { 1 } else { usize::MAX });
    let parameters = |method: Method| method.descriptor().to_string().split(')').next().map(str::to_owned);
    // The nearest method stands for those that it overrides, and the resolved one comes before all.
    let mut by_parameters = IndexMap::from([(parameters(resolved), resolved)]);
    for method in classes.flat_map(Class::methods).filter(|method| method.name() == resolved.name()) {
        let is_hidden =
            method.flags().is_synthetic() || method.flags().is_private() && method.class() != caller;
        if !is_hidden {
            by_parameters.entry(parameters(method)).or_insert(method);
        }
    }
    by_parameters.into_values().skip(1).map(Member::of).collect()
}

fn describe_binding(invocation: Invocation) -> String {
    let (resolved, flags) = (invocation.resolved, invocation.resolved.flags());
    let reason = match invocation.binding() {
        Binding::Vtable(index) => return format!("by receiver, at vtable index {}", index.index()),
        Binding::Itable(index) => {
            return format!("by receiver, at index {} of the itable for {}", index.index(), resolved.class());
        }
        _ if resolved.is_signature_polymorphic() => "it is signature polymorphic: the handle says what runs",
        _ if flags.is_static() => "the method is static",
        _ if resolved.is_constructor() => "it is a constructor",
        _ if flags.is_private() => "the method is private",
        _ if invocation.kind == InvokeKind::Special => "it is a call through `super`",
        _ if flags.is_final() => "the method is final",
        _ => "the method's class is final",
    };
    format!("directly, because {reason}")
}
