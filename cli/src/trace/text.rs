//! The trace as lines of text, written while the program runs.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

use super::model::{
    Body, Call, FrameId, SECOND_HALF, Slots, Step, ThreadId, Thrown, Trace, ValueId, Variable,
};
use super::recording::Added;
use crate::escape;

/// Where the operand stack begins, unless the instruction reaches further.
const STACK_COLUMN: usize = 68;
/// Deeper frames are indented no further, and are numbered instead.
const DEEPEST_INDENT: u32 = 12;

const DIM: Style = Style::new().dimmed();
const PLAIN: Style = Style::new();
const FRAME: Style = Style::new().bold();
const SOURCE: Style = AnsiColor::Yellow.on_default();
const VALUE: Style = AnsiColor::Cyan.on_default();
const DISPATCH: Style = AnsiColor::Green.on_default();
const EXCEPTION: Style = AnsiColor::Red.on_default().bold();
const THREAD: Style = AnsiColor::Magenta.on_default().bold();

pub struct Printer {
    out: Box<dyn Write + Send>,
    is_coloured: bool,
    thread: Option<ThreadId>,
    /// Of each thread, the frame of its last step.
    frames: FxHashMap<ThreadId, FrameId>,
    indent: String,
}

impl Printer {
    pub fn new(out: Box<dyn Write + Send>, is_coloured: bool) -> Printer {
        Printer { out, is_coloured, thread: None, frames: FxHashMap::default(), indent: String::new() }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub fn print(&mut self, trace: &Trace, added: Added) -> io::Result<()> {
        let (Added::Step { step, .. } | Added::Call(step)) = added;
        let (step, frame) = (&trace[step], &trace[trace[step].frame]);
        let Some(body) = &trace[frame.method].body else { return Ok(()) };
        if self.thread.replace(frame.thread) != Some(frame.thread) {
            self.indent.clear();
            self.line(&[(THREAD, &format!("thread \"{}\"", trace[frame.thread].name))])?;
        }
        self.indent = "│ ".repeat(frame.depth.clamp(1, DEEPEST_INDENT) as usize - 1);
        if frame.depth > DEEPEST_INDENT {
            self.indent += &format!("{} ", frame.depth);
        }
        match (added, step.call) {
            (Added::Step { previous, locals, .. }, _) => {
                self.step(trace, body, step, previous.map(|id| &trace[id]), locals)
            }
            (Added::Call(_), Some(call)) => self.call(trace, body, step, &trace[call]),
            (Added::Call(_), None) => Ok(()),
        }
    }

    fn step(
        &mut self,
        trace: &Trace,
        body: &Body,
        step: &Step,
        previous: Option<&Step>,
        locals: &Slots,
    ) -> io::Result<()> {
        let (frame, instruction) = (&trace[step.frame], body.at(step.pc));
        let title = &trace[frame.method].title;
        let local = |slot: u16| {
            let value = &trace[(*locals.get(usize::from(slot))?)?];
            let variable = [step.pc, previous.map_or(0, |previous| previous.pc)]
                .into_iter()
                .find_map(|pc| Variable::find(&body.variables, slot, pc.into()));
            let name = variable.map_or(format!("local {slot}"), |variable| variable.name.clone());
            (value.ty != SECOND_HALF).then(|| format!("{name} = {}", value.text))
        };
        match previous.map(|previous| body.at(previous.pc).stores) {
            None => {
                let arguments: Vec<_> = (0..body.max_locals).filter_map(local).collect();
                self.line(&[(FRAME, &format!("┌ {title}  ")), (VALUE, &arguments.join(", "))])?;
            }
            Some(Some(slot)) if let Some(stored) = local(slot) => {
                self.line(&[(DIM, "│         "), (VALUE, &stored)])?
            }
            Some(_) => {}
        }
        if let Some(Thrown { text, pc, handler }) = step.thrown.as_deref() {
            let Some(row) = handler.map(|row| &body.handlers[row]) else {
                self.line(&[(EXCEPTION, &format!("└ {title} has no handler at {pc} for {text}"))])?;
                return self.flush();
            };
            let catches = row.catches.as_deref().unwrap_or("anything");
            let caught = format!("the handler of {catches} at {} catches, from {pc}, {text}", row.target);
            self.line(&[(DIM, "│ "), (EXCEPTION, &caught)])?;
        }
        let is_back = self.frames.insert(frame.thread, step.frame) != Some(step.frame);
        let is_new_line = previous
            .is_none_or(|previous| previous.pc > step.pc || body.at(previous.pc).line != instruction.line);
        if let Some(line) = instruction.line.filter(|_| is_back || is_new_line) {
            let lines = body.source.map_or(&[][..], |source| &trace[source].lines);
            let text = lines.get(usize::from(line).wrapping_sub(1)).map_or("", |text| text.trim());
            let file = trace[frame.method].file.as_deref().unwrap_or("line");
            self.line(&[(DIM, &format!("│ {file}:{line}  ")), (SOURCE, text)])?;
        }
        let code = escape::plain(format_args!("{} {}", instruction.op, instruction.operand)).to_string();
        let gutter = format!("│ {:>5}  ", step.pc);
        let gap = " "
            .repeat(STACK_COLUMN.saturating_sub(self.indent.width() + gutter.width() + code.width()).max(2));
        self.line(&[
            (DIM, &gutter),
            (PLAIN, &code),
            (PLAIN, &gap),
            (VALUE, &format!("[{}]", values(trace, &step.stack))),
        ])?;
        if instruction.returns {
            let popped = &step.stack[step.stack.len().saturating_sub(instruction.pops.into())..];
            let result = values(trace, &popped[..popped.len().min(1)]);
            let place = frame.caller.as_ref().and_then(|caller| {
                Some(format!("{} at {}", trace[trace[caller.frame].method].title, caller.return_pc?))
            });
            let to = format!(
                "{}to {}",
                if result.is_empty() { "" } else { " " },
                place.as_deref().unwrap_or("the VM")
            );
            self.line(&[(FRAME, "└ returns "), (VALUE, &result), (DIM, &to)])?;
            // Untraced code may print next.
            if frame.caller.as_ref().is_none_or(|caller| caller.slots.is_none()) {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn call(&mut self, trace: &Trace, body: &Body, step: &Step, call: &Call) -> io::Result<()> {
        let target = &trace[call.target];
        let way = match (&call.table, call.resolved, &call.receiver) {
            (Some(table), Some(resolved), Some(receiver)) => {
                let interface =
                    table.interface.as_ref().map(|name| format!(" for {name}")).unwrap_or_default();
                let entry = format!("{}[{}] of {receiver}{interface}", table.kind, table.index);
                format!("resolves to {}; {entry} is {}", trace[resolved].title, target.title)
            }
            (_, Some(resolved), _) if resolved != call.target => {
                format!("resolves to {}; bound directly to {}", trace[resolved].title, target.title)
            }
            (_, Some(_), _) => format!("resolves to {}; bound directly", target.title),
            (_, None, _) => format!("is linked to {}", target.title),
        };
        let index =
            body.at(step.pc).reference.as_deref().and_then(|text| text.split(' ').next()).unwrap_or_default();
        self.line(&[(DIM, "│         "), (DISPATCH, &format!("{index} {way}"))])?;
        // What untraced code prints must come out behind its call.
        if target.body.is_none() { self.flush() } else { Ok(()) }
    }

    fn line(&mut self, parts: &[(Style, &str)]) -> io::Result<()> {
        let mut line = String::new();
        for &(style, text) in [(DIM, &*self.indent)].iter().chain(parts).filter(|(_, text)| !text.is_empty())
        {
            let style = if self.is_coloured { style } else { PLAIN };
            line += &format!("{style}{}{style:#}", escape::plain(text));
        }
        writeln!(self.out, "{}", line.trim_end())
    }
}

fn values(trace: &Trace, slots: &[Option<ValueId>]) -> String {
    let texts: Vec<_> = slots.iter().map(|slot| slot.map_or("?", |value| &trace[value].text)).collect();
    texts.join(", ")
}
