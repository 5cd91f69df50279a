//! The `llvm.x86.*` intrinsics that are one instruction, and the generic ones that look at the machine.

use passlens_codegen::dag::{Builder, Dag, Data, IntrinsicCall, Memory, Node, Op, Values, Vt};
use passlens_codegen::mir::Opcode;
use passlens_ir::{Align, Intrinsic, RmwOp};
use smallvec::smallvec;

use crate::X86;
use crate::features::CATALOGUE;
use crate::instructions::Op as I;
use crate::instructions::Sse::{self, *};
use crate::registers::RBP;

/// Those whose intrinsic has the instruction's name and operands, apart from dots and a size.
const NAMESAKES: &[Sse] = &[
    Pmovmskb, Movmskps, Movmskpd, Packsswb, Packssdw, Packuswb, Packusdw, Pmaddwd, Psadbw, Pavgb, Pavgw, Pmulhw,
    Pmulhuw, Pshufb, Minps, Minpd, Maxps, Maxpd, Psllw, Pslld, Psllq, Psrlw, Psrld, Psrlq, Psraw, Psrad, Psllvd,
    Psllvq, Psrlvd, Psrlvq, Psravd, Cvttps2dq, Cvttpd2dq, Cvtpd2ps,
];

impl X86 {
    pub(super) fn intrinsic(&self, b: &Builder, call: &IntrinsicCall) -> Option<Values> {
        let effect =
            |op: I| b.make(Node::new(Op::Machine, &[Vt::CHAIN], &[call.chain]).with_data(Data::Opcode(op.into())));
        let word = Memory::new(Vt::I64, Align::new(8), 0);
        let frame = |levels| {
            b.env.func().frame.wants_frame_pointer = true;
            (0..levels).fold(b.live_in(Vt::I64, RBP, false), |frame, _| b.load(Vt::I64, Dag::ENTRY, frame, word).0)
        };
        Some(match (call.intrinsic, call.arguments) {
            (Intrinsic::FrameAddress, &[level]) => smallvec![frame(b.constant(level)?.below(256)?)],
            (Intrinsic::ReturnAddress, &[level]) => {
                let levels = b.constant(level)?.below(256)?;
                let address = if levels == 0 { b.incoming(8, -8) } else { b.offset(frame(levels), 8) };
                smallvec![b.load(Vt::I64, Dag::ENTRY, address, word).0]
            }
            (Intrinsic::Prefetch, &[address, _, locality, is_data]) if !b.is_zero(is_data) => {
                let op = [I::PrefetchNta, I::Prefetch2, I::Prefetch1, I::Prefetch0]
                    [b.constant(locality)?.below(4)? as usize];
                let data = Data::MemoryOpcode(op.into(), word.piece(Vt::I8, 1));
                smallvec![b.value_with(Op::Machine, Vt::CHAIN, &[call.chain, address], data)]
            }
            (Intrinsic::ReadCycleCounter, []) => read_time_stamp(b, call),
            (Intrinsic::Other, []) if call.name.starts_with("llvm.addressofreturnaddress") => {
                smallvec![b.incoming(8, -8)]
            }
            (Intrinsic::Other, _) => match call.name.strip_prefix("llvm.x86.")? {
                "rdtsc" => read_time_stamp(b, call),
                "sse2.pause" => effect(I::Pause),
                "sse2.mfence" => effect(I::Mfence),
                "sse2.lfence" => effect(I::Lfence),
                "sse.sfence" => effect(I::Sfence),
                name if name.starts_with("atomic.") => update_and_test(b, call, name)?,
                name => self.vector_intrinsic(b, call, name)?,
            },
            _ => return None,
        })
    }

    fn vector_intrinsic(&self, b: &Builder, call: &IntrinsicCall, name: &str) -> Option<Values> {
        let (extension, rest) = name.split_once('.')?;
        if !["sse", "sse2", "ssse3", "sse41", "avx", "avx2"].contains(&extension) {
            return None;
        }
        let mnemonic = rest.trim_end_matches(".128").trim_end_matches(".256").replace("i.", "").replace('.', "");
        let op = NAMESAKES.iter().copied().find(|&op| Opcode::from(op).name.eq_ignore_ascii_case(&mnemonic))?;
        let widest = call.arguments.iter().map(|argument| argument.ty.bytes()).max()?;
        if let Some(feature) = CATALOGUE.missing(op.encoded(widest > 16, widest as u8).features, self.features) {
            let message =
                format!("`{}` needs the feature `{feature}`, which this function lacks on {}", call.name, self.cpu);
            return Some(b.fail_with(call.results, message));
        }
        let &ty = call.results.first()?;
        let mut operands = Values::from_slice(call.arguments);
        let has_shape =
            operands.len() + 1 == Opcode::from(op).operands.len() && operands[0].ty.is_vector() && b.is_legal_type(ty);
        if !has_shape || !operands.iter().all(|operand| b.is_legal_type(operand.ty)) {
            return None;
        }
        // A shift by a scalar takes it as an immediate or in a vector register.
        if let Some(count) = operands.last_mut().filter(|count| count.ty == Vt::I32) {
            *count = match b.constant(*count) {
                Some(constant) => b.immediate(constant.below(255).unwrap_or(255).into()),
                None => self.machine_node(b, MovdToVector, Vt::I32.vector(4), &[*count]),
            };
        }
        Some(smallvec![self.machine_node(b, op, ty, &operands)])
    }
}

fn read_time_stamp(b: &Builder, call: &IntrinsicCall) -> Values {
    b.make(Node::new(Op::Machine, &[Vt::I64, Vt::CHAIN], &[call.chain]).with_data(Data::Opcode(I::Rdtsc.into())))
}

/// `llvm.x86.atomic.sub.cc` and its kin: a locked update that gives one of the conditions on its flags.
fn update_and_test(b: &Builder, call: &IntrinsicCall, name: &str) -> Option<Values> {
    let (operation, _) = name.strip_prefix("atomic.")?.split_once(".cc")?;
    let &[address, value, condition] = call.arguments else { return None };
    let ty = Some(value.ty).filter(|&ty| ty.is_scalar_int() && b.is_legal_type(ty))?;
    let opcode = crate::select::atomics::locked(RmwOp::from_name(operation)?)?.sized(ty.bytes() as u8);
    let operands = [call.chain, address, value, b.int(Vt::I32, b.constant(condition)?.below(16)?.into())];
    let memory = Memory { is_volatile: true, ..Memory::new(ty, ty.natural_align(), 0) };
    Some(b.make(
        Node::new(Op::Machine, &[Vt::I8, Vt::CHAIN], &operands).with_data(Data::MemoryOpcode(opcode.into(), memory)),
    ))
}
