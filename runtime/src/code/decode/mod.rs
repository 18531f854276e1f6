//! From bytecode to [`Insn`](super::Insn)s.
//!
//! `flow` hands out the reachable blocks in the order of the bytecode. `translate` runs each instruction of a block on
//! the emitter's abstract operand stack, which fuses loads, constants and stores into the instructions that use them.
//!
//! The decoder trusts verification for types, but refuses whatever would make it lose track of the stack's height.

mod blocks;
mod emitter;
mod flow;
mod liveness;
mod operand;
mod translate;

use bromo_classfile::{FieldType, Instruction, Kind, MethodDescriptor};

use super::{Code, Context, Form, Handler, Op, Operands, Symbol};
use crate::observe::Point;
use crate::{CallForm, ClassRef, Exception, MethodRef};
use emitter::{Emitter, Subject};
use flow::Flow;
use operand::Type;

/// What is wrong with a body. It is one word, so that a result stays in registers.
#[expect(clippy::box_collection)]
struct DecodeError(Box<String>);

impl<T: ToString> From<T> for DecodeError {
    #[cold]
    #[inline(never)]
    fn from(what: T) -> DecodeError {
        DecodeError(Box::new(what.to_string()))
    }
}

pub fn decode(method: MethodRef, version: ClassRef, form: Form) -> Result<Code, (Exception, String)> {
    let subject = Subject { method, version, form };
    let malformed = |what: String| (Exception::ClassFormat, format!("{what} in method {method}"));
    let descriptor =
        MethodDescriptor::parse(method.descriptor()).map_err(|error| malformed(error.to_string()))?;
    let flags = version.method(method.index()).flags();
    let decoded = if flags.is_native() {
        native(subject, &descriptor)
    } else if flags.is_abstract() {
        return Err((Exception::AbstractMethod, method.to_string()));
    } else {
        let body =
            version.method(method.index()).code().map_err(|error| malformed(error.message().into()))?;
        bytecode(
            subject,
            &body.ok_or_else(|| malformed("Absent Code attribute".into()))?,
            descriptor.return_type(),
        )
    };
    let code =
        decoded.map_err(|DecodeError(what)| (Exception::Verify, format!("{what} in method {method}")))?;
    code.cool(match form {
        Form::Plain => version.runtime.compiler().map_or(i32::MAX, |compiler| compiler.threshold()),
        Form::Observed => 0,
    });
    Ok(code)
}

/// A body that throws what [`decode`] reports.
pub fn failing(method: MethodRef) -> Code {
    let subject = Subject { method, version: method.class().current(), form: Form::Plain };
    let mut out = Emitter::new(subject, method.argument_slots().into(), 0, 0);
    out.emit_plain(Op::Fail, Operands::default());
    out.finish(Vec::new(), Vec::new())
}

fn bytecode(
    subject: Subject,
    body: &bromo_classfile::Code,
    result: Option<FieldType>,
) -> Result<Code, DecodeError> {
    let method = subject.method;
    if body.max_locals < method.argument_slots() {
        return Err("Arguments can't fit into locals".into());
    }
    let mut out = begin(subject, body.max_locals, body.max_stack, body.code.len())?;
    if method.class().super_class().is_none() && method.linked().is_constructor() {
        out.load(0, Type::Reference)?;
        out.consume(Op::Construct, Type::Reference)?;
    }
    out.observe(Point::Enter);
    let mut flow = Flow::of(body)?;
    let linkage = subject.version.runtime.library().linkage;
    out.context = Context::MAIN;
    flow.jump(&mut out, 0)?;
    while let Some(mut bci) = flow.next_block(&mut out)? {
        loop {
            out.bci = bci as u16;
            let (instruction, next) = body.instruction_at(bci)?;
            flow.cover(&out, bci);
            let ends_block = !instruction.falls_through() || matches!(instruction, Instruction::Jsr(_));
            let translated = translate::instruction(&mut out, &mut flow, instruction, next, result, linkage);
            translated.map_err(|DecodeError(what)| format!("{what} at offset {bci}"))?;
            if ends_block {
                break;
            }
            if flow.starts_block(next) {
                flow.jump(&mut out, next)?;
                break;
            }
            bci = next;
        }
    }
    let (handlers, switches) = flow.finish(&mut out);
    Ok(Code { bytecode_size: body.code.len() as u16, ..end(out, handlers, switches)? })
}

fn native(subject: Subject, descriptor: &MethodDescriptor) -> Result<Code, DecodeError> {
    let method = subject.method;
    let slots = method.argument_slots();
    let mut out = begin(subject, slots, slots.max(2), 0)?;
    out.observe(Point::Enter);
    out.context = Context::MAIN;
    let result = method.result_kind().map(Type::of);
    if method.form() == CallForm::Plain {
        out.produce_optional(Op::Native, result)?;
    } else {
        let receiver = (!method.flags().is_static()).then_some(Kind::Reference);
        let mut local = 0;
        for kind in
            receiver.into_iter().chain(descriptor.parameters().iter().map(|parameter| parameter.kind()))
        {
            out.load(local, Type::of(kind))?;
            local += kind.slots();
        }
        translate::polymorphic(&mut out, method.form(), 0, slots, result)?;
    }
    translate::leave(&mut out, result)?;
    end(out, Vec::new(), Vec::new())
}

/// A synchronized method keeps its monitor's object in one more local, since local 0 may be overwritten.
fn begin(subject: Subject, locals: u16, stack: u16, bytes: usize) -> Result<Emitter, DecodeError> {
    let method = subject.method;
    let synchronized = subject.version.method(method.index()).flags().is_synchronized();
    let mut out = Emitter::new(subject, u32::from(locals) + u32::from(synchronized), stack, bytes);
    if synchronized {
        if method.flags().is_static() {
            out.produce(Op::Unlinked, Type::Reference, Operands::default())?;
            out.link(Symbol::OwnMirror, 0);
        } else {
            out.load(0, Type::Reference)?;
        }
        out.keep_monitor()?;
    }
    Ok(out)
}

fn end(
    mut out: Emitter,
    mut handlers: Vec<Handler>,
    switches: Vec<super::SwitchTable>,
) -> Result<Code, DecodeError> {
    if out.monitor().is_some() {
        out.context = Context::OUTSIDE;
        let target = out.start_block(&[Type::Reference], true);
        handlers.push(Handler { target, catch_type: None, bci: 0, start: 0, end: 0, context: None });
        out.leave_monitor();
        out.consume(Op::Throw, Type::Reference)?;
    }
    if out.is_observed() {
        // For `Code::forced_return`.
        out.context = Context::OUTSIDE;
        let result = out.method.result_kind().map(Type::of);
        out.start_block(&[], true);
        if let Some(ty) = result {
            out.assume_operand(ty)?;
        }
        translate::emit_return(&mut out, result)?;
    }
    Ok(out.finish(handlers, switches))
}
