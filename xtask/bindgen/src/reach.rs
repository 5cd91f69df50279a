//! Who can reach what: by calls, and by the addresses that code and data hold.

use std::collections::BTreeSet;

use crate::links::Pointee;
use crate::module::Module;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Node {
    Function(usize),
    Slot(u32),
    Datum(usize),
}

impl From<Pointee> for Node {
    fn from(pointee: Pointee) -> Node {
        match pointee {
            Pointee::Slot(slot) => Node::Slot(slot),
            Pointee::Datum(datum) => Node::Datum(datum),
        }
    }
}

/// Data that may be written is among them, since loading a second part must not set it again.
pub fn roots(module: &Module) -> Vec<Node> {
    let variables = (0..module.data.len()).filter(|&datum| !module.data[datum].is_constant).map(Node::Datum);
    let pinned = module.pinned.iter().map(|&pointee| pointee.into());
    module.exported_functions().map(Node::Function).chain(variables).chain(pinned).collect()
}

pub fn successors(module: &Module, node: Node) -> Vec<Node> {
    match node {
        Node::Function(id) => {
            let function = &module.functions[id];
            let pointees = function.pointees.iter().map(|&pointee| pointee.into());
            function.callees().map(Node::Function).chain(pointees).collect()
        }
        Node::Slot(slot) => module.slots.get(&slot).map(|&id| Node::Function(id)).into_iter().collect(),
        Node::Datum(datum) => module.data[datum].pointers.iter().map(|pointer| pointer.to.into()).collect(),
    }
}

/// `starts`, and all that they lead to by the edges that `follows` allows.
pub fn closure(module: &Module, starts: &[Node], mut follows: impl FnMut(Node, Node) -> bool) -> BTreeSet<Node> {
    let mut reached: BTreeSet<Node> = starts.iter().copied().collect();
    let mut work = starts.to_vec();
    while let Some(from) = work.pop() {
        for to in successors(module, from) {
            if !reached.contains(&to) && follows(from, to) {
                reached.insert(to);
                work.push(to);
            }
        }
    }
    reached
}

/// Roughly, in bytes.
pub fn size(module: &Module, node: Node) -> usize {
    match node {
        Node::Function(id) => {
            let function = &module.functions[id];
            function.code().map(<[u8]>::len).sum::<usize>() + 3 * function.callees().count()
        }
        Node::Slot(_) => 2,
        Node::Datum(datum) => module.data[datum].addresses.len(),
    }
}
