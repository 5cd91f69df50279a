//! Whether an integer or a pointer can be zero, and whether two can be equal.

use passlens_ir::{ApInt, Attr, ConstData, Flags, InstData, IntPredicate, Intrinsic, Op, Symbol, Value};

use super::fold::is_never_null;
use super::gep::strip_constant_offsets;
use super::{Compare, Query};

impl Query<'_> {
    /// For a pointer: not null.
    pub fn is_non_zero(self, value: Value) -> bool {
        if let Some(constant) = value.as_const() {
            return match self.ctx.const_data(constant) {
                ConstData::Int(int) => !int.is_zero(),
                &ConstData::Global(id) => is_never_null(self.module, self.function, id),
                ConstData::Splat(_) | ConstData::Aggregate(_) => (self.ctx.const_operands(constant).iter())
                    .all(|&lane| self.ctx.is_poison(lane) || self.is_non_zero(lane.into())),
                ConstData::Expr(expr) if expr.op == Op::GetElementPtr && expr.flags.contains(Flags::INBOUNDS) => {
                    self.is_non_zero(expr.operands[0].into())
                }
                _ => false,
            };
        }
        let Some(bits) = self.width(value) else { return false };
        let excludes_zero = |range: super::range::Range| !range.contains(&ApInt::zero(bits));
        let is_pointer = self.ctx.scalar_int_bits(self.ty(value)).is_none();
        is_pointer && self.is_declared_non_null(value)
            || self.declared_range(value).is_some_and(excludes_zero)
            || self.deeper().zip(self.body.def(value)).is_some_and(|(q, data)| q.computes_non_zero(value, data))
            || self
                .facts_about(value)
                .into_iter()
                .any(|(test, holds)| self.range_from_test(value, test, holds).is_some_and(excludes_zero))
            || !is_pointer && self.depth <= 1 && !self.known_bits(value).one.is_zero()
    }

    fn is_declared_non_null(self, pointer: Value) -> bool {
        if self.attribute(pointer, Attr::NonNull).is_some() {
            return true;
        }
        let points_to_object =
            [Attr::Dereferenceable, Attr::ByVal].iter().any(|&attr| self.attribute(pointer, attr).is_some());
        let was_accessed = |point| {
            self.some_users(pointer).any(|user| {
                let data = &self.body[user];
                data.pointer() == Some(pointer) && !data.flags.contains(Flags::VOLATILE) && self.runs_with(user, point)
            })
        };
        !self.null_is_valid(self.ty(pointer)) && (points_to_object || self.point.is_some_and(was_accessed))
    }

    fn computes_non_zero(self, value: Value, data: &InstData) -> bool {
        use Intrinsic::*;
        let operand = |index: usize| self.is_non_zero(data.operand(index));
        let has = |flags| data.flags.intersects(flags);
        let keeps_width = || self.width(data.operand(0)) <= self.width(value);
        match data.op {
            Op::Alloca => !self.null_is_valid(data.ty),
            Op::Load => {
                data.metadata.has(Symbol::NONNULL)
                    || data.metadata.has(Symbol::DEREFERENCEABLE) && !self.null_is_valid(data.ty)
            }
            Op::GetElementPtr
                if has(Flags::NUW) || data.flags.contains(Flags::INBOUNDS) && !self.null_is_valid(data.ty) =>
            {
                operand(0)
                    || super::gep::Gep::of(self.module, self.body, value)
                        .is_some_and(|gep| gep.scaled.is_empty() && gep.offset != 0)
            }
            Op::ZExt | Op::SExt | Op::ExtractElement => operand(0),
            Op::PtrToInt | Op::IntToPtr => keeps_width() && operand(0),
            Op::Freeze => operand(0) && self.is_never_undef_or_poison(data.operand(0)),
            Op::Or => operand(1) || operand(0),
            Op::Add if has(Flags::NUW) => operand(1) || operand(0),
            Op::Add => data.operands().iter().all(|&term| self.is_non_negative(term)) && (operand(1) || operand(0)),
            Op::Sub if self.is_zero(data.operand(0)) => operand(1),
            Op::Sub | Op::Xor => self.are_different(data.operand(0), data.operand(1)),
            Op::Mul if has(Flags::NO_WRAP) => operand(1) && operand(0),
            Op::Mul => self.known_bits(data.operand(1)).one.bit(0) && operand(0),
            Op::Shl if !has(Flags::NO_WRAP) => self.known_bits(data.operand(0)).one.bit(0),
            Op::LShr | Op::AShr if !has(Flags::EXACT) => self.known_bits(data.operand(0)).is_negative(),
            Op::Shl | Op::LShr | Op::AShr | Op::Trunc | Op::UDiv | Op::SDiv => {
                has(Flags::NO_WRAP | Flags::EXACT) && operand(0)
            }
            Op::Select => [1, 2].into_iter().all(|index| self.for_arm(data, index).is_non_zero(data.operand(index))),
            Op::Phi => self.phi_is_non_zero(value, data),
            Op::Call => match data.intrinsic() {
                Some(Abs | BSwap | BitReverse | CtPop | SShlSat | UShlSat) => operand(0),
                Some(FShl | FShr) => data.operand(0) == data.operand(1) && operand(0),
                Some(UMax | UAddSat) => operand(1) || operand(0),
                Some(UMin | SMin | SMax) => operand(1) && operand(0),
                Some(VScale) => true,
                _ => (0..data.args().len()).any(|index| {
                    self.module.call_param_attr(data, index, Attr::Returned).is_some()
                        && self.ty(data.operand(index)) == data.ty
                        && operand(index)
                }),
            },
            _ => false,
        }
    }

    fn phi_is_non_zero(self, phi: Value, data: &InstData) -> bool {
        if let Some((start, step, _)) = self.as_recurrence(phi) {
            let stays = match step.op {
                Op::Add => step.flags.contains(Flags::NUW),
                Op::Shl | Op::LShr | Op::AShr => !step.flags.is_empty(),
                op => op == Op::Or,
            };
            return stays && start.is_const() && self.is_non_zero(start);
        }
        let is_tested = |block, from| {
            let (test, holds) = self.test_on_edge(block, self.body.block_of(phi.as_inst()?))?;
            let (tested, range) = self.as_range_test(self.as_compare(test)?.with_outcome(holds))?;
            Some(tested == from && !range.contains(&ApInt::zero(self.width(from)?)))
        };
        let is_non_zero = |block, from| is_tested(block, from) == Some(true) || self.on_edge(block).is_non_zero(from);
        data.operands().len() <= 8 && data.incoming().all(|(block, from)| from == phi || is_non_zero(block, from))
    }

    /// The two are never equal.
    pub fn are_different(self, a: Value, b: Value) -> bool {
        let Some(q) = self.deeper().filter(|_| a != b) else { return false };
        if self.is_zero(b) {
            return q.is_non_zero(a);
        }
        if let Some((a, b)) = self.body.def(a).zip(self.body.def(b)).and_then(|(a, b)| q.injective_operands(a, b)) {
            return q.are_different(a, b);
        }
        q.is_changed_copy(a, b)
            || q.is_changed_copy(b, a)
            || self.ctx.is_ptr(self.ty(a)) && self.are_different_pointers(a, b)
            || self.depth > 0 && q.known_bits(a).compare(IntPredicate::Ne, &q.known_bits(b)) == Some(true)
            || self.depth > 0 && q.decide_by_facts(Compare::new(IntPredicate::Ne, a, b)) == Some(true)
    }

    /// If both apply one function that never maps two values to the same: those values.
    fn injective_operands(self, a: &InstData, b: &InstData) -> Option<(Value, Value)> {
        let shared = a.flags & b.flags;
        match (a.op, a.operands(), b.operands()) {
            (op, ..) if op != b.op => None,
            (Op::ZExt | Op::SExt, &[x], &[y]) => (self.ty(x) == self.ty(y)).then_some((x, y)),
            (Op::Add | Op::Sub | Op::Xor, &[x, y], &[z, w]) if x == z => Some((y, w)),
            (Op::Add | Op::Sub | Op::Xor, &[x, y], &[z, w]) if y == w => Some((x, z)),
            (Op::Add | Op::Xor, &[x, y], &[z, w]) if x == w => Some((y, z)),
            (Op::Add | Op::Xor, &[x, y], &[z, w]) if y == z => Some((x, w)),
            (Op::Shl | Op::LShr | Op::AShr, &[x, y], &[z, w]) if y == w && !shared.is_empty() => Some((x, z)),
            (Op::Mul, &[x, y], &[z, w]) if y == w && !shared.is_empty() && self.is_non_zero(y) => Some((x, z)),
            _ => None,
        }
    }

    fn is_changed_copy(self, copy: Value, original: Value) -> bool {
        let Some(data) = self.body.def(copy) else { return false };
        match (data.op, data.operands()) {
            (Op::Add | Op::Sub | Op::Xor, &[x, change]) if x == original => self.is_non_zero(change),
            (Op::Add | Op::Xor, &[change, x]) if x == original => self.is_non_zero(change),
            (Op::Mul | Op::Shl, &[x, by]) if x == original && !data.flags.is_empty() => {
                let neutral = u64::from(data.op == Op::Mul);
                self.int(by).is_some_and(|by| by.to_u64() != Some(neutral)) && self.is_non_zero(x)
            }
            (Op::Select, &[_, x, y]) => self.are_different(x, original) && self.are_different(y, original),
            _ => false,
        }
    }

    /// Different offsets from one base, or places inside two objects that exist at the same time.
    fn are_different_pointers(self, a: Value, b: Value) -> bool {
        let [(a, from_a), (b, from_b)] = [a, b].map(|pointer| strip_constant_offsets(self.module, self.body, pointer));
        let is_inside = |base: Value, offset: i64| self.private_extent(base).is_some_and(|size| (offset as u64) < size);
        // Slots whose lifetimes do not overlap may share an address.
        let is_scoped = |base: Value| {
            self.body.users(base).any(|user| self.body[user].intrinsic() == Some(Intrinsic::LifetimeStart))
        };
        if a == b {
            return from_a != from_b;
        }
        !(a.is_const() && b.is_const())
            && is_inside(a, from_a)
            && is_inside(b, from_b)
            && !(is_scoped(a) && is_scoped(b))
    }

    /// The size of a stack slot, of a `byval` copy or of a global variable.
    fn private_extent(self, base: Value) -> Option<u64> {
        let ty = match base {
            Value::Inst(inst) if self.body.block_of(inst) == self.body.entry() => {
                self.body[inst].allocated()?;
                return super::alias::object_size(self.module, self.function, self.body, base);
            }
            Value::Arg(index) => self.function.attrs.param(index as usize).ty(Attr::ByVal)?,
            _ => {
                self.ctx
                    .as_global(base)
                    .map(|id| &self.module[id])
                    .filter(|global| global.variable().is_some())?
                    .value_type
            }
        };
        self.module.layout.has_fixed_size(ty).then(|| self.module.layout.alloc_size(ty))
    }
}
