//! If-conversion: a block runs in all lanes, and its mask says in which it would have.

use passlens_ir::{Block, Extra, Flags, IdSet, Inst, IntPredicate, Op, Order, Type, Value};

use super::widen::Widener;
use super::{Kind, NodeId};

/// `None` stands for all lanes.
type Mask = Option<NodeId>;

impl Widener<'_> {
    /// The lanes in which an instruction of `block` may have an effect.
    pub fn mask_of(&mut self, block: Block) -> Mask {
        let reached = self.block_mask(block);
        self.both(self.active_lanes, reached)
    }

    /// A phi as selects.
    pub fn blend(&mut self, phi: Inst, node_of: &mut dyn FnMut(&mut Self, Value) -> NodeId) -> NodeId {
        let scev = self.subject.scev;
        let mut incoming: Vec<(Block, Value)> =
            scev.body[phi].incoming().filter(|&(from, _)| self.subject.contains(from)).collect();
        incoming.order_by_key(|&(from, _)| scev.dominators.rank(from));
        incoming.dedup();
        let mut blended = node_of(self, incoming[0].1);
        for &(from, value) in incoming.iter().filter(|&&(_, value)| value != incoming[0].1) {
            let node = node_of(self, value);
            blended =
                self.edge_mask(from, scev.body.block_of(phi)).map_or(node, |mask| self.select(mask, node, blended));
        }
        blended
    }

    /// A select, since the second may be poison where the first is false.
    fn both(&mut self, first: Mask, second: Mask) -> Mask {
        let Some((first, second)) = first.zip(second) else { return first.or(second) };
        let never = self.node_of(Value::FALSE);
        Some(self.select(first, second, never))
    }

    fn either(&mut self, masks: Vec<NodeId>) -> NodeId {
        let any = masks.into_iter().reduce(|any, mask| self.compute(Op::Or, Type::I1, &[any, mask]));
        any.unwrap_or_else(|| self.node_of(Value::FALSE))
    }

    fn not(&mut self, mask: NodeId) -> NodeId {
        let always = self.node_of(Value::TRUE);
        self.compute(Op::Xor, Type::I1, &[mask, always])
    }

    fn block_mask(&mut self, block: Block) -> Mask {
        if let Some(&known) = self.block_masks.get(&block) {
            return known;
        }
        let subject = self.subject;
        let (body, dominators) = (subject.scev.body, &subject.scev.dominators);
        let mask = match dominators.immediate_dominator(block).filter(|_| subject.is_conditional(block)) {
            None => None,
            Some(above) if self.always_leads(above, block) => self.block_mask(above),
            Some(_) => {
                let mut entrances = body.predecessors(block).to_vec();
                entrances.retain(|&from| subject.contains(from));
                entrances.order_by_key(|&from| dominators.rank(from));
                entrances.dedup();
                let masks: Option<Vec<NodeId>> = entrances.iter().map(|&from| self.edge_mask(from, block)).collect();
                masks.map(|masks| self.either(masks))
            }
        };
        self.block_masks.insert(block, mask);
        mask
    }

    /// Whether every path from one block goes through the other before the iteration ends.
    fn always_leads(&self, from: Block, to: Block) -> bool {
        let mut seen = IdSet::default();
        let mut work = vec![from];
        while let Some(block) = work.pop() {
            let onwards = self.subject.scev.body.successors(block).iter().copied();
            work.extend(onwards.filter(|&next| next != to && self.subject.contains(next) && seen.insert(next)));
        }
        !seen.contains(self.subject.shape.header)
    }

    fn edge_mask(&mut self, from: Block, to: Block) -> Mask {
        let subject = self.subject;
        let data = &subject.scev.body[subject.scev.body.terminator(from)];
        // No iteration of the vector loop takes an exit.
        let has_choice = data.blocks().iter().any(|&other| other != to && subject.contains(other));
        let taken = has_choice.then(|| {
            let tested = self.node_of(data.operand(0));
            let is_default = data.blocks()[usize::from(data.op == Op::Br)] == to;
            let matched = match data.op {
                Op::Br => tested,
                _ => {
                    let cases = data.cases().filter(|&(_, target)| (target == to) != is_default);
                    let tests = cases.map(|(case, _)| self.equals(tested, case)).collect();
                    self.either(tests)
                }
            };
            if is_default { self.not(matched) } else { matched }
        });
        let reached = self.block_mask(from);
        self.both(reached, taken)
    }

    fn equals(&mut self, tested: NodeId, case: Value) -> NodeId {
        let case = self.node_of(case);
        let kind = Kind::Compute { op: Op::ICmp, flags: Flags::empty(), extra: Extra::ICmp(IntPredicate::Eq) };
        self.add_pure(kind, Type::I1, &[tested, case])
    }
}
