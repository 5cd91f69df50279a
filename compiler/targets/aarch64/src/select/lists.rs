//! Instructions on a list of registers, whose node has a value for each member.

use passlens_codegen::dag::{Input, Node, NodeId, Selector};

use crate::instructions::List;

pub(super) fn select(s: &Selector, id: NodeId, node: &Node) -> Option<()> {
    let opcode = node.opcode();
    List::of(opcode)?;
    let (mut values, mut loaded) = (node.inputs(), None);
    let mut inputs: Vec<Input> = Vec::new();
    for place in &opcode.operands {
        inputs.push(match (place.class.filter(|class| class.width > 1), place.is_def()) {
            (Some(list), true) => (*loaded.insert(s.temporary(list))).into(),
            (Some(list), false) => s.join_list(list, values.split_off(..usize::from(list.width))?).into(),
            (None, true) => s.result(id, 0).into(),
            (None, false) => (*values.split_off_first()?).into(),
        });
    }
    s.emit(opcode, &mut inputs);
    loaded.into_iter().for_each(|list| s.split_list(id, list));
    Some(())
}
