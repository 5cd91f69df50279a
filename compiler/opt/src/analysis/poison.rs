//! Where poison and `undef` come from, and where they go.

use passlens_ir::{Attr, Const, ConstData, Context, Flags, Inst, InstData, Intrinsic, Module, Op, Symbol, Value};

use super::Query;

/// Return attributes that give poison when they are broken.
pub const POISONING_ATTRIBUTES: [Attr; 4] = [Attr::Range, Attr::NonNull, Attr::Align, Attr::NoFpClass];
const POISONING_METADATA: [Symbol; 3] = [Symbol::RANGE, Symbol::NONNULL, Symbol::ALIGN];

/// Whether a flag, metadata or a return attribute can make the result poison.
pub fn has_poisoning_annotations(data: &InstData) -> bool {
    data.flags.intersects(Flags::POISONING)
        || POISONING_METADATA.iter().any(|&kind| data.metadata.has(kind))
        || data.call().is_some_and(|call| POISONING_ATTRIBUTES.iter().any(|&attr| call.attrs.ret.has(attr)))
}

pub fn drop_poisoning_annotations(data: &mut InstData) {
    data.flags -= Flags::POISONING;
    data.metadata.retain(|kind, _| !POISONING_METADATA.contains(&kind));
    if let Some(call) = data.call_mut() {
        POISONING_ATTRIBUTES.iter().for_each(|&attr| call.attrs.ret.remove(attr));
    }
}

/// Whether the result can be poison or `undef` though no operand is.
pub fn can_create_poison(module: &Module, data: &InstData) -> bool {
    has_poisoning_annotations(data) || operation_creates_poison(module, data)
}

/// The same, with the instruction's annotations dropped.
pub fn operation_creates_poison(module: &Module, data: &InstData) -> bool {
    use Intrinsic::*;
    let ctx = &*module.ctx;
    let may_reach = |operand: Value, limit: Option<u32>| {
        let below = |lane: Const| ctx.as_int(lane).zip(limit).is_some_and(|(int, limit)| int.below(limit).is_some());
        !operand.as_const().is_some_and(|constant| all_lanes(ctx, constant, &below))
    };
    match data.op {
        Op::Shl | Op::LShr | Op::AShr => may_reach(data.operand(1), ctx.scalar_int_bits(data.ty)),
        Op::InsertElement => may_reach(data.operand(2), ctx.lanes(data.ty)),
        Op::ExtractElement => !ctx.is_zero(data.operand(1)),
        Op::ShuffleVector => data.mask().contains(&-1),
        Op::FpToUi | Op::FpToSi | Op::AddrSpaceCast => true,
        Op::Call => match data.intrinsic() {
            Some(Abs | Ctlz | Cttz) => data.operand(1) != Value::FALSE,
            Some(SShlSat | UShlSat) => may_reach(data.operand(1), ctx.scalar_int_bits(data.ty)),
            Some(PtrMask | VectorReverse | Expect) => false,
            Some(intrinsic) => intrinsic > ReduceFMinimum || (SMulFix..=UDivFixSat).contains(&intrinsic),
            None => true,
        },
        Op::Alloca | Op::Phi | Op::Select | Op::Freeze | Op::ICmp | Op::FCmp | Op::FNeg | Op::GetElementPtr => false,
        Op::ExtractValue | Op::InsertValue => false,
        op => !op.is_binary() && !op.is_cast(),
    }
}

fn all_lanes(ctx: &Context, constant: Const, test: &dyn Fn(Const) -> bool) -> bool {
    match ctx.const_data(constant) {
        ConstData::Aggregate(lanes) => lanes.iter().all(|&lane| test(lane)),
        _ => ctx.only_lane(constant).is_some_and(test),
    }
}

/// Whether the result is poison whenever this operand is. For vectors, that goes lane by lane.
pub fn propagates_poison(data: &InstData, index: usize) -> bool {
    match data.op {
        Op::Select => index == 0,
        Op::ICmp | Op::FCmp | Op::FNeg | Op::GetElementPtr => true,
        Op::Call => index < data.args().len() && data.intrinsic().is_some_and(|which| which <= Intrinsic::Canonicalize),
        op => op.is_binary() || op.is_cast(),
    }
}

/// Whether it is undefined behaviour for this operand to be `undef` or poison.
pub fn requires_defined(module: &Module, data: &InstData, index: usize) -> bool {
    match data.op {
        Op::Br | Op::Switch | Op::Load | Op::CmpXchg | Op::AtomicRmw => index == 0,
        Op::Store => index == 1,
        Op::Call | Op::Invoke => {
            index < data.args().len() && module.call_param_attr(data, index, Attr::NoUndef).is_some()
        }
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Hazard {
    Undef,
    Poison,
    Both,
}

impl Query<'_> {
    pub fn is_never_undef_or_poison(self, value: Value) -> bool {
        self.is_free_of(value, Hazard::Both)
    }

    pub fn is_never_poison(self, value: Value) -> bool {
        self.is_free_of(value, Hazard::Poison)
    }

    /// Every use sees the same value, though that may be poison.
    pub fn is_never_undef(self, value: Value) -> bool {
        self.is_free_of(value, Hazard::Undef)
    }

    fn is_free_of(self, value: Value, hazard: Hazard) -> bool {
        if let Value::Const(constant) = value {
            return self.const_is_free_of(constant, hazard);
        }
        [Attr::NoUndef, Attr::Dereferenceable].iter().any(|&attr| self.attribute(value, attr).is_some())
            || self.body.def(value).is_some_and(|data| self.computes_free_of(value, data, hazard))
            || self.depth <= 2 && self.is_checked_by_a_use(value, hazard)
    }

    fn const_is_free_of(self, constant: Const, hazard: Hazard) -> bool {
        match self.ctx.const_data(constant) {
            ConstData::Undef => hazard == Hazard::Poison,
            ConstData::Poison => hazard == Hazard::Undef,
            ConstData::Expr(expr) if !expr.flags.is_empty() && hazard != Hazard::Undef => false,
            _ => self.ctx.const_operands(constant).iter().all(|&part| self.const_is_free_of(part, hazard)),
        }
    }

    fn computes_free_of(self, value: Value, data: &InstData, hazard: Hazard) -> bool {
        if matches!(data.op, Op::Freeze | Op::Alloca) || data.metadata.has(Symbol::NOUNDEF) {
            return true;
        }
        let Some(q) = self.deeper() else { return false };
        let is_safe = match data.op {
            Op::ExtractElement => {
                let lanes = self.ctx.lanes(self.ty(data.operand(0)));
                self.int(data.operand(1)).zip(lanes).is_some_and(|(lane, lanes)| lane.below(lanes).is_some())
            }
            op if hazard == Hazard::Undef && (op.is_binary() || op.is_cast()) => true,
            _ if hazard == Hazard::Undef => !operation_creates_poison(self.module, data),
            _ => !can_create_poison(self.module, data),
        };
        let operands = if data.op == Op::Call { data.args() } else { data.operands() };
        if !is_safe || operands.len() > 8 {
            return false;
        }
        if let Some((start, step, other)) = self.as_recurrence(value) {
            let anywhere = Self { point: None, given: None, ..q };
            return (hazard == Hazard::Undef || !can_create_poison(self.module, step))
                && anywhere.is_free_of(start, hazard)
                && anywhere.is_free_of(other, hazard);
        }
        match data.op {
            Op::Phi => data.incoming().all(|(block, from)| from == value || q.on_edge(block).is_free_of(from, hazard)),
            _ => operands.iter().all(|&operand| q.is_free_of(operand, hazard)),
        }
    }

    /// A use that has run, or is about to, would be undefined behaviour otherwise.
    fn is_checked_by_a_use(self, value: Value, hazard: Hazard) -> bool {
        let Some(point) = self.point else { return false };
        self.body.uses(value).iter().take(8).any(|used| {
            let data = &self.body[used.user];
            let index = used.index as usize;
            // An address or a divisor may be partly `undef`, as long as every value of it will do.
            let is_strict = requires_defined(self.module, data, index) && data.access().is_none();
            let rejects_poison = requires_defined(self.module, data, index) || data.op.is_int_division() && index == 1;
            (is_strict || rejects_poison && hazard == Hazard::Poison) && self.runs_with(used.user, point)
        })
    }

    /// Whether `inst` has run whenever `point` is reached, with the operands that it has there.
    pub(crate) fn runs_with(self, inst: Inst, point: Inst) -> bool {
        let (block, here) = (self.body.block_of(inst), self.body.block_of(point));
        if block != here {
            return self.dominators.is_some_and(|dominators| dominators.dominates(block, here));
        }
        inst != point && self.body.comes_before(inst, point)
    }

    /// Whether `target` is poison whenever `source` is.
    pub fn poison_implies(self, source: Value, target: Value) -> bool {
        if self.poison_flows(source, target, 3) || self.is_never_poison(source) {
            return true;
        }
        let (Some(q), Some(data)) = (self.deeper().and_then(Self::deeper), self.body.def(source)) else { return false };
        let operands = if data.op == Op::Call { data.args() } else { data.operands() };
        let by_lane = !matches!(data.op, Op::Phi | Op::ShuffleVector | Op::InsertElement | Op::BitCast);
        by_lane
            && !can_create_poison(self.module, data)
            && operands.iter().all(|&operand| q.poison_implies(operand, target))
    }

    fn poison_flows(self, source: Value, target: Value, levels: u8) -> bool {
        let Some(data) = self.body.def(target).filter(|_| levels > 0 && source != target) else {
            return source == target;
        };
        let of_pair = data.op == Op::ExtractValue
            && self
                .body
                .def(data.operand(0))
                .and_then(InstData::intrinsic)
                .and_then(super::fold::checked_operation)
                .is_some();
        let by_lane = data.op != Op::BitCast || !self.ctx.is_vector(self.ty(data.operand(0)));
        data.operands().iter().enumerate().any(|(index, &operand)| {
            (of_pair || by_lane && propagates_poison(data, index)) && self.poison_flows(source, operand, levels - 1)
        })
    }
}
