//! Gives arguments and results their places, as AAPCS64 and Apple's variant of it do.

use passlens_codegen::dag::{Assignment, Location, Parameter, Part, Placement, Signature, Vt, Whole};
use passlens_codegen::mir::{PhysReg, UnitSet};
use passlens_ir::{Align, Attr};

use crate::AArch64;
use crate::conventions::{INTEGERS, VECTOR_PCS};

const WORD: Align = Align::new(8);
const QUAD_WORD: Align = Align::new(16);

/// What the arguments so far have taken.
struct Places<'a> {
    signature: &'a Signature,
    is_apple: bool,
    /// An array on the stack needs only its members' alignment.
    packs_blocks: bool,
    taken: UnitSet,
    assignment: Assignment,
}

impl Places<'_> {
    /// The registers of `list` that are left.
    fn free(&self, list: &'static [PhysReg]) -> &'static [PhysReg] {
        &list[list.iter().take_while(|&&reg| self.taken.overlaps(reg)).count()..]
    }

    fn free_for(&self, part: &Part) -> &'static [PhysReg] {
        match part.ty.is_scalar_int() {
            _ if self.is_apple && !part.parameter.is_fixed => &[],
            true => self.free(INTEGERS),
            false => self.free(self.signature.convention.floats),
        }
    }

    fn give_up(&mut self, registers: &[PhysReg]) {
        registers.iter().for_each(|&reg| self.taken.insert_reg(reg));
        self.assignment.passed_over.extend(registers);
    }

    fn put_in(&mut self, reg: PhysReg, part: &Part) {
        self.taken.insert_reg(reg);
        self.assignment.locations.push(Location::Reg(reg.with_bytes(part.ty.bytes() as u8)));
    }

    fn put_on_stack(&mut self, size: u64, align: Align) {
        let offset = self.assignment.take_stack(size, align);
        self.assignment.locations.push(Location::Stack(offset));
    }

    /// LLVM keeps no arrays of 32-bit integers together, except among Apple's variable arguments.
    fn is_block(&self, first: &Part) -> bool {
        first.ty != Vt::I32 || self.is_apple && !first.parameter.is_fixed
    }

    /// The members of an array are all in registers, or all on the stack.
    fn block(&mut self, parts: &[Part]) {
        let first = &parts[0];
        let free = self.free_for(first);
        if parts.len() <= free.len() {
            return free.iter().zip(parts).for_each(|(&reg, part)| self.put_in(reg, part));
        }
        self.give_up(free);
        let asked = first.parameter.attrs.int(Attr::AlignStack).map(Align::new);
        let align = match asked.unwrap_or(first.parameter.ty.natural_align()).min(QUAD_WORD) {
            _ if self.is_apple && !first.parameter.is_fixed => WORD,
            align if self.packs_blocks => align,
            align => align.max(WORD),
        };
        for (index, part) in parts.iter().enumerate() {
            self.put_on_stack(part.ty.bytes(), if index == 0 { align } else { Align::ONE });
        }
    }

    fn single(&mut self, part: &Part) {
        let parameter = &part.parameter;
        let mut free = self.free_for(part);
        // The words of a long integer start at an even register, or on Apple at any but the last.
        let starts_pair = part.ty == Vt::I64 && part.count > 1 && part.index == 0 && !parameter.is_result;
        if starts_pair && (free.len() == 1 || free.len() % 2 == 1 && !self.is_apple) {
            self.give_up(free.split_off(..1).unwrap_or_default());
        }
        if let Some(&reg) = free.first() {
            return self.put_in(reg, part);
        }
        let is_narrow = is_narrow(parameter) && (parameter.is_fixed || !self.is_apple);
        self.assignment.unextended.extend(is_narrow.then_some(self.assignment.locations.len()));
        let size = if is_narrow { parameter.ty.bytes() } else { part.ty.bytes() };
        // Apple's fixed arguments lie as close as their alignment allows. Any other takes whole words.
        let size = if self.is_apple && parameter.is_fixed { size } else { WORD.round_up(size) };
        self.put_on_stack(size, if starts_pair { QUAD_WORD } else { Align::new(size) });
    }

    /// The register that the convention or an attribute gives a part, ahead of the usual rules.
    fn special_register(&self, part: &Part) -> Option<PhysReg> {
        let convention = &self.signature.convention;
        let parameter = &part.parameter;
        let first_free = |list: &[PhysReg]| list.iter().copied().find(|&reg| !self.taken.overlaps(reg));
        let is_word = part.ty.is_scalar_int() && !is_narrow(parameter);
        let own = match convention.placement {
            _ if parameter.is_result || part.by_value.is_some() => return None,
            Placement::RegistersOnly if part.ty.is_scalar_int() => first_free(convention.integers),
            Placement::RegistersOnly => {
                let suits = |reg: &PhysReg| u64::from(reg.bytes) == part.ty.bytes() && !self.taken.overlaps(*reg);
                convention.floats.iter().copied().find(suits)
            }
            Placement::WordsFirst if is_word => first_free(convention.integers),
            _ if self.is_apple && !parameter.is_fixed => return None,
            _ if !self.is_apple && parameter.attrs.has(Attr::SRet) && parameter.attrs.has(Attr::InReg) => {
                first_free(&INTEGERS[..2])
            }
            _ => None,
        };
        own.or_else(|| convention.pinned_register(&parameter.attrs))
    }
}

/// An integer that is not extended to 32 bits on the stack.
fn is_narrow(parameter: &Parameter) -> bool {
    parameter.whole == Whole::Itself && [Vt::I1, Vt::I8, Vt::I16].contains(&parameter.ty)
}

/// The parts of an array at the start of `parts`, if its members are all alike.
fn uniform_array(parts: &[Part]) -> Option<&[Part]> {
    let first = parts.first().filter(|first| first.parameter.whole == Whole::Array)?;
    let (position, members) = first.parameter.member;
    let all = parts.get(..(members * first.count) as usize).filter(|_| position == 0 && first.index == 0)?;
    all.iter().all(|part| part.parameter.ty == first.parameter.ty).then_some(all)
}

impl AArch64 {
    pub(super) fn passed_type(&self, parameter: &Parameter) -> Vt {
        let ty = parameter.ty;
        match ty {
            _ if ty.is_vector() => self.passed_vector(ty),
            _ if self.features.is_apple && !parameter.is_fixed && parameter.whole != Whole::Array && ty.bits() < 64 => {
                if ty.is_float() {
                    Vt::F64
                } else {
                    Vt::I64
                }
            }
            Vt::BF16 if self.types.contains(&Vt::F16) => Vt::F16,
            _ => ty,
        }
    }

    /// A vector that fills no register gets wider lanes, or more of them. If neither helps, each lane goes by itself.
    fn passed_vector(&self, given: Vt) -> Vt {
        let ty = if given.scalar() == Vt::BF16 { given.with_scalar(Vt::F16) } else { given };
        let is_legal = |ty: &Vt| self.types.contains(ty);
        let found = match ty.lanes() {
            _ if is_legal(&ty) => Some(ty),
            1 if ty.scalar() == Vt::F16 || !matches!(ty.bits(), 8 | 16 | 32) => None,
            1 => Some(ty.scalar().filling(64)).filter(is_legal),
            // Each is a vector of one lane.
            lanes if !lanes.is_power_of_two() && ty.bits() == 64 => Some(Vt::F64).filter(|_| is_legal(&ty.vector(1))),
            lanes if !lanes.is_power_of_two() => Some(ty.vector(lanes.next_power_of_two())).filter(is_legal),
            _ if ty.total_bits() > 128 => Some(ty).filter(|_| ty.bits() <= 64 && is_legal(&ty.scalar().filling(128))),
            _ if ty.is_float() => Some(ty.scalar().filling(64)).filter(is_legal),
            _ => [8, 16, 32, 64]
                .into_iter()
                .filter(|&bits| bits > ty.bits())
                .map(|bits| ty.with_bits(bits))
                .find(is_legal),
        };
        found.unwrap_or(if given.lanes() == 1 { ty.scalar() } else { given.scalar() })
    }

    pub(super) fn place_arguments(&self, signature: &Signature, mut parts: &[Part]) -> Result<Assignment, String> {
        // LLVM gives two conventions no variant for Apple, except in how it aligns arrays.
        let packs_blocks = self.features.is_apple;
        let is_apple =
            packs_blocks && signature.conv != VECTOR_PCS && signature.convention.placement == Placement::InOrder;
        let mut places =
            Places { signature, is_apple, packs_blocks, taken: UnitSet::EMPTY, assignment: Assignment::default() };
        while let Some(part) = parts.first() {
            let mut count = 1;
            if let Some(reg) = places.special_register(part) {
                places.put_in(reg, part);
            } else if signature.convention.placement == Placement::RegistersOnly && !part.parameter.is_result {
                return Err(format!("`{}` has no register for one of the arguments", signature.conv));
            } else if let Some((size, align)) = part.by_value {
                places.put_on_stack(WORD.round_up(size.max(1)), align.max(WORD));
            } else if let Some(block) = uniform_array(parts).filter(|_| places.is_block(part)) {
                places.block(block);
                count = block.len();
            } else {
                places.single(part);
            }
            parts = &parts[count..];
        }
        places.assignment.stack_bytes = WORD.round_up(places.assignment.stack_bytes);
        Ok(places.assignment)
    }

    /// Results take the registers that arguments would, with no gaps.
    pub(super) fn place_results(&self, signature: &Signature, parts: &[Part]) -> Option<Vec<PhysReg>> {
        let mut signature = *signature;
        if !signature.convention.floats.is_empty() {
            signature.convention.floats = signature.convention.float_results;
        }
        let assignment = self.place_arguments(&signature, parts).ok()?;
        (assignment.stack_bytes == 0).then(|| assignment.registers().collect())
    }
}
