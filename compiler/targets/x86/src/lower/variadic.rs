//! System V's `va_list`: how many bytes of the saved general and vector registers are used up, where the next stack
//! argument is, and where the registers were saved. In `win64cc` it is only the address of the next argument.

use passlens_codegen::dag::{
    Assignment, Builder, Convention, IntrinsicCall, Location, Memory, Op, Placement, Val, Values, Vt,
};
use passlens_codegen::mir::{PhysReg, SlotId};
use passlens_ir::{Align, Attr, IntPredicate, Intrinsic};
use smallvec::smallvec;

use crate::registers::{RAX, is_general};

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

fn is_by_position(b: &Builder) -> bool {
    b.env.signature().convention.placement == Placement::ByPosition
}

/// How many of the general and of the vector registers the fixed arguments use up.
fn taken(convention: &Convention, fixed: &Assignment) -> (usize, usize) {
    let count =
        |list: &[PhysReg]| fixed.registers().filter(|&reg| list.iter().any(|listed| listed.overlaps(reg))).count();
    let general = count(convention.integers);
    let vector = count(convention.floats);
    if convention.placement == Placement::ByPosition { (general + vector, general + vector) } else { (general, vector) }
}

/// The registers that variable arguments may be in, and the one that counts the vector registers among them.
pub fn open_registers(convention: &Convention, fixed: &Assignment, widest: Vt) -> Vec<(PhysReg, Vt)> {
    let (general, vector) = taken(convention, fixed);
    let words = convention.integers[general..].iter().map(|&reg| (reg, Vt::I64));
    let vectors = convention.floats.iter().skip(vector).map(|&reg| (reg.with_bytes(widest.bytes() as u8), widest));
    let has_count = convention.placement != Placement::ByPosition && !fixed.registers().any(|reg| reg.overlaps(RAX));
    words.chain(vectors).chain(has_count.then_some((RAX.with_bytes(4), Vt::I32))).collect()
}

/// The vector registers are saved whatever `al` says, which needs no branch.
pub fn save_registers(b: &Builder, chain: Val, fixed: &Assignment) -> Val {
    let convention = b.env.signature().convention;
    let (general, vector) = taken(&convention, fixed);
    let (area, first_vector) = {
        let mut func = b.env.func();
        let on_stack = fixed.locations.iter().filter(|location| matches!(location, Location::Stack(_))).count();
        let (next, area) = match convention.placement {
            Placement::ByPosition => (8 * (general + on_stack) as u64, func.frame.add_incoming(32, 0)),
            _ => (fixed.stack_bytes.next_multiple_of(8), func.frame.add_local(VECTOR_END as u64, 16)),
        };
        let stack = func.frame.add_incoming(0, next as i64);
        let first_vector = GENERAL_END + 16 * vector as i64;
        let facts = [8 * general as i64, first_vector, stack.0.into(), area.0.into()];
        NOTES.into_iter().zip(facts).for_each(|(name, value)| func.set_note(name, value));
        (area, first_vector as u64)
    };
    let open = open_registers(&convention, fixed, Vt::F32.vector(4)).into_iter().filter(|(reg, _)| !reg.overlaps(RAX));
    let (words, vectors): (Vec<_>, Vec<_>) = open.partition(|&(reg, _)| is_general(reg));
    let saves_vectors = convention.placement != Placement::ByPosition && !b.env.attributes().has(Attr::NoImplicitFloat);
    let words = (8 * general as u64..).step_by(8).zip(words);
    let vectors = (first_vector..).step_by(16).zip(vectors).filter(|_| saves_vectors);
    let store =
        |(at, (reg, ty))| b.store(chain, b.live_in(ty, reg, false), b.offset(b.frame_index(area), at), plain(ty));
    b.token_factor(&words.chain(vectors).map(store).chain([chain]).collect::<Vec<_>>())
}

pub fn intrinsic(b: &Builder, call: &IntrinsicCall) -> Option<Values> {
    let store = |chain, list, (at, value): (u64, Val)| b.store(chain, value, b.offset(list, at), plain(value.ty));
    let stores: Values = match (call.intrinsic, call.arguments) {
        (Intrinsic::VaStart, &[list]) if is_by_position(b) => {
            let next = SlotId(b.env.func().note(NOTES[2])? as u32);
            smallvec![store(call.chain, list, (0, b.frame_index(next)))]
        }
        (Intrinsic::VaCopy, &[to, from]) if is_by_position(b) => {
            let (next, chain) = b.load(Vt::I64, call.chain, from, plain(Vt::I64));
            smallvec![store(chain, to, (0, next))]
        }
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
    if is_by_position(b) {
        let (address, chain) = field(chain, 0, Vt::I64);
        let chain = b.store(chain, b.offset(address, 8), list, plain(Vt::I64));
        return (size == 8).then(|| b.load(ty, chain, address, plain(ty)));
    }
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
