//! Gives arguments and results their places as AAPCS does, in its base form and with floats and vectors in float
//! registers.

use std::ops::Range;

use passlens_codegen::dag::{Assignment, Location, Parameter, Part, Placement, Signature, Vt};
use passlens_codegen::mir::{PhysReg, Unit};
use passlens_ir::{Align, Attr};

use crate::Arm;
use crate::catalogue::{NEON, SECURITY};
use crate::registers::{first_single, float};

const WORD: Align = Align::new(4);
const CROSSING: &str = "a `cmse_nonsecure_entry` function or a `cmse_nonsecure_call`";
const DOUBLE_WORD: Align = Align::new(8);

/// What the arguments so far have taken.
struct Places {
    core: &'static [PhysReg],
    /// The numbers of the single registers that hold floats.
    singles: Range<Unit>,
    assignment: Assignment,
    next_core: Unit,
    /// A bit for each of `singles`. A later float may fill a gap that alignment left.
    floats: u32,
}

fn float_registers(parameter: &Parameter, signature: &Signature) -> &'static [PhysReg] {
    if parameter.is_result { signature.convention.float_results } else { signature.convention.floats }
}

fn passes_floats(parameter: &Parameter, signature: &Signature) -> bool {
    !float_registers(parameter, signature).is_empty()
}

impl Places {
    fn new(first: &Parameter, signature: &Signature) -> Self {
        let convention = &signature.convention;
        let doubles = float_registers(first, signature);
        let start = doubles.first().map_or(0, |&reg| first_single(reg));
        Self {
            core: if first.is_result { convention.integer_results } else { convention.integers },
            singles: start..start + 2 * doubles.len() as Unit,
            assignment: Assignment { stack_align: 8, ..Assignment::default() },
            next_core: 0,
            floats: 0,
        }
    }

    fn core_left(&self) -> u64 {
        self.core.len().saturating_sub(self.next_core.into()) as u64
    }

    fn on_stack(&mut self, size: u64, align: Align) -> u64 {
        self.assignment.take_stack(WORD.round_up(size), align)
    }

    /// Parts that stay together in float registers: `blocks` runs of `width` units each.
    fn in_floats(&mut self, parts: &[Part], width: Unit, blocks: usize, align: Align) {
        let run = (1u32 << (usize::from(width) * blocks).min(17)) - 1;
        let fits = |&first: &Unit| run << first < 1 << self.singles.len() && self.floats & run << first == 0;
        let first = (0..16).step_by(width.into()).find(fits);
        self.floats |= first.map_or(0xffff, |first| run << first);
        let bytes = 4 * u64::from(width);
        let align = if width == 1 { align } else { DOUBLE_WORD };
        for (block, parts) in (0..).zip(parts.chunks(parts.len() / blocks)) {
            let align = if block == 0 { align } else { WORD };
            let start = first
                .map(|first| self.singles.start + first + block * width)
                .ok_or_else(|| self.on_stack(bytes, align));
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
        if is_block && self.assignment.stack_bytes != 0 && words > self.core_left() {
            self.next_core = self.core.len() as Unit;
        }
    }

    fn in_core(&mut self, parts: &[Part], align: Align, is_block: bool) {
        self.start_in_core(parts.len() as u64, align, is_block);
        for index in 0..parts.len() {
            let location = match self.core.get(usize::from(self.next_core)) {
                None => Location::Stack(self.on_stack(4, if index == 0 { align } else { WORD })),
                Some(&reg) => {
                    self.next_core += 1;
                    Location::Reg(reg)
                }
            };
            self.assignment.locations.push(location);
        }
    }

    fn by_value(&mut self, size: u64, align: Align) {
        let words = size.div_ceil(4);
        let align = align.clamp(WORD, DOUBLE_WORD);
        self.start_in_core(words, align, true);
        let taken = words.min(self.core_left());
        let registers = self.core[self.next_core.into()..][..taken as usize].to_vec();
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
    /// Whether the ABI has vectors. Without them, each lane is passed by itself.
    fn passes_vectors(&self) -> bool {
        self.features.mve || self.features.has(NEON)
    }

    pub(super) fn passed_type(&self, parameter: &Parameter, signature: &Signature) -> Vt {
        let Parameter { ty, is_fixed, .. } = *parameter;
        let total = ty.total_bits();
        let is_hard = passes_floats(parameter, signature);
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
            _ if !passes_floats(&part.parameter, signature) || part.by_value.is_some() => None,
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
        if !passes_floats(&parts.first()?.parameter, signature) || self.passes_vectors() || members > 4 {
            return None;
        }
        let end = (0..members).try_fold(0, |at, _| Some(at + parts.get(at)?.count as usize))?;
        let lanes = parts.get(..end)?;
        let first = parts.first()?;
        let is_alike = |part: &Part| {
            let ty = part.parameter.ty;
            ty.is_vector() && ty.total_bits() == first.parameter.ty.total_bits() && part.ty.bytes() == first.ty.bytes()
        };
        (matches!(first.parameter.ty.total_bits(), 64 | 128) && lanes.iter().all(is_alike)).then_some(lanes)
    }

    pub(super) fn place_arguments(&self, signature: &Signature, mut parts: &[Part]) -> Result<Assignment, String> {
        let convention = &signature.convention;
        if convention.is_security_boundary {
            self.check_crossing(signature, parts)?;
        }
        let Some(start) = parts.first() else { return Ok(Assignment::default()) };
        let mut places = Places::new(&start.parameter, signature);
        let is_result = start.parameter.is_result;
        let has_stack = convention.placement != Placement::RegistersOnly && !convention.is_security_boundary;
        while let Some(first) = parts.first() {
            let parameter = &first.parameter;
            let count = first.count as usize;
            if let Some(pinned) = convention.pinned_register(&parameter.attrs) {
                places.assignment.locations.push(Location::Reg(pinned));
                parts = &parts[1..];
                continue;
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
            let shape = self.float_shape(first, signature);
            let is_block = is_uniform && members > 1;
            let is_block = is_block && shape.is_none_or(|(_, sharing)| members <= 4 && sharing == count);
            let (own, rest) = parts.split_at(if is_block { members * count } else { count });
            // GHC's convention predates the rule that a pair of words starts at an even register.
            let is_paired = convention.placement != Placement::RegistersOnly
                || is_result && self.features.vfp && parameter.ty.is_float();
            let is_long = self.passed_type(parameter, signature).total_bits() > 32
                || parameter.attrs.int(Attr::AlignStack) > Some(4);
            let align = if is_long && is_paired { DOUBLE_WORD } else { WORD };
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
        match places.assignment.stack_bytes {
            0 => Ok(places.assignment),
            _ if has_stack => Ok(places.assignment),
            _ if convention.is_security_boundary => Err(format!("{CROSSING} cannot pass arguments on the stack")),
            _ => Err(format!("`{}` has no register for one of the arguments", signature.conv)),
        }
    }

    /// The secure and the non-secure state have a stack each, so nothing can be passed in memory.
    fn check_crossing(&self, signature: &Signature, parts: &[Part]) -> Result<(), String> {
        let is_pinned = |part: &Part| signature.convention.pinned_register(&part.parameter.attrs).is_some();
        let problem = match () {
            _ if !self.features.has(SECURITY) => "needs the feature `8msecext` of Armv8-M",
            _ if signature.is_variadic => "cannot have variable arguments",
            _ if parts.iter().any(|part| part.parameter.attrs.has(Attr::SRet)) => "cannot return a value in memory",
            _ if signature.convention.placement != Placement::InOrder || parts.iter().any(is_pinned) => {
                "passes arguments only in the usual registers"
            }
            _ => return Ok(()),
        };
        Err(format!("{CROSSING} {problem}"))
    }

    /// Results take the registers that separate arguments of their types would.
    pub(super) fn place_results(&self, signature: &Signature, parts: &[Part]) -> Option<Vec<PhysReg>> {
        let mut plain = parts.to_vec();
        plain.iter_mut().for_each(|part| part.parameter = Parameter::result(part.parameter.ty, Default::default()));
        let assignment = self.place_arguments(signature, &plain).ok()?;
        (assignment.stack_bytes == 0).then(|| assignment.registers().collect())
    }
}
