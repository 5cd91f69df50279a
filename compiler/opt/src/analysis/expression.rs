//! What an instruction computes, in a form that is the same for all the ways of writing it.

use passlens_ir::{Attr, Extra, Flags, Id, InstData, Op, Type, Value};
use smallvec::SmallVec;

use super::Query;
use super::effects::may_write;
use super::gep::Gep;

/// Flags and attributes are left out: whoever reuses an instruction must weaken them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression {
    op: Op,
    ty: Type,
    operands: SmallVec<[Value; 3]>,
    extra: Extra,
}

/// Only ever picks between spellings of a key, so the numbers of constants may decide it.
fn order(value: Value) -> (u8, usize) {
    match value {
        Value::Inst(inst) => (0, inst.index()),
        Value::Arg(index) => (1, index as usize),
        Value::Const(constant) => (2, constant.index()),
    }
}

fn swapped(predicate: &Extra) -> Extra {
    match *predicate {
        Extra::ICmp(predicate) => Extra::ICmp(predicate.swapped()),
        Extra::FCmp(predicate) => Extra::FCmp(predicate.swapped()),
        _ => Extra::None,
    }
}

fn rank(predicate: &Extra) -> u8 {
    match *predicate {
        Extra::ICmp(predicate) => predicate as u8,
        Extra::FCmp(predicate) => predicate as u8,
        _ => 0,
    }
}

impl Expression {
    /// `None` unless equal operands give equal results. For a call that reads memory, the memory must be equal too.
    pub fn of(q: Query, data: &InstData) -> Option<Self> {
        match data.op {
            Op::Call => {
                let has = |attr| q.module.call_has(data, attr);
                let is_special = has(Attr::Convergent) || has(Attr::StrictFp) || has(Attr::NoMerge);
                let is_coroutine = q.function.attrs.function.has(Attr::PresplitCoroutine);
                let is_value = data.ty != Type::TOKEN && !data.flags.contains(Flags::MUST_TAIL);
                if !is_value || may_write(q.module, data) || is_special || is_coroutine {
                    return None;
                }
            }
            op if op.is_terminator() || op.is_pad() || data.access().is_some() => return None,
            Op::Alloca | Op::Phi | Op::VaArg | Op::Fence => return None,
            _ => {}
        }
        let extra = if data.op == Op::Call { Extra::None } else { data.extra.clone() };
        let mut key = Self { op: data.op, ty: data.ty, operands: SmallVec::from_slice(data.operands()), extra };
        match data.op {
            Op::ICmp | Op::FCmp => key.order_comparison(),
            Op::Select => key.order_select(q),
            Op::GetElementPtr => key.count_in_bytes(q, data),
            op if op.is_commutative() || data.intrinsic().is_some_and(|which| which.is_commutative()) => {
                key.order_pair()
            }
            _ => {}
        }
        Some(key)
    }

    /// The comparison with the opposite outcome.
    pub fn inverse(&self) -> Option<Self> {
        let extra = match self.extra {
            Extra::ICmp(predicate) => Extra::ICmp(predicate.inverse()),
            Extra::FCmp(predicate) => Extra::FCmp(predicate.inverse()),
            _ => return None,
        };
        Some(Self { extra, ..self.clone() })
    }

    fn order_pair(&mut self) {
        if order(self.operands[0]) > order(self.operands[1]) {
            self.operands.swap(0, 1);
        }
    }

    fn order_comparison(&mut self) {
        if order(self.operands[0]) > order(self.operands[1]) {
            self.operands.swap(0, 1);
            self.extra = swapped(&self.extra);
        }
    }

    /// `c ? a : b` is `!c ? b : a`.
    fn order_select(&mut self, q: Query) {
        let is_exact_not =
            |&data: &&InstData| q.ctx.as_splat_int(data.operand(1)).is_some_and(|mask| mask.is_all_ones());
        if let Some(not) = q.body.def_if(self.operands[0], Op::Xor).filter(is_exact_not) {
            self.operands[0] = not.operand(0);
            self.operands.swap(1, 2);
        }
        let is_plain_test = |data: &&InstData| matches!(data.op, Op::ICmp | Op::FCmp) && data.flags.is_empty();
        let Some(test) = q.body.def(self.operands[0]).filter(is_plain_test).and_then(|test| Self::of(q, test)) else {
            return;
        };
        let inverse = test.inverse().filter(|inverse| rank(&inverse.extra) < rank(&test.extra));
        if inverse.is_some() {
            self.operands.swap(1, 2);
        }
        self.operands[0] = test.operands[0];
        self.operands.push(test.operands[1]);
        self.extra = inverse.unwrap_or(test).extra;
    }

    /// Only where one index alone moves the pointer: else the flags would speak of different partial sums.
    fn count_in_bytes(&mut self, q: Query, data: &InstData) {
        let moving = data.operands()[1..].iter().filter(|&&index| !q.ctx.is_zero(index)).count();
        if moving == 1
            && q.ctx.is_ptr(data.ty)
            && let Some(gep) = Gep::of_data(q.module, data).filter(|gep| gep.scaled.is_empty())
            && (0..1 << 30).contains(&gep.offset)
            && data.operands()[1..].iter().all(|&index| q.ctx.as_int(index).is_some_and(|i| i.below(1 << 30).is_some()))
        {
            self.operands = SmallVec::from_slice(&[gep.base, q.ctx.int(Type::I64, gep.offset).into()]);
            self.extra = Extra::None;
        }
    }
}
