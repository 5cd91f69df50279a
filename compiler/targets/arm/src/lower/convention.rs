//! The AAPCS calling convention, in its base form and with floats and vectors in float registers.

use passlens_codegen::dag::{Assignment, Location, Parameter, Part, Signature, Vt};
use passlens_codegen::mir::{PhysReg, Unit};
use passlens_ir::{Align, Attr, CallConv};

use crate::Arm;
use crate::catalogue::NEON;
use crate::registers::{float, r};

const WORD: Align = Align::new(4);
const DOUBLE_WORD: Align = Align::new(8);

/// What the arguments so far have taken.
#[derive(Default)]
struct Places {
    assignment: Assignment,
    next_core: Unit,
    /// A bit for each of `s0` to `s15`. A later float may fill a gap that alignment left.
    floats: u32,
}

impl Places {
    fn on_stack(&mut self, size: u64, align: Align) -> u64 {
        self.assignment.take_stack(WORD.round_up(size), align)
    }

    /// Parts that stay together in float registers: `blocks` runs of `width` units each.
    fn in_floats(&mut self, parts: &[Part], width: Unit, blocks: usize, align: Align) {
        let run = (1u32 << (usize::from(width) * blocks).min(17)) - 1;
        let fits = |&first: &Unit| run << first <= 0xffff && self.floats & run << first == 0;
        let first = (0..16).step_by(width.into()).find(fits);
        self.floats |= first.map_or(0xffff, |first| run << first);
        let (bytes, align) = (4 * u64::from(width), if width == 1 { align } else { DOUBLE_WORD });
        for (block, parts) in (0..).zip(parts.chunks(parts.len() / blocks)) {
            let align = if block == 0 { align } else { WORD };
            let start = first.map(|first| first + block * width).ok_or_else(|| self.on_stack(bytes, align));
            self.assignment.locations.extend((0..).zip(parts).map(|(index, part)| {
                let units = part.ty.bytes() as Unit / 4;
                match start {
                    Ok(start) => Location::Reg(float(start + index * units, units as u8)),
                    Err(offset) => Location::Stack(offset + u64::from(4 * index * units)),
                }
            }));
        }
    }

    /// Prepares for something of `words` words. It may be split between registers and stack only while the stack is empty.
    fn start_in_core(&mut self, words: u64, align: Align, is_block: bool) {
        if align > WORD {
            self.next_core = self.next_core.next_multiple_of(2);
        }
        if is_block && self.assignment.stack_bytes != 0 && u64::from(self.next_core) + words > 4 {
            self.next_core = 4;
        }
    }

    fn in_core(&mut self, parts: &[Part], align: Align, is_block: bool) {
        self.start_in_core(parts.len() as u64, align, is_block);
        for (index, part) in parts.iter().enumerate() {
            let location = match self.next_core {
                _ if part.parameter.attrs.has(Attr::Nest) => Location::Reg(r(12)),
                4.. => Location::Stack(self.on_stack(4, if index == 0 { align } else { WORD })),
                next => {
                    self.next_core += 1;
                    Location::Reg(r(next))
                }
            };
            self.assignment.locations.push(location);
        }
    }

    fn by_value(&mut self, size: u64, align: Align) {
        let (words, align) = (size.div_ceil(4), align.clamp(WORD, DOUBLE_WORD));
        self.start_in_core(words, align, true);
        let taken = words.min(u64::from(4 - self.next_core));
        let registers: Vec<_> = (self.next_core..).take(taken as usize).map(r).collect();
        self.next_core += taken as Unit;
        let offset = self.on_stack(4 * (words - taken), if taken == 0 { align } else { WORD });
        self.assignment.locations.push(if taken == 0 {
            Location::Stack(offset)
        } else {
            Location::Split(registers, offset)
        });
    }
}

impl Arm {
    pub(super) fn passes_floats(&self, signature: &Signature) -> bool {
        let is_hard = match signature.conv {
            CallConv::ARM_AAPCS => false,
            CallConv::ARM_AAPCS_VFP | CallConv::FAST => self.features.vfp,
            _ => self.features.hard_float,
        };
        is_hard && !signature.is_variadic
    }

    /// Whether the ABI has vectors. Without them, each lane is passed by itself.
    fn passes_vectors(&self) -> bool {
        self.features.mve || self.features.has(NEON)
    }

    pub(super) fn passed_type(&self, &Parameter { ty, is_fixed, .. }: &Parameter, signature: &Signature) -> Vt {
        let (total, is_hard) = (ty.total_bits(), self.passes_floats(signature));
        let is_regular = ty.lanes() > 1 && ty.lanes().is_power_of_two();
        if !ty.is_vector() || !self.passes_vectors() {
            return match ty {
                Vt::F16 | Vt::BF16 if is_hard => Vt::F32,
                _ if ty.is_float() && !is_hard => ty.as_int(),
                _ => ty,
            };
        }
        match total {
            // LLVM makes a short vector as long as an MVE register, but `va_arg` expects it as it is.
            ..128 if !is_hard && self.features.mve && is_regular && is_fixed => Vt::int(128),
            _ if !is_hard => Vt::int(total),
            _ if self.features.has(NEON) && total.is_multiple_of(64) && ty.bits() >= 8 => Vt::F64.filling(total),
            _ if self.features.has(NEON) => ty,
            _ if ty.bits() == 1 && ty.lanes() > 2 => ty.with_bits((128 / ty.lanes().next_power_of_two()).max(8)),
            _ if total.is_multiple_of(128) && !self.types.contains(&ty) => Vt::I32.filling(total),
            64 if ty.is_float() && ty.lanes() > 1 => Vt::F32.vector(2),
            _ if ty.is_int() && ty.lanes() == 2 && ty.bits() < 64 => Vt::I64.vector(2),
            _ => ty,
        }
    }

    /// How many float units a register for this parameter has, and how many of its parts share one.
    fn float_shape(&self, part: &Part, signature: &Signature) -> Option<(Unit, usize)> {
        let passed = self.passed_type(&part.parameter, signature);
        match part.ty {
            _ if !self.passes_floats(signature) || part.by_value.is_some() => None,
            Vt::F64 if self.passes_vectors() && part.count.is_multiple_of(2) => Some((4, 2)),
            _ if self.features.mve && [Vt::I64.vector(2), Vt::F32.vector(2)].contains(&passed) => {
                Some((4, part.count as usize))
            }
            ty if ty.is_scalar_int() => None,
            ty => Some((ty.bytes() as Unit / 4, 1)),
        }
    }

    /// Where the ABI has floats but no vectors: the parts of up to four members that would each fill a vector register.
    /// LLVM keeps them together, in the kind of register that the last one takes.
    fn lanes_of_vectors<'p>(&self, parts: &'p [Part], members: usize, signature: &Signature) -> Option<&'p [Part]> {
        (self.passes_floats(signature) && !self.passes_vectors() && members <= 4).then_some(())?;
        let end = (0..members).try_fold(0, |at, _| Some(at + parts.get(at)?.count as usize))?;
        let (lanes, first) = (parts.get(..end)?, parts.first()?);
        let is_alike = |part: &Part| {
            let ty = part.parameter.ty;
            ty.is_vector() && ty.total_bits() == first.parameter.ty.total_bits() && part.ty.bytes() == first.ty.bytes()
        };
        (matches!(first.parameter.ty.total_bits(), 64 | 128) && lanes.iter().all(is_alike)).then_some(lanes)
    }

    pub(super) fn place_arguments(&self, signature: &Signature, mut parts: &[Part]) -> Result<Assignment, String> {
        use CallConv as C;
        if !matches!(signature.conv, C::C | C::FAST | C::COLD | C::TAIL | C::ARM_AAPCS | C::ARM_AAPCS_VFP) {
            return Err(format!(
                "calling convention {} is not supported on ARM, where calls follow AAPCS",
                signature.conv.0
            ));
        }
        let mut places = Places::default();
        places.assignment.stack_align = 8;
        while let Some(first) = parts.first() {
            let (parameter, count) = (&first.parameter, first.count as usize);
            let unsupported = [Attr::InAlloca, Attr::Preallocated, Attr::SwiftError];
            if let Some(attr) = unsupported.into_iter().find(|&attr| parameter.attrs.has(attr)) {
                return Err(format!("`{}` parameters are not supported on ARM", attr.name()));
            }
            // An aggregate whose members are all alike is placed as one.
            let members = if parameter.member.0 == 0 { parameter.member.1 as usize } else { 1 };
            if let Some(lanes @ [.., last]) = self.lanes_of_vectors(parts, members, signature) {
                match last.ty.is_float() {
                    true => places.in_floats(lanes, last.ty.bytes() as Unit / 4, lanes.len(), DOUBLE_WORD),
                    false => places.in_core(lanes, DOUBLE_WORD, true),
                }
                parts = &parts[lanes.len()..];
                continue;
            }
            let is_uniform = parts
                .get(..members * count)
                .is_some_and(|all| all.iter().all(|part| part.parameter.ty == parameter.ty));
            let (shape, is_block) = (self.float_shape(first, signature), is_uniform && members > 1);
            let is_block = is_block && shape.is_none_or(|(_, sharing)| members <= 4 && sharing == count);
            let (own, rest) = parts.split_at(if is_block { members * count } else { count });
            let align = if self.passed_type(parameter, signature).total_bits() > 32 { DOUBLE_WORD } else { WORD };
            match (first.by_value, shape) {
                (Some((size, align)), _) => places.by_value(size, align),
                (_, Some((width, _))) if is_block => places.in_floats(own, width, members, align),
                (_, Some((width, sharing))) => {
                    for (index, block) in own.chunks(sharing).enumerate() {
                        places.in_floats(block, width, 1, if index == 0 { align } else { WORD });
                    }
                }
                _ => places.in_core(own, align, is_block),
            }
            parts = rest;
        }
        Ok(places.assignment)
    }

    /// Results take the registers that separate arguments of their types would.
    pub(super) fn place_results(&self, signature: &Signature, parts: &[Part]) -> Option<Vec<PhysReg>> {
        let mut plain = parts.to_vec();
        plain.iter_mut().for_each(|part| part.parameter = Parameter::new(part.parameter.ty, Default::default()));
        // A convention that is not supported is reported when the arguments are placed.
        let Ok(assignment) = self.place_arguments(signature, &plain) else { return parts.is_empty().then(Vec::new) };
        (assignment.stack_bytes == 0).then(|| assignment.registers().collect())
    }
}
