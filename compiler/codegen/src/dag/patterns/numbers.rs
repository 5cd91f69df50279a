//! The guards of a row, and the numbers that it computes.
//!
//! A constant is read without a sign, and arithmetic is exact. A negative number wraps where it is compared or shifted
//! right, or handed to a function.

use passlens_ir::{self as ir, IntPredicate};
use passlens_opt::rewrite::syntax::{self, Kind, NodeId, Predicate, Word};
use smallvec::SmallVec;

use super::matcher::Match;
use super::row::Meaning;
use super::{Function, Item};

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("single", |s, items| Some(s.has_one_use(items[0].value()?).into())),
    ("const", |s, items| Some(s.is_constant(items[0].value()?).into())),
    ("bits", |_, items| Some(items[0].value()?.ty.bits().into())),
    ("zeros", |s, items| Some(s.leading_zeros(items[0].value()?).into())),
    ("signbits", |s, items| Some(s.sign_bits(items[0].value()?).into())),
    ("pow2", |_, items| Some(items[0].number()?.is_power_of_two().into())),
    ("lowmask", |_, items| items[0].number().map(|mask| (mask != 0 && mask & mask.wrapping_add(1) == 0).into())),
    ("log2", |_, items| Some(items[0].number()?.checked_ilog2()?.into())),
    ("popcount", |_, items| Some(items[0].number()?.count_ones().into())),
];

impl Item {
    pub fn value(self) -> Option<crate::dag::Val> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub fn number(self) -> Option<u64> {
        if let Self::Number(number) = self { Some(number as u64) } else { None }
    }
}

impl Match<'_> {
    pub(super) fn holds(&self, guard: NodeId) -> bool {
        self.number(guard).is_some_and(|number| number != 0)
    }

    pub(super) fn wrapped(&self, number: i128) -> i128 {
        if number < 0 { number & ((1 << self.bits.min(64)) - 1) } else { number }
    }

    pub(super) fn item(&self, id: NodeId) -> Option<Item> {
        match self.row.tree.nodes[id].kind {
            Kind::Variable(letter) => self.letter(letter),
            _ => Some(Item::Number(self.wrapped(self.number(id)?) as i64)),
        }
    }

    pub(super) fn number(&self, id: NodeId) -> Option<i128> {
        let syntax::Node { kind, args, .. } = &self.row.tree.nodes[id];
        Some(match (*kind, self.row.meaning(id)) {
            (Kind::Int(number), _) => number.into(),
            (Kind::Constant(letter) | Kind::Variable(letter), _) => self.letter(letter)?.number()?.into(),
            (Kind::Word(Word::Width), _) => self.root.ty.bits().into(),
            (Kind::Function(syntax::Function::Not), _) => (!self.holds(args[0])).into(),
            (Kind::Logic(ir::Op::And), _) => (self.holds(args[0]) && self.holds(args[1])).into(),
            (Kind::Logic(_), _) => (self.holds(args[0]) || self.holds(args[1])).into(),
            (Kind::Op(op), _) => self.arithmetic(op, self.number(args[0])?, self.number(args[1])?)?,
            (Kind::Compare(Predicate::Int(predicate)), _) => {
                compare(predicate, self.wrapped(self.number(args[0])?), self.wrapped(self.number(args[1])?))?.into()
            }
            (_, Some(Meaning::Types(types))) => types.contains(&self.item(args[0])?.value()?.ty).into(),
            (_, Some(Meaning::Function(function))) => {
                let items: Option<SmallVec<[Item; 3]>> = args.iter().map(|&arg| self.item(arg)).collect();
                function(self.s, &items?)?.into()
            }
            _ => return None,
        })
    }

    fn arithmetic(&self, op: ir::Op, a: i128, b: i128) -> Option<i128> {
        let amount = || u32::try_from(b).ok().filter(|&amount| amount <= 64);
        match op {
            ir::Op::Add => a.checked_add(b),
            ir::Op::Sub => a.checked_sub(b),
            ir::Op::Mul => Some(i64::try_from(a).ok()?.checked_mul(b.try_into().ok()?)?.into()),
            ir::Op::And => Some(a & b),
            ir::Op::Or => Some(a | b),
            ir::Op::Xor => Some(a ^ b),
            ir::Op::Shl => Some(a << amount()?),
            ir::Op::LShr => Some(self.wrapped(a) >> amount()?),
            _ => None,
        }
    }
}

fn compare(predicate: IntPredicate, a: i128, b: i128) -> Option<bool> {
    Some(match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Ult => a < b,
        IntPredicate::Ule => a <= b,
        IntPredicate::Ugt => a > b,
        IntPredicate::Uge => a >= b,
        _ => return None,
    })
}
