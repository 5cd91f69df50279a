//! From instructions to expressions.

use passlens_ir::{Block, Flags, Inst, InstData, IntPredicate, Intrinsic, Op, Type, Value};

use super::recurrence::no_wrap_flag;
use super::{Expr, Kind, ScalarEvolution, Scev};
use crate::analysis::Query;
use crate::analysis::gep::Gep;
use crate::analysis::loop_shape::{LoopShape, is_defined_outside};

/// A larger formula is of no use to anyone, and walking it would take long.
const MAX_SIZE: u32 = 48;
/// How many additions may lie between a phi and its next value.
const MAX_CHAIN: usize = 16;
/// How many instructions an extension is moved through.
const MAX_EXTENSION_DEPTH: u32 = 4;

impl ScalarEvolution<'_> {
    /// For the types that have expressions: integers up to 64 bits, and pointers that are plain addresses.
    pub fn width(&self, ty: Type) -> Option<u32> {
        let layout = &self.module.layout;
        let bits = match self.module.ctx.address_space(ty) {
            Some(space) if layout.non_integral_spaces.contains(&space) => None,
            Some(space) => Some(layout.pointer_bits(space)).filter(|&bits| bits == layout.index_bits(space)),
            None => self.module.ctx.int_bits(ty),
        };
        bits.filter(|&bits| bits <= 64)
    }
}

impl Scev<'_> {
    /// The value where it is defined. `None` if its type has no expressions.
    pub fn of(self, value: Value) -> Option<Expr> {
        let bits = self.width(self.body.type_of(value))?;
        if let Some(int) = self.body.ctx.as_int(value) {
            return Some(self.constant(bits, int.low_u64() as i64));
        }
        let formula = || self.formula(value, bits).filter(|&expr| self.size(expr) <= MAX_SIZE);
        Some(self.remember(&self.tables.values, value, || self.unknown(value, bits), formula))
    }

    /// The value as `block` sees it. What an earlier loop has left behind is no recurrence there.
    pub fn seen_from(self, value: Value, block: Block) -> Option<Expr> {
        match self.is_left_behind(value, block) {
            true => Some(self.unknown(value, self.width(self.body.type_of(value))?)),
            false => self.of(value),
        }
    }

    fn is_left_behind(self, value: Value, block: Block) -> bool {
        let home = value.as_inst().and_then(|inst| self.loops.innermost(self.body.block_of(inst)));
        home.is_some_and(|id| !self.loops.contains(id, block))
    }

    pub fn operand(self, inst: Inst, index: usize) -> Option<Expr> {
        self.seen_from(self.body[inst].operand(index), self.body.block_of(inst))
    }

    /// The pointer that the expression of a pointer is an offset from, and whose provenance it has.
    pub fn pointer_base(self, expr: Expr) -> Option<Value> {
        match *self.kind(expr) {
            Kind::Unknown(value) => self.body.ctx.is_ptr(self.body.type_of(value)).then_some(value),
            Kind::Rec(rec) => self.pointer_base(rec.start),
            Kind::Sum(_, ref terms) => terms.iter().find_map(|&(term, _)| self.pointer_base(term)),
            _ => None,
        }
    }

    /// Whether its expansion in front of `inst` would be neither `undef` nor poison.
    pub fn is_defined_at(self, expr: Expr, inst: Inst) -> bool {
        let query = Query::new(self.module, self.function, self.body).with_dominators(&self.dominators).at(inst);
        !self.mentions(expr, &|kind| matches!(*kind, Kind::Unknown(value) if !query.is_never_undef_or_poison(value)))
    }

    pub(super) fn unknown(self, value: Value, bits: u32) -> Expr {
        self.intern(bits, Kind::Unknown(value), value.as_inst().map(|inst| self.body.block_of(inst)))
    }

    fn formula(self, value: Value, bits: u32) -> Option<Expr> {
        let inst = value.as_inst()?;
        let data = &self.body[inst];
        let block = self.body.block_of(inst);
        self.dominators.rank(block)?;
        let operand = |index| self.operand(inst, index);
        let constant = || self.body.ctx.as_int(data.operand(1)).map(|int| int.low_u64());
        let power = || constant().filter(|&amount| amount < bits.into()).map(|amount| 1u64 << amount);
        Some(match data.op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or => self.arithmetic(data, bits, &operand)?,
            Op::Xor if self.body.ctx.as_int(data.operand(1))?.is_all_ones() => self.sum(bits, -1, &[(operand(0)?, -1)]),
            Op::LShr => self.divide(operand(0)?, power()?),
            Op::UDiv => self.divide(operand(0)?, constant().filter(|&by| by != 0)?),
            Op::And => self.masked(constant()?, &operand)?,
            Op::Trunc => self.truncate(operand(0)?, bits),
            Op::PtrToInt => self.as_integer(operand(0).filter(|&address| self.bits(address) == bits)?)?,
            Op::ZExt | Op::SExt => {
                let extend = |signed| self.extended(data.operand(0), bits, signed, block, MAX_EXTENSION_DEPTH);
                let plain = extend(data.op == Op::SExt)?;
                let try_signed = data.flags.contains(Flags::NNEG) && self.as_recurrence(plain).is_none();
                let signed = try_signed.then(|| extend(true)).flatten();
                signed.filter(|&expr| self.as_recurrence(expr).is_some()).unwrap_or(plain)
            }
            Op::GetElementPtr => {
                let gep = Gep::of(self.module, self.body, value)?;
                self.add(operand(0)?, self.gep_offset(&gep, bits, block)?)
            }
            Op::Select if self.body.ctx.is_int(data.ty) => {
                let test = self.body.def(data.operand(0))?;
                let predicate = test.int_predicate().filter(|predicate| !predicate.is_equality())?;
                let (a, b) = (data.operand(1), data.operand(2));
                let pick = [([a, b], predicate), ([b, a], predicate.swapped())];
                self.extreme(pick.iter().find(|(order, _)| test.operands() == order)?.1, operand(1)?, operand(2)?)
            }
            Op::Call => {
                let pick = match data.intrinsic()? {
                    Intrinsic::SMax => IntPredicate::Sgt,
                    Intrinsic::SMin => IntPredicate::Slt,
                    Intrinsic::UMax => IntPredicate::Ugt,
                    Intrinsic::UMin => IntPredicate::Ult,
                    _ => return None,
                };
                self.extreme(pick, operand(0)?, operand(1)?)
            }
            Op::Phi if data.operands().len() == 1 => operand(0)?,
            Op::Phi => self.recurrence_of_phi(inst, bits)?,
            _ => return None,
        })
    }

    /// A running address as a number, which has no base.
    fn as_integer(self, address: Expr) -> Option<Expr> {
        let bits = self.bits(address);
        self.as_recurrence(address)?;
        let base = self.unknown(self.pointer_base(address)?, bits);
        let number = self.intern(bits, Kind::Cast(Op::PtrToInt, base), None);
        Some(self.sum(bits, 0, &[(address, 1), (base, -1), (number, 1)]))
    }

    fn arithmetic(self, data: &InstData, bits: u32, operand: &dyn Fn(usize) -> Option<Expr>) -> Option<Expr> {
        Some(match data.op {
            Op::Add => self.add(operand(0)?, operand(1)?),
            Op::Or if data.flags.contains(Flags::DISJOINT) => self.add(operand(0)?, operand(1)?),
            Op::Sub => self.sub(operand(0)?, operand(1)?),
            Op::Mul => self.mul(operand(0)?, operand(1)?),
            Op::Shl => {
                let amount = self.body.ctx.as_int(data.operand(1))?;
                let amount = amount.below(amount.bits().min(bits))?;
                self.scale(operand(0)?, 1 << amount)
            }
            _ => return None,
        })
    }

    /// Rounding down to a power of two, or keeping the low bits of a recurrence that has no others.
    fn masked(self, mask: u64, operand: &dyn Fn(usize) -> Option<Expr>) -> Option<Expr> {
        let dropped = mask.trailing_zeros();
        let top = 64 - mask.leading_zeros();
        if mask == 0 || mask.count_ones() != top - dropped {
            return None;
        }
        let value = operand(0)?;
        let bits = self.bits(value);
        let low = match top == bits || self.bounds(value).unsigned.fits(top, false) {
            true => value,
            false if dropped > 0 => self.intern(bits, Kind::Cast(Op::ZExt, self.truncate(value, top)), None),
            false => return None,
        };
        Some(self.scale(self.divide(low, 1 << dropped), 1 << dropped))
    }

    fn gep_offset(self, gep: &Gep, bits: u32, block: Block) -> Option<Expr> {
        let scaled = |&(index, scale)| Some((self.extended(index, bits, true, block, MAX_EXTENSION_DEPTH)?, scale));
        Some(self.sum(bits, gep.offset, &gep.scaled.iter().map(scaled).collect::<Option<Vec<_>>>()?))
    }

    /// The extension of a value. Arithmetic that would be poison if it wrapped can be done in the wide type.
    fn extended(self, value: Value, bits: u32, signed: bool, block: Block, depth: u32) -> Option<Expr> {
        let narrow = self.seen_from(value, block)?;
        let through_flags = || {
            let inst = value.as_inst().filter(|_| depth > 0 && !self.is_left_behind(value, block))?;
            let data = &self.body[inst];
            let widen = |operand| self.extended(operand, bits, signed, self.body.block_of(inst), depth - 1);
            if data.flags.intersects(no_wrap_flag(signed) | Flags::DISJOINT) {
                return self.arithmetic(data, bits, &|index| widen(data.operand(index)));
            }
            let shape = self.shape(self.loops.innermost(self.body.block_of(inst))?)?;
            let (start, _) = shape.start_and_next(self.body, inst)?;
            let rec = self.as_affine(narrow, shape.id).filter(|_| self.is_poison_once_wrapped(value, shape, signed))?;
            Some(self.recurrence(widen(start)?, self.resize(rec.step, bits, true), shape.id))
        };
        // Outside loops, keeping the extension whole lets guards on the narrow value apply.
        let varies = self.mentions(narrow, &|kind| matches!(kind, Kind::Rec(_)));
        let distributed = (varies && bits > self.bits(narrow)).then(through_flags).flatten();
        Some(distributed.unwrap_or_else(|| self.resize(narrow, bits, signed)))
    }

    fn recurrence_of_phi(self, phi: Inst, bits: u32) -> Option<Expr> {
        let shape = self.shape(self.loops.innermost(self.body.block_of(phi))?)?;
        let (start, next) = shape.start_and_next(self.body, phi)?;
        let Some(step) = self.step_of_chain(phi, next, shape, bits) else {
            // A phi that trails a counter by one iteration, and starts where that would have been.
            let ahead = self.as_affine(self.seen_from(next, shape.latch)?, shape.id)?;
            let start = self.seen_from(start, shape.header)?;
            return (self.add(start, ahead.step) == ahead.start).then(|| self.recurrence(start, ahead.step, shape.id));
        };
        let is_regular = self.is_invariant(step, shape.id) || self.as_affine(step, shape.id).is_some();
        is_regular.then(|| Some(self.recurrence(self.seen_from(start, shape.header)?, step, shape.id)))?
    }

    /// All that is added to `phi` on the way to `next`.
    pub(super) fn step_of_chain(self, phi: Inst, next: Value, shape: LoopShape, bits: u32) -> Option<Expr> {
        let mut chain = Vec::new();
        if !self.find_chain(phi, next, shape, &mut chain, &mut (2 * MAX_CHAIN)) {
            return None;
        }
        let added = |(inst, from): (Inst, usize)| match self.body[inst].op {
            Op::GetElementPtr => {
                let gep = Gep::of(self.module, self.body, inst.into())?;
                Some((self.gep_offset(&gep, bits, self.body.block_of(inst))?, 1))
            }
            op => Some((self.operand(inst, 1 - from)?, if op == Op::Sub { -1 } else { 1 })),
        };
        Some(self.sum(bits, 0, &chain.into_iter().map(added).collect::<Option<Vec<_>>>()?))
    }

    /// Collects the additions that lead from `phi` to `value`, each with the operand that the way goes through.
    fn find_chain(
        self,
        phi: Inst,
        value: Value,
        shape: LoopShape,
        chain: &mut Vec<(Inst, usize)>,
        fuel: &mut usize,
    ) -> bool {
        if value == phi.into() {
            return true;
        }
        let in_loop = !is_defined_outside(self.body, &self.loops, shape.id, value);
        let Some(inst) = value.as_inst().filter(|_| in_loop && *fuel > 0) else { return false };
        *fuel -= 1;
        let data = &self.body[inst];
        let ways = match data.op {
            Op::Add => 2,
            Op::Or if data.flags.contains(Flags::DISJOINT) => 2,
            Op::Sub | Op::GetElementPtr => 1,
            _ => 0,
        };
        let way = (0..ways).find(|&index| self.find_chain(phi, data.operand(index), shape, chain, fuel));
        chain.extend(way.map(|index| (inst, index)));
        way.is_some()
    }
}
