//! System V's `va_list`: how many bytes of the saved general and vector registers are used up, where the next stack
//! argument is, and where the registers were saved.

use passlens_codegen::dag::{Assignment, Builder, IntrinsicCall, Memory, Op, Val, Values, Vt};
use passlens_codegen::mir::SlotId;
use passlens_ir::{Align, Attr, IntPredicate, Intrinsic};
use smallvec::smallvec;

use super::convention::{INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use crate::registers::{is_general, is_vector, xmm};

const GENERAL_OFFSET: u64 = 0;
const VECTOR_OFFSET: u64 = 4;
const STACK_POINTER: u64 = 8;
const SAVED_POINTER: u64 = 16;
/// Where the general and the vector registers end in the saved area.
const GENERAL_END: i64 = 48;
const VECTOR_END: i64 = 176;
const NOTES: [&str; 4] = ["va-general", "va-vector", "va-stack-slot", "va-saved-slot"];

fn plain(ty: Vt) -> Memory {
    Memory::new(ty, ty.natural_align().min(Align::new(16)), 0)
}

/// The vector registers are saved whatever `al` says, which needs no branch.
pub fn save_registers(b: &Builder, chain: Val, fixed: &Assignment) -> Val {
    let general = fixed.registers().filter(|&reg| is_general(reg)).count().min(6);
    let vector = fixed.registers().filter(|&reg| is_vector(reg)).count();
    let saved = {
        let mut func = b.env.func();
        let stack = func.frame.add_incoming(0, fixed.stack_bytes.next_multiple_of(8) as i64);
        let saved = func.frame.add_local(VECTOR_END as u64, 16);
        let facts = [8 * general as i64, GENERAL_END + 16 * vector as i64, stack.0.into(), saved.0.into()];
        NOTES.into_iter().zip(facts).for_each(|(name, value)| func.set_note(name, value));
        saved
    };
    let attrs = &b.env.module.function(b.env.function).attrs.function;
    let may_touch_vectors = b.is_legal_type(Vt::F32) && !attrs.has(Attr::NoImplicitFloat);
    let words = (0..).step_by(8).zip(INTEGER_ARGUMENTS).skip(general).map(|(at, reg)| (at, reg, Vt::I64));
    let vectors = (GENERAL_END as u64..)
        .step_by(16)
        .zip(0..if may_touch_vectors { VECTOR_ARGUMENTS } else { 0 })
        .skip(vector)
        .map(|(at, number)| (at, xmm(number), Vt::F32.vector(4)));
    let store =
        |(at, reg, ty)| b.store(chain, b.live_in(ty, reg, false), b.offset(b.frame_index(saved), at), plain(ty));
    b.token_factor(&words.chain(vectors).map(store).chain([chain]).collect::<Vec<_>>())
}

pub fn intrinsic(b: &Builder, call: &IntrinsicCall) -> Option<Values> {
    let store = |chain, list, (at, value): (u64, Val)| b.store(chain, value, b.offset(list, at), plain(value.ty));
    let stores: Values = match (call.intrinsic, call.arguments) {
        (Intrinsic::VaStart, &[list]) => {
            let [general, vector, stack, saved] = NOTES.map(|name| b.env.func().note(name));
            let slot = |number: i64| b.frame_index(SlotId(number as u32));
            let (general, vector) = (b.int(Vt::I32, general?), b.int(Vt::I32, vector?));
            let fields = [
                (GENERAL_OFFSET, general),
                (VECTOR_OFFSET, vector),
                (STACK_POINTER, slot(stack?)),
                (SAVED_POINTER, slot(saved?)),
            ];
            fields.into_iter().map(|field| store(call.chain, list, field)).collect()
        }
        (Intrinsic::VaCopy, &[to, from]) => {
            let words = [0, 8, 16].map(|at| (at, b.load(Vt::I64, call.chain, b.offset(from, at), plain(Vt::I64))));
            let chain = b.token_factor(&words.map(|(_, (_, chain))| chain));
            words.into_iter().map(|(at, (word, _))| store(chain, to, (at, word))).collect()
        }
        _ => return None,
    };
    Some(smallvec![b.token_factor(&stores)])
}

/// Both ways of finding the argument are computed, and one is selected.
pub fn next_argument(b: &Builder, chain: Val, list: Val, ty: Vt) -> Option<(Val, Val)> {
    let size = ty.natural_align().bytes().max(8) as i64;
    let field = |chain, at, ty| b.load(ty, chain, b.offset(list, at), plain(ty));
    let (stack, mut chain) = field(chain, STACK_POINTER, Vt::I64);
    let mut address = if size > 8 { b.with(Op::And, b.with(Op::Add, stack, size - 1), -size) } else { stack };
    let mut next = b.with(Op::Add, address, size);
    if size <= 16 && ty != Vt::F80 {
        let (at, step, end) =
            if ty.is_scalar_int() { (GENERAL_OFFSET, size, GENERAL_END) } else { (VECTOR_OFFSET, 16, VECTOR_END) };
        let (used, after_used) = field(chain, at, Vt::I32);
        let (saved, after_saved) = field(after_used, SAVED_POINTER, Vt::I64);
        let fits = b.compare(IntPredicate::Ule, used, end - step);
        address = b.select(fits, b.add(saved, b.cast(Op::ZExt, used, Vt::I64)), address);
        next = b.select(fits, stack, next);
        chain =
            b.store(after_saved, b.select(fits, b.with(Op::Add, used, step), used), b.offset(list, at), plain(Vt::I32));
    }
    let chain = b.store(chain, next, b.offset(list, STACK_POINTER), plain(Vt::I64));
    Some(b.load(ty, chain, address, Memory::new(ty, Align::new(8), 0)))
}
