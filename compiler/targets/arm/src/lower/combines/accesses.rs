//! Loads that extend their lanes, and stores that truncate them.

use passlens_codegen::dag::{Builder, Data, Memory, Node, NodeId, Op, Values, Vt, replacement};

use super::container;
use crate::lower::resizing::{is_several_registers, load_extending, store_truncating};

/// The `op` that only this extension reads, and the access that would do both.
fn extended_access<'a>(b: &'a Builder, extension: &Node, op: Op) -> Option<(&'a Node, Memory)> {
    let narrow = extension.operands[0];
    let load = b.node_if(narrow, op).filter(|_| b.has_one_use(narrow) && matches!(narrow.ty.bits(), 8 | 16))?;
    let memory = load.memory().extending(extension.op);
    (memory.ty == narrow.ty && memory.align().bytes() >= memory.ty.scalar().bytes()).then_some((load, memory))
}

pub fn widen_masked_load(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (narrow, ty) = (node.operands[0], node.ty());
    let (load, memory) = extended_access(b, node, Op::MaskedLoad).filter(|_| b.is_legal_type(ty))?;
    if !(b.is_undef(load.operands[3]) || b.is_zero(load.operands[3])) {
        return None;
    }
    let operands = [&load.operands[..3], &[b.int(ty, 0)]].concat();
    let wide = b.make(load.like(&[ty, Vt::CHAIN], &operands).with_data(Data::Memory(memory)));
    b.also_replace(narrow, &[b.undef(narrow.ty), wide[1]]);
    replacement(wide[0])
}

pub fn widen_load(b: &Builder, _: NodeId, node: &Node) -> Option<Values> {
    let (narrow, ty) = (node.operands[0], node.ty());
    container(b, ty).filter(|_| is_several_registers(ty))?;
    let (load, memory) = extended_access(b, node, Op::Load).filter(|(_, memory)| memory.is_simple())?;
    let (wide, chain) = load_extending(b, ty, load.operands[0], load.address(), memory);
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
