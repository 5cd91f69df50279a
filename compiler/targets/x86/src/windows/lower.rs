//! The intrinsics that speak of Windows' frames, and how its libraries differ.

use passlens_codegen::dag::{Builder, IntrinsicCall, Node, Op, Val, Values, Vt};
use passlens_codegen::funclets::{Funclet, escape_symbol};
use passlens_codegen::inst;
use passlens_codegen::mir::{Inst, SlotId, SymbolRef};
use passlens_ir::{CallConv, Intrinsic};
use smallvec::smallvec;

use super::{BOTTOM_NOTE, LOCALS_NOTE};
use crate::X86;
use crate::instructions::Op as I;

/// That of the routines that the code generator calls. They are written in C, where an `i128` is passed by its address
/// and returned in `xmm0`. No IR can name a convention above 1023.
pub const LIBRARY: CallConv = CallConv(1024);

/// The address of an empty slot, which gets its place with the frame's layout.
fn landmark(b: &Builder, note: &str) -> Val {
    let known = b.env.func().note(note);
    let slot = known.map_or_else(|| b.env.func().frame.add_incoming(0, 0), |slot| SlotId(slot as u32));
    b.env.func().set_note(note, slot.0.into());
    b.frame_index(slot)
}

/// A number that the function in the first argument of `call` leaves to the assembler.
fn escaped(b: &Builder, call: &IntrinsicCall, position: usize) -> Option<Val> {
    let module = b.env.module;
    let parent = module.ctx.as_global(*call.inst.args().first()?)?;
    let symbol = b.symbol(Vt::I64, SymbolRef::external(&escape_symbol(module, parent, position)));
    Some(b.machine(I::MovAssembled, Vt::I64, &[symbol]))
}

impl X86 {
    #[inline(never)]
    pub(crate) fn windows_intrinsic(&self, b: &Builder, call: &IntrinsicCall) -> Option<Values> {
        let name = call.name.strip_prefix("llvm.")?;
        let value = match (call.intrinsic, name, call.arguments) {
            // Frame pointers form no chain here, so only the function's own frame can be found.
            (Intrinsic::FrameAddress | Intrinsic::ReturnAddress, _, &[level]) if !b.is_zero(level) => b.int(Vt::I64, 0),
            (Intrinsic::FrameAddress, ..) => landmark(b, BOTTOM_NOTE),
            (_, "localaddress", []) => landmark(b, LOCALS_NOTE),
            (_, "eh.recoverfp", &[_, bottom]) => b.binary(Op::And, bottom, escaped(b, call, 0)?),
            (_, "localrecover", &[_, locals, index]) => {
                b.add(locals, escaped(b, call, 1 + b.constant(index)?.below(1 << 31)? as usize)?)
            }
            (_, "localescape", locals) => {
                let slot = |&local: &Val| b.node_if(local, Op::FrameIndex).map(Node::slot);
                let slots: Vec<SlotId> = locals.iter().map(slot).collect::<Option<_>>()?;
                let mut func = b.env.func();
                let (entry, origin) = (func.entry(), func.origin);
                func[entry].insts.push(slots.into_iter().fold(inst!(origin, Funclet::Escape, -1), Inst::with));
                return Some(Values::new());
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    /// Shared code takes a `long` to be as wide as a pointer, which here only a `long long` is.
    #[inline(never)]
    pub(crate) fn windows_routine(&self, name: &str) -> Option<(String, CallConv)> {
        let name = self.system.routine(name)?;
        let gives_long = name.starts_with("lround") || name.starts_with("lrint");
        Some((if gives_long { format!("l{name}") } else { name }, LIBRARY))
    }
}
