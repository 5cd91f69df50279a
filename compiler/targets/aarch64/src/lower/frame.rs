//! The intrinsics that look at the stack frame.

use passlens_codegen::dag::{Builder, Dag, IntrinsicCall, Memory, Val, Values, Vt};
use passlens_ir::{Align, Intrinsic};
use smallvec::smallvec;

use crate::AArch64;
use crate::instructions::{Frame, Link};
use crate::registers::{FRAME_POINTER, LR};

const MOST_LEVELS: u32 = 256;

fn follow(b: &Builder, address: Val) -> Val {
    b.load(Vt::I64, Dag::ENTRY, address, Memory::new(Vt::I64, Align::new(8), 0)).0
}

/// The address of the frame record of the function `levels` calls up.
fn record(b: &Builder, levels: u32) -> Val {
    b.env.func().frame.wants_frame_pointer = true;
    (0..levels).fold(b.live_in(Vt::I64, FRAME_POINTER, false), |record, _| follow(b, record))
}

impl AArch64 {
    pub(super) fn frame_intrinsic(&self, b: &Builder, call: &IntrinsicCall) -> Option<Values> {
        Some(smallvec![match (call.intrinsic, call.arguments) {
            (Intrinsic::VaStart, &[list]) => self.start_list(b, call.chain, list)?,
            (Intrinsic::VaCopy, &[to, from]) => self.copy_list(b, call.chain, to, from),
            (Intrinsic::FrameAddress, &[levels]) => record(b, b.constant(levels)?.below(MOST_LEVELS)?),
            (Intrinsic::ReturnAddress, &[levels]) => {
                let signed = match b.constant(levels)?.below(MOST_LEVELS)? {
                    0 => b.live_in(Vt::I64, LR, false),
                    levels => follow(b, b.offset(record(b, levels), 8)),
                };
                b.machine(Frame::StripSignature, Vt::I64, &[signed])
            }
            (Intrinsic::ThreadPointer, []) if !self.features.is_apple => b.machine(Link::ThreadPointer, Vt::I64, &[]),
            (Intrinsic::Other, []) if call.name.starts_with("llvm.addressofreturnaddress") => b.offset(record(b, 0), 8),
            (Intrinsic::Other, []) if call.name.starts_with("llvm.sponentry") => b.incoming(0, 0),
            _ => return None,
        }])
    }
}
