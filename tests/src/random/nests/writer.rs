//! The text of a function, which grows in several places at once.

use std::fmt;

use fastrand::Rng;

use super::arrays::Array;
use super::counter::Counter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ty {
    Int(u32),
    Float(u32),
}

impl Ty {
    pub fn bits(self) -> u32 {
        let (Self::Int(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn bytes(self) -> i32 {
        self.bits() as i32 / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(32) => write!(out, "float"),
            Self::Float(_) => write!(out, "double"),
        }
    }
}

/// In the order of the text.
#[derive(Clone, Copy)]
pub enum Section {
    Entry,
    /// In the outer loop, before the inner one.
    Before,
    /// The start of each iteration.
    Top,
    Body,
    /// The end of each iteration.
    Latch,
    After,
}

pub struct Writer {
    pub rng: Rng,
    pub pointer_bits: u32,
    /// Most arrays have this type.
    pub theme: Ty,
    /// It keeps to what a narrow vector unit does well.
    pub is_plain: bool,
    /// In percent, for each array.
    pub chance_of_noalias: u32,
    /// A hint lets the vectoriser reorder floats.
    pub has_hints: bool,
    pub forced_lanes: i32,
    pub arrays: Vec<Array>,
    pub counter: Counter,
    pub declarations: Vec<String>,
    sections: [String; 6],
    section: Section,
    names: u32,
}

impl Writer {
    pub fn new(seed: u64, pointer_bits: u32) -> Self {
        let mut writer = Self {
            rng: Rng::with_seed(seed),
            pointer_bits,
            theme: Ty::Int(32),
            is_plain: false,
            chance_of_noalias: 0,
            has_hints: false,
            forced_lanes: 0,
            arrays: Vec::new(),
            counter: Counter::default(),
            declarations: Vec::new(),
            sections: Default::default(),
            section: Section::Entry,
            names: 0,
        };
        writer.is_plain = writer.chance(60);
        writer.theme = writer.any_type();
        writer.chance_of_noalias = writer.pick(&[0, 0, 50, 100, 100]);
        writer
    }

    pub fn text(&self) -> String {
        self.sections.concat()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    fn any_type(&mut self) -> Ty {
        match self.rng.u32(..40) {
            0..7 => Ty::Int(8),
            7..17 => Ty::Int(16),
            17..30 => Ty::Int(32),
            30..36 => Ty::Float(32),
            _ if self.is_plain => Ty::Int(32),
            36..38 => Ty::Int(64),
            _ => Ty::Float(64),
        }
    }

    pub fn likely_type(&mut self) -> Ty {
        if self.chance(if self.is_plain { 92 } else { 75 }) { self.theme } else { self.any_type() }
    }

    pub fn within<T>(&mut self, section: Section, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.section, section);
        let result = write(self);
        self.section = outer;
        result
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, text: String) {
        self.sections[self.section as usize] += &format!("  {text}\n");
    }

    pub fn label(&mut self, name: &str) {
        self.sections[self.section as usize] += &format!("{name}:\n");
    }

    pub fn value(&mut self, text: String) -> String {
        let name = self.name("%t");
        self.line(format!("{name} = {text}"));
        name
    }

    pub fn slot(&mut self, ty: impl fmt::Display) -> String {
        let name = self.name("%v");
        self.sections[Section::Entry as usize].insert_str(0, &format!("  {name} = alloca {ty}\n"));
        name
    }

    /// One that is set before each run of the innermost loop.
    pub fn variable(&mut self, ty: Ty, initial: &str) -> String {
        let slot = self.slot(ty);
        self.within(Section::Before, |writer| writer.store(ty, initial, &slot));
        slot
    }

    pub fn load(&mut self, ty: Ty, address: &str) -> String {
        self.value(format!("load {ty}, ptr {address}, align {}", ty.bytes()))
    }

    pub fn store(&mut self, ty: Ty, value: &str, address: &str) {
        self.line(format!("store {ty} {value}, ptr {address}, align {}", ty.bytes()));
    }

    pub fn binary(&mut self, op: &str, ty: Ty, lhs: &str, rhs: &str) -> String {
        self.value(format!("{op} {ty} {lhs}, {rhs}"))
    }

    pub fn select(&mut self, condition: &str, ty: Ty, if_true: &str, if_false: &str) -> String {
        self.value(format!("select i1 {condition}, {ty} {if_true}, {ty} {if_false}"))
    }

    /// `name` may have flags before it. An argument `false` is an `i1`.
    pub fn intrinsic(&mut self, name: &str, ty: Ty, arguments: &[&str]) -> String {
        let (flags, name) = name.split_at(name.rfind(' ').map_or(0, |space| space + 1));
        let callee = format!("{ty} @llvm.{name}.{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits());
        let type_of = |argument: &&str| if *argument == "false" { Ty::Int(1) } else { ty };
        let types: Vec<_> = arguments.iter().map(|argument| type_of(argument).to_string()).collect();
        let typed: Vec<_> = arguments.iter().map(|argument| format!("{} {argument}", type_of(argument))).collect();
        self.declarations.push(format!("declare {callee}({})\n", types.join(", ")));
        self.value(format!("call {flags}{callee}({})", typed.join(", ")))
    }

    pub fn resize(&mut self, value: &str, from: u32, to: u32, is_signed: bool) -> String {
        let op = match from.cmp(&to) {
            std::cmp::Ordering::Equal => return value.into(),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less if is_signed => "sext",
            std::cmp::Ordering::Less => "zext",
        };
        self.value(format!("{op} i{from} {value} to i{to}"))
    }

    /// Calls `write` with `true` for one arm, and with `false` for the other.
    pub fn branch(&mut self, condition: &str, mut write: impl FnMut(&mut Self, bool)) {
        let [then, otherwise, end] = ["then", "else", "endif"].map(|stem| self.name(stem));
        self.line(format!("br i1 {condition}, label %{then}, label %{otherwise}"));
        for (label, holds) in [(then, true), (otherwise, false)] {
            self.label(&label);
            write(self, holds);
            self.line(format!("br label %{end}"));
        }
        self.label(&end);
    }

    /// `condition ? compute() : otherwise`, with a branch.
    pub fn guarded(
        &mut self,
        condition: &str,
        ty: Ty,
        otherwise: &str,
        mut compute: impl FnMut(&mut Self) -> String,
    ) -> String {
        let slot = self.slot(ty);
        self.branch(condition, |writer, holds| {
            let value = if holds { compute(writer) } else { otherwise.into() };
            writer.store(ty, &value, &slot);
        });
        self.load(ty, &slot)
    }
}
