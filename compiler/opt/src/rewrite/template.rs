//! Makes the result of a rule whose pattern has matched.
//!
//! Types are inferred, and a result whose types do not fit makes the rule fail. So does a constant that would be
//! poison, which is how `C +nuw D` says that the sum must not wrap.

use passlens_ir::{ApFloat, ApInt, Const, Flags, InstData, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::Plan;
use super::matcher::{Match, has_flag_argument};
use super::syntax::{Function, Kind, Node, NodeId, Predicate, Word};
use crate::analysis::fold::{checked_operation, each_lane, int_intrinsic, is_fully_defined};

/// The flags that an operation can have.
pub fn possible_flags(kind: Kind) -> Flags {
    match kind {
        Kind::Op(Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc) => Flags::NO_WRAP,
        Kind::Op(Op::UDiv | Op::SDiv | Op::LShr | Op::AShr) => Flags::EXACT,
        Kind::Op(Op::Or) => Flags::DISJOINT,
        Kind::Op(Op::ZExt | Op::UiToFp) => Flags::NNEG,
        Kind::Op(op) if op.is_float_binary() || op == Op::FNeg => Flags::FAST,
        Kind::Compare(predicate) if predicate.op() == Op::FCmp => Flags::FAST,
        Kind::Compare(_) => Flags::SAMESIGN,
        Kind::Intrinsic(intrinsic) if has_flag_argument(intrinsic) => Flags::NSW,
        Kind::Intrinsic(intrinsic) if (Intrinsic::FAbs..=Intrinsic::LdExp).contains(&intrinsic) => Flags::FAST,
        _ => Flags::empty(),
    }
}

impl Match<'_> {
    /// Unless its guards say otherwise, a rule must not add more instructions than it leaves dead.
    pub(super) fn finish(&self, plan: &mut Plan) -> Option<Value> {
        let pattern = self.pattern;
        if !pattern.guards.iter().all(|&guard| self.holds(plan, guard) == Some(true)) {
            return None;
        }
        let result = self.build(plan, pattern.result, Some(plan.root.ty))?;
        if self.unshielded != 0 && !plan.inputs(result).into_iter().all(|input| plan.poisons_root(input)) {
            return None;
        }
        let says = |word| pattern.guards.iter().any(|&guard| pattern.nodes[guard].kind == Kind::Word(word));
        let allowance = i32::from(says(Word::Grows)) - i32::from(says(Word::Shrinks));
        (!plan.is_new(result) || plan.growth(result) <= allowance && self.keeps_bounds_check(plan)).then_some(result)
    }

    /// A verifier learns nothing about an index from a test of what the index was computed from.
    fn keeps_bounds_check(&self, plan: &mut Plan) -> bool {
        let root = plan.root;
        let nodes = &self.pattern.nodes;
        let is_looked_through = |&&arg: &&NodeId| !nodes[arg].is_constant && !nodes[arg].args.is_empty();
        root.int_predicate().is_none_or(|predicate| predicate.is_equality())
            || (nodes[self.pattern.root].args.iter().filter(is_looked_through))
                .all(|&arg| plan.q.body.has_one_use(self.values[arg]) || plan.may_compare_copy(self.values[arg]))
    }

    /// The type that a node has by itself. A constant gives way to a value beside it.
    pub(super) fn type_of(&self, plan: &Plan, id: NodeId) -> Option<Type> {
        let ctx = plan.q.ctx;
        let node = &self.pattern.nodes[id];
        match (node.kind, node.same_as) {
            (_, Some(source)) => Some(plan.q.ty(self.values[source])),
            (Kind::Op(op), _) if op.is_cast() => self.type_of(plan, *node.args.get(1)?),
            (Kind::Op(Op::Select), _) => self.common_type(plan, &node.args[1..], None),
            (Kind::Compare(_), _) => Some(ctx.with_scalar(self.common_type(plan, &node.args, None)?, Type::I1)),
            (Kind::Field(index), _) => {
                let ty =
                    self.type_of(plan, node.args[0]).map(|ty| ctx.struct_body(ty).map_or(ty, |pair| pair.fields[0]))?;
                Some(if index == 0 { ty } else { ctx.with_scalar(ty, Type::I1) })
            }
            (Kind::Function(Function::Bits | Function::SignBits), _) => None,
            (Kind::Intrinsic(Intrinsic::SCmp | Intrinsic::UCmp), _) => None,
            _ => self.common_type(plan, &node.args, None),
        }
    }

    pub(super) fn common_type(&self, plan: &Plan, args: &[NodeId], expected: Option<Type>) -> Option<Type> {
        let among = |constants: bool| {
            let chosen = args.iter().filter(|&&arg| self.pattern.nodes[arg].is_constant == constants);
            chosen.copied().find_map(|arg| self.type_of(plan, arg))
        };
        expected.or_else(|| among(false)).or_else(|| among(true))
    }

    /// The matched instruction that `node` repeats, if it computes exactly that.
    pub(super) fn reusable(&self, node: &Node) -> Option<Value> {
        let source = node.same_as?;
        let first =
            std::iter::successors(Some(source), |&id| self.pattern.nodes[id].args.iter().copied().min()).last()?;
        let subtree = u32::MAX >> (31 - source) & u32::MAX << first;
        let is_shielded = self.pattern.shielded >> source & 1 == 1 || self.unshielded != 0;
        let differs = self.inverted >> source & 1 == 1 || is_shielded && self.impure & subtree != 0;
        (node.args.is_empty() || !differs).then_some(self.values[source])
    }

    pub(super) fn build(&self, plan: &mut Plan, id: NodeId, expected: Option<Type>) -> Option<Value> {
        let ctx = plan.q.ctx;
        let node = &self.pattern.nodes[id];
        // A cast that is written alike can still be to another type.
        let fits = |&value: &Value| node.args.is_empty() || expected.is_none_or(|ty| ty == plan.ty(value));
        let value = match self.reusable(node).filter(fits) {
            Some(value) if node.is_constant => match expected.filter(|&ty| ty != plan.ty(value)) {
                Some(ty) => {
                    let bits = ctx.scalar_int_bits(ty)?;
                    map_ints(plan, ty, value, &|int| (int.active_bits() <= bits).then(|| int.zext_or_trunc(bits)))?
                }
                None => value,
            },
            Some(value) => value,
            None if node.args.is_empty() => self.literal(plan, node.kind, expected?)?.into(),
            None => self.operation_result(plan, node, expected)?,
        };
        let is_broken = node.is_constant && !node.args.is_empty() && !is_fully_defined(ctx, value.as_const()?);
        (!is_broken && plan.admits(value) && expected.is_none_or(|ty| ty == plan.ty(value))).then_some(value)
    }

    fn literal(&self, plan: &Plan, kind: Kind, ty: Type) -> Option<Const> {
        let ctx = plan.q.ctx;
        let bits = || ctx.scalar_int_bits(ty);
        Some(match kind {
            Kind::Int(0) | Kind::Word(Word::False) => ctx.zero(ty),
            Kind::Int(number) => (ApInt::from_i64(64, number).signed_bits() <= bits()?).then(|| ctx.int(ty, number))?,
            Kind::Float(number) => ctx.float(ty, ApFloat::from_f64(ctx.scalar_float_kind(ty)?, number)),
            Kind::Word(Word::True) => (bits()? == 1).then(|| ctx.int(ty, 1))?,
            Kind::Word(Word::Min) => ctx.big_int(ty, ApInt::signed_min(bits()?)),
            Kind::Word(Word::Max) => ctx.big_int(ty, ApInt::signed_max(bits()?)),
            Kind::Word(Word::Nan) => ctx.float(ty, ApFloat::nan(ctx.scalar_float_kind(ty)?)),
            Kind::Word(Word::Poison) => ctx.poison(ty),
            Kind::Word(Word::Undef) => ctx.undef(ty),
            Kind::Word(Word::Width) => count(plan, ty, ctx.scalar_int_bits(plan.working_type())?)?,
            _ => return None,
        })
    }

    /// Then `&&` and `||` in the result need not hide poison either.
    fn matched_only_plain_logic(&self) -> bool {
        let has = |wanted: fn(Kind) -> bool| self.pattern.order.iter().any(|&id| wanted(self.pattern.nodes[id].kind));
        self.logical == 0 && has(|kind| matches!(kind, Kind::Logic(_))) && !has(|kind| kind == Kind::Op(Op::Select))
    }

    /// The flags of a new instruction. A float operation gets those that all the matched ones have.
    fn flags_for(&self, node: &Node) -> Flags {
        let mut inherited = node.inherited | possible_flags(node.kind) & Flags::FAST;
        let mut offered = Flags::empty();
        for &id in self.pattern.order.iter().filter(|&&id| !self.pattern.nodes[id].is_constant) {
            let kind = self.pattern.nodes[id].kind;
            let is_sign_change = kind == Kind::Op(Op::FNeg) || kind == Kind::Intrinsic(Intrinsic::FAbs);
            let possible =
                if is_sign_change && id != self.pattern.root { Flags::empty() } else { possible_flags(kind) };
            // A flag that a select could hide says nothing about the whole.
            let is_hidden = self.unshielded != 0 || self.pattern.shielded >> id & 1 == 1;
            inherited -= possible - if is_hidden { self.flags[id] - Flags::POISONING } else { self.flags[id] };
            offered |= possible;
        }
        if node.is_constant { node.flags } else { node.flags | inherited & offered }
    }

    fn operation_result(&self, plan: &mut Plan, node: &Node, expected: Option<Type>) -> Option<Value> {
        let ctx = plan.q.ctx;
        let args = &node.args[..];
        let flags = self.flags_for(node);
        let all = |plan: &mut Plan, args: &[NodeId], ty: Type| -> Option<SmallVec<[Value; 3]>> {
            args.iter().map(|&arg| self.build(plan, arg, Some(ty))).collect()
        };
        Some(match node.kind {
            Kind::Function(function) => self.function_result(plan, function, args[0], expected)?,
            Kind::Op(op) if op.is_cast() => {
                let ty = args.get(1).map_or(expected, |&model| self.type_of(plan, model))?;
                let source = self.build(plan, args[0], None)?;
                conversion(plan, op, flags, source, ty)?
            }
            Kind::Op(Op::Select) => {
                let ty = self.common_type(plan, &args[1..], expected)?;
                let condition = self.build(plan, args[0], None)?;
                let arms = all(plan, &args[1..], ty)?;
                if ![Type::I1, ctx.with_scalar(ty, Type::I1)].contains(&plan.ty(condition)) {
                    return None;
                }
                plan.select(condition, arms[0], arms[1])
            }
            Kind::Compare(predicate) => {
                let literal_type = || ctx.with_scalar(expected.unwrap_or(Type::I1), Type::I64);
                let ty = self.common_type(plan, args, None).unwrap_or_else(literal_type);
                let sides = all(plan, args, ty)?;
                match (self.resolve(predicate)?, ctx.scalar_float_kind(ty)) {
                    (Predicate::Int(predicate), None) => plan.icmp(predicate, sides[0], sides[1]),
                    (Predicate::Float(predicate), Some(_)) => plan.fcmp(predicate, flags, sides[0], sides[1]),
                    _ => return None,
                }
            }
            Kind::Field(index) => {
                let pair = self.build(plan, args[0], None)?;
                plan.extract_value(pair, &[index])
            }
            Kind::Intrinsic(intrinsic) => {
                let is_three_way = matches!(intrinsic, Intrinsic::SCmp | Intrinsic::UCmp);
                let keeps_type = !is_three_way && checked_operation(intrinsic).is_none();
                let ty = self.common_type(plan, args, expected.filter(|_| keeps_type))?;
                let mut values = all(plan, args, ty)?;
                if has_flag_argument(intrinsic) {
                    values.push(if flags.contains(Flags::NSW) { Value::TRUE } else { Value::FALSE });
                }
                intrinsic_result(plan, intrinsic, flags, if is_three_way { expected? } else { ty }, &values)?
            }
            Kind::Op(op) | Kind::Logic(op) => {
                let ty = self.common_type(plan, args, expected)?;
                let values = all(plan, args, ty)?;
                match op {
                    _ if op.is_int_binary() && ctx.scalar_int_bits(ty).is_none() => return None,
                    _ if possible_flags(node.kind) == Flags::FAST && ctx.scalar_float_kind(ty).is_none() => {
                        return None;
                    }
                    _ if node.kind == Kind::Logic(op) && !self.matched_only_plain_logic() => {
                        plan.logic(op, values[0], values[1])
                    }
                    Op::Xor if self.pattern.nodes[args[1]].kind == Kind::Int(-1) => plan.not(values[0]),
                    _ => plan.add(InstData::new(op, ty, &values).with_flags(flags)),
                }
            }
            _ => return None,
        })
    }

    fn function_result(
        &self,
        plan: &mut Plan,
        function: Function,
        arg: NodeId,
        expected: Option<Type>,
    ) -> Option<Value> {
        let q = plan.q;
        let node = &self.pattern.nodes[arg];
        let own_type = self.type_of(plan, arg).or(expected);
        let value = node.same_as.map(|source| self.values[source]).or_else(|| self.build(plan, arg, own_type))?;
        let ty = expected.unwrap_or(plan.ty(value));
        match function {
            _ if plan.is_new(value) => None,
            Function::Bits => count(plan, ty, q.width(value)?).map(Value::from),
            Function::SignBits => count(plan, ty, q.sign_bits(value)).map(Value::from),
            Function::Zeros | Function::Ones if q.ctx.scalar_int_bits(ty)? == q.width(value)? => {
                let known = q.known_bits(value);
                Some(plan.int(ty, if function == Function::Zeros { known.zero } else { known.one }))
            }
            Function::Log2 => {
                let bits = q.ctx.scalar_int_bits(ty)?;
                map_ints(plan, ty, value, &|int| {
                    int.exact_log2().filter(|&log| log < bits).map(|log| ApInt::new(bits, log.into()))
                })
            }
            Function::Inverse if q.ctx.scalar_int_bits(ty).is_some() => map_ints(plan, ty, value, &odd_inverse),
            Function::Inverse => {
                let invert = |ty, lanes: &[Const]| Some(q.ctx.float(ty, q.ctx.as_float(lanes[0])?.exact_inverse()?));
                each_lane(q.ctx, ty, &[value.as_const()?], &invert).map(Value::from)
            }
            Function::Not if q.is_bool(value) => Some(plan.not(value)),
            _ => None,
        }
    }
}

/// A number of bits as a constant, if the type can hold it.
fn count(plan: &Plan, ty: Type, count: u32) -> Option<Const> {
    (count.checked_shr(plan.q.ctx.scalar_int_bits(ty)?).unwrap_or(0) == 0).then(|| plan.q.ctx.int(ty, count.into()))
}

fn map_ints(plan: &Plan, ty: Type, value: Value, map: &dyn Fn(&ApInt) -> Option<ApInt>) -> Option<Value> {
    let ctx = plan.q.ctx;
    let constant = value.as_const()?;
    if ctx.with_scalar(plan.ty(value), Type::I1) != ctx.with_scalar(ty, Type::I1) && ctx.only_lane(constant).is_none() {
        return None;
    }
    let bits = ctx.scalar_int_bits(ty)?;
    let lane = |ty, lanes: &[Const]| {
        map(ctx.as_int(lanes[0])?).filter(|int| int.bits() == bits).map(|int| ctx.big_int(ty, int))
    };
    each_lane(ctx, ty, &[ctx.only_lane(constant).unwrap_or(constant)], &lane).map(Value::from)
}

/// The number that an odd one multiplies to 1. Each step of Newton's method doubles the bits that are right.
fn odd_inverse(odd: &ApInt) -> Option<ApInt> {
    let step = |guess: ApInt, _| guess.mul(&odd.mul(&guess).neg().add_i64(2));
    (odd.bit(0) && odd.bits() <= 256).then(|| (0..odd.bits().ilog2() + 1).fold(odd.clone(), step))
}

/// `zext` and `sext` truncate where they must. A cast to the same type is none.
fn conversion(plan: &mut Plan, op: Op, flags: Flags, source: Value, ty: Type) -> Option<Value> {
    let ctx = plan.q.ctx;
    let from = plan.ty(source);
    if from == ty {
        return Some(source);
    }
    let ints = ctx.scalar_int_bits(from).zip(ctx.scalar_int_bits(ty));
    let floats = ctx.scalar_float_kind(from).zip(ctx.scalar_float_kind(ty));
    let is_valid = match op {
        Op::ZExt | Op::SExt if ints?.0 > ints?.1 => return conversion(plan, Op::Trunc, Flags::empty(), source, ty),
        Op::ZExt | Op::SExt => true,
        Op::Trunc => ints?.0 > ints?.1,
        Op::FpExt => floats?.0.bits() < floats?.1.bits(),
        Op::FpTrunc => floats?.0.bits() > floats?.1.bits(),
        Op::SiToFp | Op::UiToFp => ctx.scalar_int_bits(from).is_some() && ctx.scalar_float_kind(ty).is_some(),
        Op::FpToSi | Op::FpToUi => ctx.scalar_float_kind(from).is_some() && ctx.scalar_int_bits(ty).is_some(),
        _ => false,
    };
    let same_shape = ctx.with_scalar(from, Type::I1) == ctx.with_scalar(ty, Type::I1);
    (is_valid && same_shape).then(|| plan.add(InstData::new(op, ty, &[source]).with_flags(flags)))
}

fn intrinsic_result(plan: &mut Plan, intrinsic: Intrinsic, flags: Flags, ty: Type, args: &[Value]) -> Option<Value> {
    let ctx = plan.q.ctx;
    let source = plan.ty(args[0]);
    if intrinsic >= Intrinsic::FAbs {
        return ctx.scalar_float_kind(ty).map(|_| plan.call_with(intrinsic, flags, ty, args));
    }
    let bits = ctx.scalar_int_bits(source).and(ctx.scalar_int_bits(ty))?;
    let is_valid = match intrinsic {
        Intrinsic::BSwap => bits % 16 == 0,
        Intrinsic::SCmp | Intrinsic::UCmp => bits > 1 && ctx.with_scalar(source, ctx.int_type(bits)) == ty,
        _ => true,
    };
    if !is_valid {
        return None;
    }
    if checked_operation(intrinsic).is_some() {
        return Some(plan.call(intrinsic, ctx.struct_type(&[ty, ctx.with_scalar(ty, Type::I1)]), args));
    }
    match args.iter().map(|&arg| ctx.as_int(arg)).collect::<Option<SmallVec<[_; 3]>>>() {
        Some(ints) => Some(plan.int(ty, int_intrinsic(intrinsic, &ints, bits)??)),
        None => Some(plan.call(intrinsic, ty, args)),
    }
}
