//! Instruction selection for arithmetic and control.

use passlens_codegen::dag::patterns::{Patterns, Vocabulary};
use passlens_codegen::dag::{Data, Input, Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Opcode, Operand, SymbolRef, VReg};
use passlens_ir::IntPredicate;

use super::memory;
use crate::Bpf;
use crate::instructions::{CONDITIONS, Op as I};
use crate::registers::{CALL_CLOBBERS, GPR, RESULT};

static VOCABULARY: Vocabulary = Vocabulary { tables: &[I::table], ..Vocabulary::EMPTY };

#[rustfmt::skip]
static PATTERNS: Patterns = passlens_codegen::patterns!(&VOCABULARY, &[
    ("mask-by-moving", "i64: x & 4294967295 => Mov32(x) if !const(x)"),
    // It may be moving a pointer, which the verifier lets only an addition do.
    ("join-by-adding", "i64: x |disjoint y => Add64(x, y)"),
    ("negate", "[i32,i64]: -x => Neg[32,64](x)"),
    ("clear-top", "i32: x {u/,u%,s/,s%} y => ClearTop({UDiv,URem,SDiv,SRem}32(x, y))"),
    ("clear-top", "i32: x {<<,u>>,s>>} y => ClearTop({Shl,LShr,AShr}32(x, y)) if !const(y)"),
    ("divide", "i64: x {u/,u%,s/,s%} y => {UDiv,URem,SDiv,SRem}64(x, y)"),
    ("arithmetic", "[i32,i64]: x {+,-,*,&,|,^,<<,u>>,s>>} y => {Add,Sub,Mul,And,Or,Xor,Shl,LShr,AShr}[32,64](x, y)"),
]);

pub fn node(bpf: &Bpf, s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    match node.op {
        Op::Br => emit!(s, I::Goto, node.blocks()[0]),
        Op::BrCond => {
            let (bits, [a, condition, b]) = comparison(s, node.operands[1]);
            let branch = s.inst(I::If32.of_bits(bits), &mut [a, condition, b, node.branch().if_true.into()]);
            s.emit_branch(node, branch, I::Goto);
        }
        Op::Return => s.emit_reading(s.inst(I::Exit.into(), &mut []), node.registers(), node.inputs()),
        // The verifier wants every path to end, and in a result that it may read.
        Op::Unreachable => {
            emit!(s, I::Mov64, RESULT, 0);
            s.push(s.inst(I::Exit.into(), &mut []).with_use(RESULT));
        }
        Op::Call => call(s, id, node),
        Op::Trap | Op::DebugTrap => {
            s.push(
                s.inst(I::Call.into(), &mut [SymbolRef::external("__bpf_trap").into()]).with_clobbers(&CALL_CLOBBERS),
            );
        }
        Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::Fence => memory::access(bpf, s, id, node),
        Op::AddrSpaceCast if let Data::Spaces(from, to) = node.data => {
            emit!(s, I::CastSpace, s.result(id, 0), node.operands[0], i64::from(to), i64::from(from));
        }
        _ if node.types.len() == 1 && !node.has_chain_result() => value(bpf, s, s.result(id, 0), node)?,
        _ => return None,
    }
    Some(())
}

fn value(bpf: &Bpf, s: &Selector, result: Val, node: &Node) -> Option<()> {
    let bits = result.ty.bits();
    match node.op {
        Op::Constant => constant(s, s.def(result), s.small_constant(result)?, bits),
        // The verifier lets no register be read before it is written.
        Op::Undef => constant(s, s.def(result), 0, bits),
        Op::Symbol => symbol(s, result, node.symbol()),
        Op::FrameIndex | Op::Add | Op::Or if let Some(address) = memory::in_frame(s, result) => {
            emit!(s, I::FrameAddress, result, address);
        }
        Op::ZExt => emit!(s, I::Mov32, result, s.reg(node.operands[0])),
        Op::SExt => extend_sign(bpf, s, result, node.operands[0], 32),
        Op::SExtInReg => extend_sign(bpf, s, result, node.operands[0], node.bits()),
        Op::BSwap => swap(bpf, s, result, node.operands[0], bits),
        Op::LShr
            if let Some((whole, 16)) = s.as_shift(result, Op::LShr).filter(|_| bits == 32)
                && let Some(half) = s.as_unary(whole, Op::BSwap) =>
        {
            s.absorb(whole);
            swap(bpf, s, result, half, 16);
        }
        Op::ICmp => choose(s, result, result, [1.into(), 0.into()]),
        Op::Select => choose(s, result, node.operands[0], [1, 2].map(|arm| choice(s, node.operands[arm]))),
        Op::SDiv | Op::SRem if !bpf.has_v4 => {
            s.fail("BPF has signed division only from v4 on: choose that CPU, or divide unsigned numbers");
        }
        _ => PATTERNS.select(s, result.node)?,
    }
    Some(())
}

fn constant(s: &Selector, to: VReg, number: i64, bits: u32) {
    let (opcode, number) = match (i32::try_from(number), u32::try_from(number)) {
        (Ok(_), _) => (I::Mov32.of_bits(bits), number),
        (_, Ok(low)) => (I::Mov32.into(), (low as i32).into()),
        _ => (I::MovWide.into(), number),
    };
    emit!(s, opcode, to, number);
}

/// The loader takes an address only for the start of a symbol.
fn symbol(s: &Selector, result: Val, symbol: &SymbolRef) {
    if symbol.offset == 0 {
        return emit!(s, I::MovWide, result, symbol.clone());
    }
    let start = memory::start_of(s, symbol);
    if i32::try_from(symbol.offset).is_ok() {
        return emit!(s, I::Add64, result, start, symbol.offset);
    }
    let offset = s.temporary(&GPR);
    constant(s, offset, symbol.offset, 64);
    emit!(s, I::Add64, result, start, offset);
}

fn extend_sign(bpf: &Bpf, s: &Selector, result: Val, value: Val, from: u32) {
    let bits = result.ty.bits();
    match from {
        8 if bpf.has_v4 => emit!(s, I::Sext8To32.of_bits(bits), result, value),
        16 if bpf.has_v4 => emit!(s, I::Sext16To32.of_bits(bits), result, value),
        32 if bpf.has_v4 && bits == 64 => emit!(s, I::Sext32To64, result, value),
        _ => {
            let raised = s.temporary(&GPR);
            let amount = i64::from(bits - from);
            emit!(s, I::Shl32.of_bits(bits), raised, value, amount);
            emit!(s, I::AShr32.of_bits(bits), result, raised, amount);
        }
    }
}

fn swap(bpf: &Bpf, s: &Selector, result: Val, value: Val, bits: u32) {
    emit!(s, if bpf.has_v4 { I::Swap16 } else { I::Be16 }.wider(bits.ilog2() - 4), result, value);
}

/// The width and the operands of the comparison that tests `condition`.
fn comparison(s: &Selector, condition: Val) -> (u32, [Input; 3]) {
    let code = |predicate| Input::from(CONDITIONS.iter().take_while(|&&other| other != predicate).count() as i64);
    let Some(compare) = s.node_if(condition, Op::ICmp) else {
        return (condition.ty.bits(), [condition.into(), code(IntPredicate::Ne), 0.into()]);
    };
    s.absorb(condition);
    (
        compare.input_type().bits(),
        [compare.operands[0].into(), code(compare.int_predicate()), compare.operands[1].into()],
    )
}

/// A small number is put in a register only on the path that needs it.
fn choice(s: &Selector, arm: Val) -> Operand {
    s.small_constant(arm)
        .filter(|&number| i32::try_from(number).is_ok())
        .map_or_else(|| s.reg(arm).into(), Operand::Imm)
}

fn choose(s: &Selector, result: Val, condition: Val, [if_true, if_false]: [Operand; 2]) {
    let (bits, [a, code, b]) = comparison(s, condition);
    s.emit(I::Select32.of_bits(bits), &mut [result.into(), if_true.into(), if_false.into(), a, code, b]);
}

fn call(s: &Selector, id: NodeId, node: &Node) {
    let (opcode, callee): (Opcode, Input) = match (&node.call().callee, node.operands.last()) {
        (Some(symbol), _) => (I::Call.into(), symbol.clone().into()),
        (None, Some(&helper)) if let Some(number @ 0..=0x7fff_ffff) = s.small_constant(helper) => {
            (I::Call.into(), number.into())
        }
        (None, pointer) => (I::CallIndirect.into(), pointer.map_or(0.into(), |&pointer| pointer.into())),
    };
    s.emit_call(id, node, s.inst(opcode, &mut [callee]).with_clobbers(&CALL_CLOBBERS));
}
