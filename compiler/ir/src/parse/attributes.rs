//! Attributes and calling conventions.

use smallvec::SmallVec;

use super::lexer::{Kind, Token};
use super::{Parser, Result, shared};
use crate::syntax::{ACCESS_WORDS, CAPTURE_WORDS, CONVENTIONS, FLOAT_CLASSES, meaning};
use crate::{Attr, AttrSet, AttrValue, CallConv, CaptureParts, Captures, MemoryEffects, MemoryKind, ModRef, Type};

/// The numbers of the `#N` that stand among a function's attributes.
pub(super) type Groups = SmallVec<[u32; 2]>;

/// What the function attributes that came before `memory(…)` allow.
fn old_memory_attribute(word: &str) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::all());
    Some(match word {
        "readnone" => MemoryEffects::NONE,
        "readonly" => MemoryEffects::everywhere(ModRef::READ),
        "writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        "argmemonly" => only(MemoryKind::Argument),
        "inaccessiblememonly" => only(MemoryKind::Inaccessible),
        "inaccessiblemem_or_argmemonly" => only(MemoryKind::Argument).union(only(MemoryKind::Inaccessible)),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn calling_convention(&mut self) -> Result<CallConv> {
        if self.eat_word("cc") {
            return self.number().map(CallConv);
        }
        if self.eat_word("riscv_vls_cc") {
            let bits: u32 = if self.at(b'(') { self.in_parentheses(Self::number)? } else { 128 };
            if !bits.is_power_of_two() || !(32..=65536).contains(&bits) {
                return self.fail(self.previous, "the vector length must be a power of two from 32 to 65536");
            }
            return Ok(CallConv(107 + bits.ilog2()));
        }
        let could_be_one = self.word.ends_with("cc") || self.word.contains('_') || self.word.starts_with("cc");
        let number = |word: &str| meaning(CONVENTIONS, word).or_else(|| word.strip_prefix("cc")?.parse().ok());
        Ok(CallConv(if could_be_one { self.keyword(number).unwrap_or(0) } else { 0 }))
    }

    /// The attributes of a parameter, an argument or a result. `pointee` is what its typed pointer points to.
    pub(super) fn value_attributes(&mut self, pointee: Option<Type>) -> Result<AttrSet> {
        let mut set = AttrSet::default();
        loop {
            if self.eat_word("nocapture") {
                set.set(Attr::Captures, AttrValue::Captures(Captures::NONE));
            } else if !self.attribute(&mut set, pointee)? {
                return Ok(if set.is_empty() { set } else { shared(&mut self.value_attributes, set) });
            }
        }
    }

    pub(super) fn function_attributes(&mut self) -> Result<(AttrSet, Groups)> {
        let mut set = AttrSet::default();
        let mut groups = Groups::new();
        let mut memory = MemoryEffects::UNKNOWN;
        loop {
            if self.token.kind == Kind::Group {
                groups.push(self.group_number()?);
            } else if let Some(allowed) = self.keyword(old_memory_attribute) {
                memory = memory.intersection(allowed);
            } else if !self.attribute(&mut set, None)? {
                break;
            }
        }
        if memory != MemoryEffects::UNKNOWN {
            set.set(Attr::Memory, AttrValue::Memory(memory));
        }
        Ok((set, groups))
    }

    fn group_number(&mut self) -> Result<u32> {
        let token = self.expect_kind(Kind::Group, "the number of a group, such as `#0`")?;
        self.slice(token)[1..].parse().map_err(|_| self.error(token, "this number is too large"))
    }

    /// What follows `attributes`.
    pub(super) fn group_definition(&mut self) -> Result<()> {
        let token = self.token;
        let number = self.group_number()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let (set, groups) = self.function_attributes()?;
        if !self.eat(b'}') {
            return self.expected("an attribute or `}`");
        }
        if set.is_empty() || !groups.is_empty() {
            return self.fail(token, "a group holds one or more attributes, and no other groups");
        }
        self.groups.entry(number).or_default().merge(self.ctx, &set);
        Ok(())
    }

    /// Returns whether there was one.
    fn attribute(&mut self, set: &mut AttrSet, pointee: Option<Type>) -> Result<bool> {
        if self.token.kind == Kind::String {
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { self.ctx.symbol("") };
            set.set_string(self.ctx, key, value);
            return Ok(true);
        }
        // The commonest words here are types, and searching all attributes for them is slow.
        if matches!(self.word, "" | "void" | "ptr" | "i32" | "i64") {
            return Ok(false);
        }
        let Some(attr) = self.keyword(Attr::from_name) else { return Ok(false) };
        if attr < Attr::ByRef {
            set.add(attr);
        } else {
            set.set(attr, self.attribute_value(attr, pointee)?);
        }
        Ok(true)
    }

    fn attribute_value(&mut self, attr: Attr, pointee: Option<Type>) -> Result<AttrValue> {
        let token = self.previous;
        if !self.at(b'(') {
            match (attr, pointee) {
                (Attr::Align | Attr::AlignStack, _) => {
                    self.eat(b'=');
                    return Ok(AttrValue::Int(self.alignment()?.bytes()));
                }
                (Attr::UwTable, _) => return Ok(AttrValue::None),
                (Attr::ByVal | Attr::SRet | Attr::InAlloca, Some(pointee)) => return Ok(AttrValue::Type(pointee)),
                _ => {}
            }
        }
        self.in_parentheses(|parser| parser.attribute_argument(token, attr))
    }

    fn attribute_argument(&mut self, token: Token, attr: Attr) -> Result<AttrValue> {
        let text = match attr {
            Attr::Align | Attr::AlignStack => return Ok(AttrValue::Int(self.alignment()?.bytes())),
            Attr::Dereferenceable | Attr::DereferenceableOrNull => {
                return match self.number()? {
                    0 => self.fail(self.previous, "the number of bytes cannot be zero"),
                    bytes => Ok(AttrValue::Int(bytes)),
                };
            }
            Attr::Memory => return self.memory_effects().map(AttrValue::Memory),
            Attr::Captures => return self.captures().map(AttrValue::Captures),
            Attr::NoFpClass => return self.float_classes().map(AttrValue::Int),
            Attr::Range => return self.range(token),
            Attr::UwTable if self.eat_word("async") => return Ok(AttrValue::None),
            Attr::UwTable if self.eat_word("sync") => "sync".to_owned(),
            Attr::UwTable => return self.expected("`sync` or `async`"),
            Attr::AllocKind => self.allocation_kind()?,
            Attr::AllocSize | Attr::VScaleRange => {
                let first: u32 = self.number()?;
                match if self.eat(b',') { Some(self.number::<u32>()?) } else { None } {
                    Some(second) if attr == Attr::AllocSize && first == second => {
                        return self.fail(token, "`allocsize` names one parameter twice");
                    }
                    None if attr == Attr::AllocSize => first.to_string(),
                    second => format!("{first},{}", second.unwrap_or(first)),
                }
            }
            Attr::Initializes => self.initialized_ranges(token)?,
            _ => return self.ty().map(AttrValue::Type),
        };
        Ok(AttrValue::Text(self.ctx.symbol(text)))
    }

    /// Takes `name:`, if that comes next.
    fn location_prefix<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        if self.token.kind == Kind::Label {
            let found = meaning(self.slice(self.token).trim_end_matches(':'));
            if found.is_some() {
                self.advance();
            }
            return Ok(found);
        }
        let found = self.keyword(meaning);
        if found.is_some() {
            self.expect(b':')?;
        }
        Ok(found)
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects::NONE;
        let mut has_location = false;
        loop {
            let kind =
                self.location_prefix(|word| MemoryKind::from_name(word).filter(|&kind| kind != MemoryKind::Other))?;
            let access =
                self.expect_keyword("`none`, `read`, `write` or `readwrite`", |word| meaning(ACCESS_WORDS, word))?;
            effects = match kind {
                Some(kind) => effects.with(kind, access),
                None if has_location => return self.fail(self.previous, "the access to all other memory comes first"),
                None => MemoryEffects::everywhere(access),
            };
            has_location |= kind.is_some();
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<Captures> {
        // What is captured in general, then through the result.
        let mut parts: [Option<CaptureParts>; 2] = [None, None];
        let mut index = 0;
        loop {
            if index == 0 && self.location_prefix(|word| (word == "ret").then_some(()))?.is_some() {
                index = 1;
            }
            let part =
                |word: &str| if word == "none" { Some(CaptureParts::empty()) } else { meaning(CAPTURE_WORDS, word) };
            let part = self.expect_keyword("`none`, or a part of a pointer such as `address`", part)?;
            if parts[index].is_some_and(|before| before.is_empty() || part.is_empty()) {
                return self.fail(self.previous, "`none` cannot stand with other parts");
            }
            parts[index] = Some(parts[index].map_or(part, |before| before | part));
            if !self.eat(b',') {
                let other = parts[0].unwrap_or(CaptureParts::empty());
                return Ok(Captures { other, ret: parts[1].unwrap_or(other) });
            }
        }
    }

    fn float_classes(&mut self) -> Result<u64> {
        if self.token.kind == Kind::Int {
            return match self.number()? {
                mask @ 1..1024 => Ok(mask),
                _ => self.fail(self.previous, "a mask of float classes is from 1 to 1023"),
            };
        }
        let mut mask = 0;
        while mask == 0 || !self.at(b')') {
            mask |= self.expect_keyword("a class of floats, such as `nan`", |word| meaning(FLOAT_CLASSES, word))?;
        }
        Ok(mask)
    }

    fn range(&mut self, token: Token) -> Result<AttrValue> {
        let ty = self.ty()?;
        let Some(bits) = self.ctx.int_bits(ty) else { return self.fail(token, "a range is of an integer type") };
        let bound = |parser: &mut Self| {
            if parser.token.kind != Kind::Int {
                return parser.expected("a number");
            }
            let wide = parser.int_literal(bits + 64)?;
            if wide.active_bits().min(wide.signed_bits()) > bits {
                return parser.fail(parser.previous, format!("this does not fit in {bits} bits"));
            }
            Ok(wide.zext_or_trunc(bits))
        };
        let start = bound(self)?;
        self.expect(b',')?;
        let end = bound(self)?;
        if start == end && !start.is_zero() {
            return self.fail(token, "a range cannot end where it starts, unless that is at 0");
        }
        Ok(AttrValue::Range(start, end))
    }

    fn allocation_kind(&mut self) -> Result<String> {
        let kinds = String::from_utf8_lossy(&self.string_bytes()?).into_owned();
        let known = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
        if !kinds.split(',').all(|kind| known.contains(&kind)) {
            return self.fail(self.previous, format!("the kinds of allocation are {}", known.join(", ")));
        }
        Ok(format!("\"{kinds}\""))
    }

    fn initialized_ranges(&mut self, token: Token) -> Result<String> {
        let mut ranges = Vec::new();
        let mut last_end = None;
        while ranges.is_empty() || self.eat(b',') {
            self.expect(b'(')?;
            match self.list(b')', Self::number::<i64>)?[..] {
                [start, end] if start < end && last_end < Some(start) => {
                    ranges.push(format!("({start}, {end})"));
                    last_end = Some(end);
                }
                _ => {
                    return self
                        .fail(token, "`initializes` takes ascending ranges that are not empty and do not touch");
                }
            }
        }
        Ok(ranges.join(", "))
    }
}
