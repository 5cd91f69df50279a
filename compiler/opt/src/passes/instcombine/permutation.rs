//! Recognises a byte swap or a bit reversal, however it was put together.

use passlens_ir::{ApInt, Intrinsic, Op, Value};

use crate::analysis::Query;
use crate::rewrite::Plan;

/// For each bit of a value: the bit of the source that it is, or none if it is zero.
type Places = Vec<Option<u8>>;

struct Search<'a> {
    q: Query<'a>,
    source: Option<Value>,
    known: Vec<(Value, Places)>,
}

const MAX_VALUES: usize = 256;
const MAX_DEPTH: u8 = 40;

impl Search<'_> {
    fn places(&mut self, value: Value, depth: u8) -> Option<Places> {
        if let Some((_, places)) = self.known.iter().find(|(known, _)| *known == value) {
            return Some(places.clone());
        }
        let bits = self.q.ctx.scalar_int_bits(self.q.ty(value)).filter(|&bits| bits <= 128)?;
        if depth >= MAX_DEPTH || self.known.len() >= MAX_VALUES {
            return None;
        }
        let places = match self.computed(value, bits as usize, depth + 1) {
            Some(places) => places?,
            None if *self.source.get_or_insert(value) == value => (0..bits as u8).map(Some).collect(),
            None => return None,
        };
        self.known.push((value, places.clone()));
        Some(places)
    }

    /// The outer `None` is for a value that does not just move bits, and so is the source.
    fn computed(&mut self, value: Value, bits: usize, depth: u8) -> Option<Option<Places>> {
        let q = self.q;
        let data = self.q.body.def(value)?;
        let constant = data.operands().iter().take(3).rev().find_map(|&operand| q.int(operand));
        let amount = constant.and_then(|by| by.below(bits as u32)).map(|by| by as usize);
        let by_constant = data.operands().get(1).is_some_and(|operand| operand.is_const());
        let mut moved = |from: &dyn Fn(usize) -> Option<usize>| {
            let inner = self.places(data.operand(0), depth)?;
            Some((0..bits).map(|bit| from(bit).and_then(|bit| *inner.get(bit)?)).collect())
        };
        Some(match (data.op, data.intrinsic()) {
            (Op::Shl, _) if by_constant => amount.and_then(|by| moved(&|bit| bit.checked_sub(by))),
            (Op::LShr, _) if by_constant => amount.and_then(|by| moved(&|bit| Some(bit + by))),
            (Op::And, _) if by_constant => {
                q.int(data.operand(1)).and_then(|mask| moved(&|bit| mask.bit(bit as u32).then_some(bit)))
            }
            (Op::ZExt | Op::Trunc, _) => moved(&Some),
            (_, Some(Intrinsic::BSwap)) => moved(&|bit| Some(opposite(Intrinsic::BSwap, bits, bit))),
            (_, Some(Intrinsic::BitReverse)) => moved(&|bit| Some(bits - 1 - bit)),
            (_, Some(Intrinsic::FShl)) if data.operand(2).is_const() => {
                let halves = self.places(data.operand(1), depth).zip(self.places(data.operand(0), depth));
                halves.zip(amount).map(|((low, high), by)| [low, high].concat()[bits - by..2 * bits - by].to_vec())
            }
            (Op::Or, _) => self.places(data.operand(0), depth).and_then(|a| {
                let merge =
                    |(a, b): (Option<u8>, Option<u8>)| (a.is_none() || b.is_none() || a == b).then_some(a.or(b));
                a.into_iter().zip(self.places(data.operand(1), depth)?).map(merge).collect()
            }),
            _ => return None,
        })
    }
}

fn opposite(reversal: Intrinsic, bits: usize, bit: usize) -> usize {
    if reversal == Intrinsic::BSwap { bits - 8 - bit / 8 * 8 + bit % 8 } else { bits - 1 - bit }
}

pub fn in_reverse(plan: &mut Plan) -> Option<Value> {
    let q = plan.q;
    let ty = plan.root.ty;
    let moves_bits = |&operand: &Value| {
        plan.root.op == Op::Call
            || q.body.def(operand).is_some_and(|data| {
                matches!(data.op, Op::Or | Op::Shl | Op::LShr | Op::And | Op::ZExt | Op::Trunc | Op::Call)
            })
    };
    if !plan.root.operands()[..2].iter().all(moves_bits) || q.ctx.scalar_int_bits(ty)? <= 2 {
        return None;
    }
    let mut search = Search { q, source: None, known: Vec::new() };
    let places = search.places(plan.inst().into(), 0)?;
    let (first, from) = places.iter().enumerate().find_map(|(bit, from)| Some((bit, usize::from((*from)?))))?;
    let used = places.iter().rposition(Option::is_some)? + 1;
    // The first bit that is there says how wide the reversed value must be.
    let widths = [(Intrinsic::BSwap, (first / 8 + from / 8 + 1) * 8), (Intrinsic::BitReverse, first + from + 1)];
    let (reversal, bits) = widths.into_iter().find(|&(reversal, bits)| {
        let is_right = |(bit, from): (usize, &Option<u8>)| {
            from.is_none_or(|from| usize::from(from) == opposite(reversal, bits, bit))
        };
        (used..=places.len()).contains(&bits)
            && (reversal != Intrinsic::BSwap || bits % 16 == 0)
            && places.iter().enumerate().all(is_right)
    })?;
    let narrow = q.ctx.with_scalar(ty, q.ctx.int_type(bits as u32));
    let source = plan.resize(search.source.filter(|&source| source != plan.inst().into())?, narrow, false);
    let reversed = plan.call(reversal, narrow, &[source]);
    let present = (0..bits).filter(|&bit| places[bit].is_some()).fold(0u128, |mask, bit| mask | 1 << bit);
    let masked = plan.with_int(Op::And, reversed, ApInt::from_u128(bits as u32, present));
    let result = plan.resize(masked, ty, false);
    // Few targets reverse bits in one instruction, so that is only worth it for a long expression.
    plan.within_budget(result, if reversal == Intrinsic::BSwap { -1 } else { -4 })
}
