//! Variable arguments. AAPCS64's `va_list` has the address of the next one on the stack, the ends of the saved general
//! and vector registers, and how far below each end the next one is. Apple's is only the first of those.

use passlens_codegen::dag::{Assignment, Builder, Convention, Memory, Op, Parameter, Val, Vt};
use passlens_codegen::mir::{PhysReg, SlotId};
use passlens_ir::{Align, AttrSet, IntPredicate};

use crate::AArch64;
use crate::conventions::RESULT_ADDRESS;

const LIST_BYTES: u64 = 32;
const STACK_NOTE: &str = "va-stack-slot";

/// The saved registers of one kind.
struct Area {
    ty: Vt,
    /// Where the list has its end, and the negative distance from there.
    end_field: u64,
    distance_field: u64,
    slot_note: &'static str,
}

const GENERAL: Area = Area { ty: Vt::I64, end_field: 8, distance_field: 24, slot_note: "va-general-slot" };
const VECTOR: Area = Area { ty: Vt::F128, end_field: 16, distance_field: 28, slot_note: "va-vector-slot" };

fn plain(ty: Vt) -> Memory {
    Memory::new(ty, ty.natural_align().min(Align::new(8)), 0)
}

/// The registers of `list` after the last that a fixed argument has taken or passed over, each as a `ty`.
fn open(list: &[PhysReg], fixed: &Assignment, ty: Vt) -> Vec<(PhysReg, Vt)> {
    let used = || fixed.registers().chain(fixed.passed_over.iter().copied());
    let last = list.iter().rposition(|&reg| used().any(|taken| taken.overlaps(reg)));
    list[last.map_or(0, |last| last + 1)..].iter().map(|&reg| (reg, ty)).collect()
}

fn aligned(b: &Builder, address: Val, bytes: i64) -> Val {
    if bytes > 8 { b.with(Op::And, b.with(Op::Add, address, bytes - 1), -bytes) } else { address }
}

impl AArch64 {
    pub(super) fn open_registers(&self, convention: &Convention, fixed: &Assignment) -> Vec<(PhysReg, Vt)> {
        let lists =
            [(&[RESULT_ADDRESS][..], Vt::I64), (convention.integers, GENERAL.ty), (convention.floats, VECTOR.ty)];
        let count = if self.features.is_apple { 1 } else { lists.len() };
        lists[..count].iter().flat_map(|&(list, ty)| open(list, fixed, ty)).collect()
    }

    pub(super) fn save_open_registers(&self, b: &Builder, chain: Val, fixed: &Assignment) -> Val {
        let stack = b.env.func().frame.add_incoming(0, fixed.stack_bytes as i64);
        b.env.func().set_note(STACK_NOTE, stack.0.into());
        let convention = b.env.signature().convention;
        let mut chains = vec![chain];
        for (area, list) in [(GENERAL, convention.integers), (VECTOR, convention.floats)] {
            let registers = open(list, fixed, area.ty);
            if self.features.is_apple || registers.is_empty() {
                continue;
            }
            let step = area.ty.bytes();
            let slot = b.env.func().frame.add_local(step * registers.len() as u64, step);
            b.env.func().set_note(area.slot_note, slot.0.into());
            let memory = Memory::new(area.ty, Align::new(step), 0);
            for (at, (reg, ty)) in (0..).step_by(step as usize).zip(registers) {
                chains.push(b.store(chain, b.live_in(ty, reg, false), b.offset(b.frame_index(slot), at), memory));
            }
        }
        b.token_factor(&chains)
    }

    pub(super) fn start_list(&self, b: &Builder, chain: Val, list: Val) -> Option<Val> {
        let slot_of = |note| b.env.func().note(note).map(|number| SlotId(number as u32));
        let mut fields = vec![(0, b.frame_index(slot_of(STACK_NOTE)?))];
        for area in [GENERAL, VECTOR].iter().filter(|_| !self.features.is_apple) {
            let slot = slot_of(area.slot_note);
            let size = slot.map_or(0, |slot| b.env.func().frame.slots[slot].size);
            fields.extend(slot.map(|slot| (area.end_field, b.offset(b.frame_index(slot), size))));
            fields.push((area.distance_field, b.int(Vt::I32, -(size as i64))));
        }
        let store = |&(at, value): &(u64, Val)| b.store(chain, value, b.offset(list, at), plain(value.ty));
        Some(b.token_factor(&fields.iter().map(store).collect::<Vec<_>>()))
    }

    pub(super) fn copy_list(&self, b: &Builder, chain: Val, to: Val, from: Val) -> Val {
        let offsets = (0..if self.features.is_apple { 8 } else { LIST_BYTES }).step_by(8);
        let load = |at| b.load(Vt::I64, chain, b.offset(from, at), plain(Vt::I64));
        let (words, chains): (Vec<_>, Vec<_>) = offsets.clone().map(load).unzip();
        let chain = b.token_factor(&chains);
        let store = |(at, word)| b.store(chain, word, b.offset(to, at), plain(Vt::I64));
        b.token_factor(&offsets.zip(words).map(store).collect::<Vec<_>>())
    }

    /// Both ways of finding the argument are computed, and one is selected.
    pub(super) fn next_argument(&self, b: &Builder, chain: Val, list: Val, ty: Vt) -> Option<(Val, Val)> {
        let passed = self.passed_type(&Parameter { is_fixed: false, ..Parameter::new(ty, AttrSet::default()) });
        let size = passed.natural_align().bytes().max(8) as i64;
        if size > 16 || ty.is_vector() && passed.total_bits() != ty.total_bits() {
            return None;
        }
        let field = |chain, at, ty| b.load(ty, chain, b.offset(list, at), plain(ty));
        let (stack, mut chain) = field(chain, 0, Vt::I64);
        let mut address = aligned(b, stack, size);
        let mut next = b.with(Op::Add, address, size);
        if !self.features.is_apple {
            let is_general = b.register_parts(passed).0.is_scalar_int();
            let (area, step) = if is_general { (GENERAL, size) } else { (VECTOR, 16) };
            let (distance, after_distance) = field(chain, area.distance_field, Vt::I32);
            let (end, after_end) = field(after_distance, area.end_field, Vt::I64);
            let distance = if is_general { aligned(b, distance, size) } else { distance };
            let fits = b.compare(IntPredicate::Sle, distance, -step);
            address = b.select(fits, b.add(end, b.cast(Op::SExt, distance, Vt::I64)), address);
            next = b.select(fits, stack, next);
            let rest = b.select(fits, b.with(Op::Add, distance, step), b.int(Vt::I32, 0));
            chain = b.store(after_end, rest, b.offset(list, area.distance_field), plain(Vt::I32));
        }
        let chain = b.store(chain, next, list, plain(Vt::I64));
        let stored = if passed == Vt::F64 { passed } else { ty };
        let (value, chain) = b.load(stored, chain, address, plain(stored));
        Some((if stored == ty { value } else { b.cast(Op::FpTrunc, value, ty) }, chain))
    }
}
