//! Instruction selection for addresses, loads, stores and atomics.

use passlens_codegen::dag::{Input, Node, NodeId, Op, Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, Generic, SymbolRef, VReg};
use passlens_ir::{AtomicOrdering, RmwOp};

use crate::Bpf;
use crate::instructions::Op as I;
use crate::registers::{GPR, RESULT};

/// An offset has 16 bits, of which a slot's own place in the frame may take some.
fn fits(offset: i64) -> bool {
    (-32_000..32_000).contains(&offset)
}

pub fn in_frame(s: &Selector, pointer: Val) -> Option<Address> {
    let (base, offset) = s.base_and_offset(pointer);
    Some(Address::slot(s.node_if(base, Op::FrameIndex).filter(|_| fits(offset))?.slot(), offset))
}

pub fn start_of(s: &Selector, symbol: &SymbolRef) -> VReg {
    let start = s.temporary(&GPR);
    emit!(s, I::MovWide, start, SymbolRef { offset: 0, ..symbol.clone() });
    start
}

pub fn address(s: &Selector, pointer: Val) -> Address {
    let (base, offset) = s.base_and_offset(pointer);
    // The verifier takes a pointer into an arena for a number until it is cast.
    if s.address_space() != 0 {
        let cast = s.temporary(&GPR);
        let (base, offset) = if fits(offset) { (base, offset) } else { (pointer, 0) };
        emit!(s, I::CastSpace, cast, s.reg(base), 0, i64::from(s.address_space()));
        return Address::reg(cast, offset);
    }
    in_frame(s, pointer).unwrap_or_else(|| match s.node_if(base, Op::Symbol) {
        Some(node) if node.symbol().offset != 0 && fits(offset.saturating_add(node.symbol().offset)) => {
            Address::reg(start_of(s, node.symbol()), offset + node.symbol().offset)
        }
        _ if fits(offset) => Address::reg(s.reg(base), offset),
        _ => Address::reg(s.reg(pointer), 0),
    })
}

pub fn access(bpf: &Bpf, s: &Selector, id: NodeId, node: &Node) {
    let memory = node.memory();
    let ordering = node.memory().access.ordering;
    let is_ordered = ordering > AtomicOrdering::Monotonic;
    if node.op == Op::Fence {
        return match memory.access.sync_scope.filter(|&scope| s.env.module.ctx.bytes(scope) == b"singlethread") {
            Some(_) => emit!(s, Generic::Barrier),
            None => s.fail("BPF has no fence instruction: use an atomic operation whose result is read"),
        };
    }
    let size = memory.ty.bytes().ilog2();
    let bits = memory.ty.total_bits();
    match node.op {
        Op::Load | Op::Store if is_ordered && (ordering == AtomicOrdering::SeqCst || !bpf.has_v4) => {
            s.fail("BPF has acquiring loads and releasing stores only from v4 on, and no sequentially consistent ones");
        }
        Op::Load if is_ordered => s.emit_node(I::Acquire8.wider(size), id, node),
        Op::Load if memory.extension == Op::SExt && memory.ty != node.ty() => {
            s.emit_node(I::LoadSigned8.wider(size), id, node)
        }
        Op::Load => s.emit_node(I::Load8.wider(size), id, node),
        Op::Store => {
            let value = node.operands[1];
            let value: Input = if bpf.has_v4 && !is_ordered { value.into() } else { s.reg(value).into() };
            emit!(s, if is_ordered { I::Release8 } else { I::Store8 }.wider(size), node.address(), value);
        }
        _ if bits < 32 => s.fail("BPF has atomic updates only of 32 and 64 bits"),
        Op::CmpXchg => {
            let exchange = s.inst(I::CmpXchg32.of_bits(bits), &mut [node.address().into(), node.operands[3].into()]);
            s.copy(RESULT, node.operands[2]);
            s.push(exchange);
            s.copy_result(s.result(id, 0), RESULT);
        }
        _ => update(s, s.result(id, 0), node, is_ordered),
    }
}

fn update(s: &Selector, old: Val, node: &Node, is_ordered: bool) {
    let bits = old.ty.bits();
    let mut operand = s.reg(node.operands[2]);
    let (fetching, plain) = match node.memory().access.rmw {
        Some(RmwOp::Add) => (I::FetchAdd32, Some(I::LockAdd32)),
        Some(RmwOp::Sub) => {
            let subtrahend = std::mem::replace(&mut operand, s.temporary(&GPR));
            emit!(s, I::Neg32.of_bits(bits), operand, subtrahend);
            (I::FetchAdd32, Some(I::LockAdd32))
        }
        Some(RmwOp::And) => (I::FetchAnd32, Some(I::LockAnd32)),
        Some(RmwOp::Or) => (I::FetchOr32, Some(I::LockOr32)),
        Some(RmwOp::Xor) => (I::FetchXor32, Some(I::LockXor32)),
        Some(RmwOp::Xchg) => (I::Xchg32, None),
        _ => return s.fail("BPF has no such atomic update"),
    };
    // Only the fetching forms are barriers.
    match plain.filter(|_| !is_ordered && !s.is_wanted(old)) {
        Some(plain) => emit!(s, plain.of_bits(bits), node.address(), operand),
        None => emit!(s, fetching.of_bits(bits), old, operand, node.address()),
    }
}
