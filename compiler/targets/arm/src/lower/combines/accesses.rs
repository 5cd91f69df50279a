//! Loads that extend their lanes, and stores that truncate them.

use passlens_codegen::dag::{Builder, Data, Node, NodeId, Op, Values, replacement};

use super::container;
use crate::lower::resizing::{is_several_registers, load_extending, store_truncating};

pub fn widen_load(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (narrow, ty) = (node.operands[0], node.ty());
    let load = Some(b.node(narrow)).filter(|load| matches!(load.op, Op::Load | Op::MaskedLoad))?;
    let memory = load.memory().extending(node.op);
    let is_aligned = memory.align().bytes() >= memory.ty.scalar().bytes();
    if !(b.has_one_use(narrow) && memory.ty == narrow.ty && matches!(narrow.ty.bits(), 8 | 16) && is_aligned) {
        return None;
    }
    let (wide, chain) = match load.operands[..] {
        [chain, address] if container(b, ty).is_some() && is_several_registers(ty) && memory.is_simple() => {
            load_extending(b, ty, chain, address, memory)
        }
        [chain, address, mask, other] if b.is_legal_type(ty) && (b.is_undef(other) || b.is_zero(other)) => {
            let masked = load.like(&[ty, chain.ty], &[chain, address, mask, b.int(ty, 0)]);
            let results = b.make(masked.with_data(Data::Memory(memory)));
            (results[0], results[1])
        }
        _ => return None,
    };
    b.also_replace(narrow, &[b.undef(narrow.ty), chain]);
    replacement(wide)
}

pub fn narrow_store(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (stored, memory) = (node.operands[1], *node.memory());
    container(b, stored.ty)?;
    let wide = b.as_unary(stored, Op::Trunc).filter(|_| b.has_one_use(stored)).unwrap_or(stored);
    let applies = is_several_registers(wide.ty)
        && memory.ty.bits() < wide.ty.bits()
        && matches!(memory.ty.bits(), 8 | 16)
        && memory.align().bytes() >= memory.ty.scalar().bytes()
        && memory.is_simple();
    replacement(applies.then(|| store_truncating(b, node.operands[0], wide, node.address(), memory))?)
}
