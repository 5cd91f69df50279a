//! Orders the operands of commutative lanes, so that those on one side make a good vector.

use passlens_ir::{InstData, Intrinsic, Op, Value};
use smallvec::SmallVec;

use super::bundle::Bundle;
use super::tree::Tree;

/// The operands of one lane.
pub type Row = SmallVec<[Value; 3]>;

/// How many levels of operands a comparison of two lanes looks at.
const LOOK_AHEAD: u32 = 2;

fn commutes(data: &InstData) -> bool {
    data.op.is_commutative()
        || data.intrinsic().is_some_and(Intrinsic::is_commutative)
        || data.int_predicate().is_some_and(|predicate| predicate.is_equality())
        || data.float_predicate().is_some_and(|predicate| predicate.swapped() == predicate)
}

impl Tree<'_> {
    pub fn order_operands(&self, bundle: &mut Bundle) {
        let may_swap = |lane: usize| match &bundle.alternate {
            Some((op, lanes)) if lanes[lane] => op.is_commutative(),
            _ => commutes(&self.body[bundle.model]),
        };
        // Each lane follows its neighbour, starting from one that has no choice if there is such.
        let count = bundle.rows.len();
        let start = (0..count).find(|&lane| !may_swap(lane)).unwrap_or(0);
        let upwards = (start + 1..count).map(|lane| (lane - 1, lane));
        for (settled, lane) in upwards.chain((0..start).rev().map(|lane| (lane + 1, lane))).filter(|it| may_swap(it.1))
        {
            let (low, high) = (&bundle.rows[settled.min(lane)], &bundle.rows[settled.max(lane)]);
            let [straight, crossed] = self.pairings(low, high, LOOK_AHEAD);
            if crossed > straight {
                bundle.rows[lane].swap(0, 1);
            }
        }
    }

    /// The likeness of the first two operands of two lanes, as they stand and exchanged.
    fn pairings(&self, low: &[Value], high: &[Value], depth: u32) -> [u32; 2] {
        [0, 1].map(|side| self.likeness(low[0], high[side], depth) + self.likeness(low[1], high[1 - side], depth))
    }

    /// How well `high` would sit in the lane after `low`.
    fn likeness(&self, low: Value, high: Value, depth: u32) -> u32 {
        let body = self.body;
        let (Some(a), Some(b), false) = (body.def(low), body.def(high), low == high) else {
            return if low == high { 6 } else { 4 * u32::from(low.is_const() && high.is_const()) };
        };
        self.shared.spend(1);
        let by_distance = |distance: Option<i64>| match distance {
            Some(1) => 8,
            Some(-1) => 7,
            Some(_) => 4,
            None => 1,
        };
        match (a.op, b.op) {
            (Op::Load, Op::Load) => by_distance(self.loads_apart(low, high)),
            (Op::ExtractElement, Op::ExtractElement) => {
                let lanes = self.extracted_from(low).zip(self.extracted_from(high)).filter(|(a, b)| a.0 == b.0);
                by_distance(lanes.map(|(a, b)| i64::from(b.1) - i64::from(a.1)))
            }
            (first, second) if first != second || a.callee() != b.callee() => {
                u32::from(first.is_binary() && second.is_binary())
            }
            (op, _) if depth == 0 || op == Op::Phi => 2,
            _ => match (a.inputs(), b.inputs()) {
                (&[x], &[y]) => 2 + self.likeness(x, y, depth - 1),
                (xs @ [_, _, ..], ys @ [_, _, ..]) => {
                    let [straight, crossed] = self.pairings(xs, ys, depth - 1);
                    2 + if commutes(a) { straight.max(crossed) } else { straight }
                }
                _ => 2,
            },
        }
    }
}
