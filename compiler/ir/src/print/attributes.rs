//! Attributes, their groups, and calling conventions.

use super::Printer;
use super::names::Numbering;
use crate::syntax::{ACCESS_WORDS, CAPTURE_WORDS, FLOAT_CLASSES, spelling};
use crate::{Attr, AttrSet, AttrValue, CallConv, CaptureParts, Captures, MemoryEffects, MemoryKind};

impl Printer<'_> {
    /// With a space before it.
    pub(super) fn calling_convention(&mut self, conv: CallConv) {
        if conv != CallConv::C {
            write!(self.out, " {conv}");
        }
    }

    /// Each with a space before it.
    pub(super) fn attributes(&mut self, set: &AttrSet) {
        self.keyword_attributes(set, false);
        self.string_attributes(set);
    }

    pub(super) fn keyword_attributes(&mut self, set: &AttrSet, in_group: bool) {
        for (attr, value) in set.iter() {
            self.put(" ");
            self.put(attr.name());
            match (attr, value) {
                (_, AttrValue::None) => {}
                (Attr::Align | Attr::AlignStack, &AttrValue::Int(bytes)) if in_group || attr == Attr::Align => {
                    self.put(if in_group { "=" } else { " " });
                    self.number(bytes);
                }
                _ => {
                    self.put("(");
                    self.attribute_argument(attr, value);
                    self.put(")");
                }
            }
        }
    }

    fn string_attributes(&mut self, set: &AttrSet) {
        for &(key, value) in set.strings() {
            self.put(" ");
            self.string(key);
            if !self.ctx.bytes(value).is_empty() {
                self.put("=");
                self.string(value);
            }
        }
    }

    fn attribute_argument(&mut self, attr: Attr, value: &AttrValue) {
        match value {
            AttrValue::None => {}
            AttrValue::Int(mask) if attr == Attr::NoFpClass => self.float_classes(*mask),
            AttrValue::Int(number) => self.number(*number),
            AttrValue::Type(ty) => self.ty(*ty),
            AttrValue::Range(start, end) => write!(self.out, "i{} {start}, {end}", start.bits()),
            AttrValue::Memory(effects) => self.memory_effects(*effects),
            AttrValue::Captures(captures) => self.captures(*captures),
            AttrValue::Text(text) => self.put(&self.ctx.text(*text)),
        }
    }

    fn float_classes(&mut self, mut mask: u64) {
        for &(name, classes) in FLOAT_CLASSES {
            if mask & classes == classes {
                mask &= !classes;
                self.put(name);
                self.put_if(mask != 0, " ");
            }
        }
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let other = effects.on(MemoryKind::Other);
        let shows_other = !other.is_empty() || effects == MemoryEffects::NONE;
        let exceptions = MemoryKind::ALL.iter().copied().filter(|&kind| effects.on(kind) != other);
        self.list(shows_other.then_some(MemoryKind::Other).into_iter().chain(exceptions), |printer, kind| {
            if kind != MemoryKind::Other {
                write!(printer.out, "{}: ", kind.name());
            }
            printer.put(spelling(ACCESS_WORDS, effects.on(kind)).unwrap_or_default());
        });
    }

    fn captures(&mut self, Captures { ret, other }: Captures) {
        if !other.is_empty() || ret == other {
            self.capture_parts(other);
        }
        if ret != other {
            self.put(if other.is_empty() { "ret: " } else { ", ret: " });
            self.capture_parts(ret);
        }
    }

    fn capture_parts(&mut self, parts: CaptureParts) {
        self.put_if(parts.is_empty(), "none");
        let halves = [CaptureParts::ADDRESS, CaptureParts::PROVENANCE];
        self.list(halves.into_iter().filter_map(|half| spelling(CAPTURE_WORDS, parts & half)), Self::put);
    }

    /// ` #0`, unless the set is empty.
    pub(super) fn group(&mut self, set: &AttrSet) {
        if !set.is_empty() {
            let number = self.group_number(set);
            self.put(" #");
            self.number(number);
        }
    }

    pub(super) fn group_number(&mut self, set: &AttrSet) -> u64 {
        if let Some(&number) = self.groups.get(set) {
            return number;
        }
        let number = match self.module.input_numbers.groups.get(set) {
            Some(&number) if self.numbering == Numbering::Stable => number.into(),
            _ => {
                self.next_group += 1;
                self.next_group - 1
            }
        };
        self.groups.insert(set.clone(), number);
        number
    }

    pub(super) fn group_definitions(&mut self) {
        for (set, number) in std::mem::take(&mut self.groups).sorted_by(|_, a, _, b| a.cmp(b)) {
            write!(self.out, "attributes #{number} = {{");
            self.keyword_attributes(&set, true);
            self.string_attributes(&set);
            self.put(" }\n");
        }
    }
}
