//! Fits a row's pattern to the DAG, trying each order of operands that commute until the guards hold too.

use passlens_opt::rewrite::syntax::{Kind, NodeId, Predicate, Word};
use smallvec::SmallVec;

use super::Item;
use super::row::{Meaning, Row};
use crate::dag::{Data, Node, Op, Selector, Val};

/// Parts of the pattern, each with what it still has to match.
type Pending = SmallVec<[(NodeId, Item); 8]>;

pub(super) struct Match<'a> {
    pub s: &'a Selector<'a>,
    pub row: &'a Row,
    pub root: Val,
    bound: SmallVec<[(u8, Item); 8]>,
    /// The width in which numbers wrap: that of the last constant that was matched, or else the root's.
    pub bits: u32,
}

/// Emits the row's instructions if it fits.
pub(super) fn apply(s: &Selector, row: &Row, root: Val) -> bool {
    let mut found = Match { s, row, root, bound: SmallVec::new(), bits: root.ty.bits() };
    found.node(row.pattern, root, &Pending::new())
}

impl Match<'_> {
    pub fn letter(&self, letter: u8) -> Option<Item> {
        self.bound.iter().find(|&&(known, _)| known == letter).map(|&(_, item)| item)
    }

    fn rest(&mut self, mut pending: Pending) -> bool {
        let Some((id, item)) = pending.pop() else {
            return self.row.guards.iter().all(|&guard| self.holds(guard)) && self.emit().is_some();
        };
        let (bound, bits) = (self.bound.len(), self.bits);
        let fits = match (self.row.tree.nodes[id].kind, item) {
            (Kind::Variable(letter), _) => self.bind(letter, item) && self.rest(pending),
            (Kind::Constant(letter), _) => {
                if let Item::Value(value) = item
                    && self.s.op(value) != Op::Immediate
                {
                    self.bits = value.ty.bits();
                }
                self.number_in(item).is_some_and(|number| self.bind(letter, Item::Number(number))) && self.rest(pending)
            }
            (Kind::Int(number), Item::Number(found)) => number == found && self.rest(pending),
            (Kind::Int(number), Item::Value(value)) => {
                let low_bits = u64::MAX >> 64u32.saturating_sub(value.ty.bits());
                self.number_in(item).is_some_and(|found| (found ^ number) as u64 & low_bits == 0) && self.rest(pending)
            }
            (Kind::Float(number), Item::Value(value)) => self.is_float(value, number) && self.rest(pending),
            (Kind::Word(Word::Undef), Item::Value(value)) => self.s.is_undef(value) && self.rest(pending),
            (_, Item::Value(value)) => self.node(id, value, &pending),
            (_, Item::Number(_)) => false,
        };
        self.bound.truncate(bound);
        self.bits = bits;
        fits
    }

    fn bind(&mut self, letter: u8, item: Item) -> bool {
        let earlier = self.letter(letter);
        self.bound.push((letter, item));
        earlier.is_none_or(|earlier| earlier == item)
    }

    /// The bits of a scalar, or of each lane of a vector.
    fn number_in(&self, item: Item) -> Option<i64> {
        match item {
            Item::Number(number) => Some(number),
            Item::Value(value) if let Data::Int(int) = &self.s.node(value).data => {
                (value.ty.bits() <= 64).then(|| int.low_u64() as i64)
            }
            Item::Value(value) => {
                let lane = self.s.constant_lane(self.s.splat_value(value)?, 0)?;
                (value.ty.bits() <= 64).then(|| lane.zext_or_trunc(value.ty.bits()).low_u64() as i64)
            }
        }
    }

    fn is_float(&self, value: Val, number: f64) -> bool {
        let data = self.s.splat_value(value).map(|lane| &self.s.node(lane).data);
        matches!(data, Some(Data::Float(float)) if float.to_f64().to_bits() == number.to_bits())
    }

    fn node(&mut self, id: NodeId, value: Val, pending: &Pending) -> bool {
        let (s, row) = (self.s, self.row);
        if let Some(Meaning::Shape(shape)) = row.meaning(id) {
            return shape(s, value).is_some_and(|items| self.arguments(id, &items, pending));
        }
        let (wanted, node) = (&row.tree.nodes[id], s.node(value));
        let is_same_operation = match row.operations[id] {
            Some(Op::Add) => s.as_sum(value).is_some(),
            op => op == Some(node.op),
        };
        let may_fold = value == self.root || row.is_shared || s.has_one_use(value);
        let has_flags = node.flags.contains(wanted.flags);
        if !is_same_operation || !may_fold || !has_flags || node.types.len() != 1 {
            return false;
        }
        let mut items: SmallVec<[Item; 4]> = node.operands.iter().map(|&operand| Item::Value(operand)).collect();
        if let Data::Bits(bits) = node.data {
            items.push(Item::Number(bits.into()));
        }
        let (as_written, swapped) = orders(wanted.kind, row.meaning(id), node);
        if as_written && self.arguments(id, &items, pending) {
            return true;
        }
        swapped.is_some_and(|(first, second)| {
            items.swap(first, second);
            self.arguments(id, &items, pending)
        })
    }

    /// A pattern may leave out the last operands.
    fn arguments(&mut self, id: NodeId, items: &[Item], pending: &Pending) -> bool {
        let wanted = &self.row.tree.nodes[id].args;
        let mut pending = pending.clone();
        pending.extend(wanted.iter().copied().zip(items.iter().copied()).rev());
        wanted.len() <= items.len() && self.rest(pending)
    }
}

/// Whether `node` can match with its operands as they are, and the two with which it can match if they trade places.
fn orders(kind: Kind, meaning: Option<&Meaning>, node: &Node) -> (bool, Option<(usize, usize)>) {
    let first_two = |commute: bool| commute.then_some((0, 1));
    match (kind, meaning) {
        (Kind::Compare(Predicate::Int(wanted)), _) => {
            let found = node.int_predicate();
            (wanted == found, first_two(wanted == found.swapped()))
        }
        (Kind::Compare(Predicate::Float(wanted)), _) => {
            let found = node.float_predicate();
            (wanted == found, first_two(wanted == found.swapped()))
        }
        (_, Some(&Meaning::Reduction(op))) => (node.reduction() == op, None),
        (_, Some(&Meaning::Instruction(opcode))) if node.opcode() == opcode => {
            (true, opcode.commutable.map(|(first, second)| (first - 1, second - 1)))
        }
        (_, Some(Meaning::Instruction(_))) => (false, None),
        _ => (true, first_two(node.op.is_commutative() || node.op == Op::Fma)),
    }
}
