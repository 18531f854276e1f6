//! Stack map frames (JVMS 4.7.4).

use nom::Parser;

use crate::wire::{Emit, Parse, Parsed, fail, repeat};
use crate::{ClassIndex, ErrorKind, Result};

/// An entry of a [`StackMapTable`](super::StackMapTable).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StackMapFrame {
    /// The first frame's offset; for a later frame, its distance from the one before, less one.
    pub offset_delta: u16,
    /// How the frame differs from the one before.
    pub kind: FrameKind,
    /// Whether the longer encoding is used although the shorter would do.
    needlessly_extended: bool,
}

/// How a stack map frame differs from the one before. A `long` or `double` counts as one item.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameKind {
    /// The same locals, and an empty stack.
    Same,
    /// The same locals, and one item on the stack.
    SameLocalsOneItem(VerificationType),
    /// One to three locals fewer, and an empty stack.
    Chop(u8),
    /// One to three locals more, and an empty stack.
    Append(Vec<VerificationType>),
    /// Everything anew.
    Full {
        /// The locals.
        locals: Vec<VerificationType>,
        /// The stack, from the bottom.
        stack: Vec<VerificationType>,
    },
}

/// A type in a stack map frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VerificationType {
    /// An unusable slot.
    Top,
    /// `int` and the smaller integral types.
    Integer,
    /// `float`.
    Float,
    /// `double`, in two slots.
    Double,
    /// `long`, in two slots.
    Long,
    /// The type of `null`.
    Null,
    /// A constructor's `this`, before it has called another constructor.
    UninitializedThis,
    /// An instance of a class or array type.
    Object(ClassIndex),
    /// The result of the `new` at this offset, before its constructor has run.
    Uninitialized(u16),
}

const MAX_SHORT_DELTA: u16 = 63;

impl StackMapFrame {
    /// Makes a frame that is written in the shortest encoding of its kind.
    pub fn new(offset_delta: u16, kind: FrameKind) -> Self {
        Self { offset_delta, kind, needlessly_extended: false }
    }
}

impl<'a> Parse<'a> for StackMapFrame {
    #[inline]
    fn parse(start: &'a [u8]) -> Parsed<'a, Self> {
        let (input, tag) = u8::parse(start)?;
        let (input, offset_delta) = match tag {
            0..128 => (input, u16::from(tag) & MAX_SHORT_DELTA),
            128..247 => return Err(fail(start, ErrorKind::BadTag(tag))),
            _ => u16::parse(input)?,
        };
        let (input, kind) = match tag {
            0..64 | 251 => (input, FrameKind::Same),
            64..248 => VerificationType::parse.map(FrameKind::SameLocalsOneItem).parse(input)?,
            248..251 => (input, FrameKind::Chop(251 - tag)),
            252..255 => {
                let (input, locals) = repeat(input, usize::from(tag - 251), VerificationType::parse)?;
                (input, FrameKind::Append(locals))
            }
            255 => (Vec::parse, Vec::parse)
                .map(|(locals, stack)| FrameKind::Full { locals, stack })
                .parse(input)?,
        };
        let needlessly_extended = matches!(tag, 247 | 251) && offset_delta <= MAX_SHORT_DELTA;
        Ok((input, Self { offset_delta, kind, needlessly_extended }))
    }
}

impl Emit for StackMapFrame {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        let short = self.offset_delta <= MAX_SHORT_DELTA && !self.needlessly_extended;
        let tag = match &self.kind {
            FrameKind::Same if short => self.offset_delta as u8,
            FrameKind::Same => 251,
            FrameKind::SameLocalsOneItem(_) if short => 64 + self.offset_delta as u8,
            FrameKind::SameLocalsOneItem(_) => 247,
            FrameKind::Chop(count @ 1..=3) => 251 - count,
            FrameKind::Append(locals) if matches!(locals.len(), 1..=3) => 251 + locals.len() as u8,
            FrameKind::Chop(_) | FrameKind::Append(_) => {
                return Err(
                    ErrorKind::Invalid("a frame must chop or append one to three locals".into()).into()
                );
            }
            FrameKind::Full { .. } => 255,
        };
        out.push(tag);
        if tag >= 247 {
            self.offset_delta.emit(out)?;
        }
        match &self.kind {
            FrameKind::Same | FrameKind::Chop(_) => Ok(()),
            FrameKind::SameLocalsOneItem(item) => item.emit(out),
            FrameKind::Append(locals) => locals.iter().try_for_each(|local| local.emit(out)),
            FrameKind::Full { locals, stack } => locals.emit(out).and_then(|()| stack.emit(out)),
        }
    }
}

impl<'a> Parse<'a> for VerificationType {
    #[inline]
    fn parse(start: &'a [u8]) -> Parsed<'a, Self> {
        let (input, tag) = u8::parse(start)?;
        let simple = match tag {
            0 => Self::Top,
            1 => Self::Integer,
            2 => Self::Float,
            3 => Self::Double,
            4 => Self::Long,
            5 => Self::Null,
            6 => Self::UninitializedThis,
            7 => return ClassIndex::parse.map(Self::Object).parse(input),
            8 => return u16::parse.map(Self::Uninitialized).parse(input),
            _ => return Err(fail(start, ErrorKind::BadTag(tag))),
        };
        Ok((input, simple))
    }
}

impl Emit for VerificationType {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        let (tag, operand) = match *self {
            Self::Top => (0, None),
            Self::Integer => (1, None),
            Self::Float => (2, None),
            Self::Double => (3, None),
            Self::Long => (4, None),
            Self::Null => (5, None),
            Self::UninitializedThis => (6, None),
            Self::Object(class) => (7, Some(class.0)),
            Self::Uninitialized(pc) => (8, Some(pc)),
        };
        out.push(tag);
        operand.map_or(Ok(()), |operand| operand.emit(out))
    }
}
