//! Matches a pattern against instructions, trying each way in which they can be read.
//!
//! Operands of commutative operations and comparisons go either way round, and a select also reads with its comparison
//! inverted. Below the root, `or disjoint` is a sum, a shift by a constant a product, `zext nneg` a `sext`, and
//! `x < C` is `x <= C - 1`.

use passlens_ir::{ApFloat, ApInt, ConstData, Flags, FloatPredicate, InstData, IntPredicate, Intrinsic, Op, Value};

use super::Plan;
use super::syntax::{Change, Kind, Node, NodeId, PREDICATE_LETTERS, Parsed, Parser, Predicate, Word};
use crate::analysis::poison::has_poisoning_annotations;
use crate::analysis::{Compare, Query};

const MAX_PATTERN: usize = 32;

pub struct Pattern {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub result: NodeId,
    pub guards: Vec<NodeId>,
    /// The nodes to match, each after its parent.
    pub order: Vec<NodeId>,
    /// The nodes in an arm of a select, whose poison the root may not see.
    pub shielded: u32,
    /// Nothing in the rule makes poison, so it also holds for `&&` and `||` if the result's inputs are safe.
    pub is_poison_free: bool,
}

impl Pattern {
    pub fn parse(identity: &str) -> Parsed<Self> {
        let mut parser = Parser::new(identity);
        let root = parser.expression()?;
        parser.expect("=>")?;
        let result = parser.expression()?;
        let mut guards = Vec::new();
        while parser.eat(if guards.is_empty() { "if " } else { "," }) {
            guards.push(parser.expression()?);
        }
        let mut tree = parser.finish()?;
        if root >= MAX_PATTERN {
            return Err("the pattern is too large".into());
        }
        let mut order = Vec::with_capacity(root + 1);
        let mut shielded = 0u32;
        let mut work = vec![root];
        while let Some(id) = work.pop() {
            order.push(id);
            let node = &tree.nodes[id];
            for (index, &arg) in node.args.iter().enumerate().rev().filter(|_| !node.is_constant) {
                let is_arm = index > 0 && matches!(node.kind, Kind::Op(Op::Select) | Kind::Logic(_));
                shielded |= u32::from(is_arm || shielded >> id & 1 == 1) << arg;
                work.push(arg);
            }
        }
        for id in 0..tree.nodes.len() {
            let is_letter = matches!(tree.nodes[id].kind, Kind::Variable(_) | Kind::Constant(_));
            if is_letter || id > root && !tree.nodes[id].is_constant {
                let first = order[1..].iter().copied().find(|&other| tree.are_equal(id, other));
                if is_letter && first.is_none() {
                    return Err("a letter is not in the pattern".into());
                }
                tree.nodes[id].same_as = first.filter(|&first| first != id);
            }
        }
        let makes_poison = |node: &Node| {
            let by_variable = || !tree.nodes[node.args[1]].is_constant;
            let is_partial =
                matches!(node.kind, Kind::Op(op) if (op.is_shift() || op.is_int_division()) && by_variable());
            !node.is_constant && (is_partial || !(node.flags | node.inherited).is_empty())
        };
        let is_poison_free = !tree.nodes[..=result].iter().any(makes_poison);
        Ok(Self { nodes: tree.nodes, root, result, guards, order, shielded, is_poison_free })
    }
}

impl Predicate {
    pub fn op(self) -> Op {
        if matches!(self, Self::Float(_) | Self::Letter(b'F', _)) { Op::FCmp } else { Op::ICmp }
    }
}

/// What the nodes of a pattern stand for. The masks have a bit for each node.
pub struct Match<'p> {
    pub pattern: &'p Pattern,
    pub values: [Value; MAX_PATTERN],
    pub flags: [Flags; MAX_PATTERN],
    /// For each of [`PREDICATE_LETTERS`]: the node that chose it, and the choice.
    predicates: [Option<(NodeId, Predicate)>; 4],
    /// A comparison that is read as its inverse.
    pub inverted: u32,
    /// Can be poison where the pattern, as written, is not.
    pub impure: u32,
    /// A select that is read as `&&` or `||`.
    pub logical: u32,
    /// A select that is read as `&` or `|`, which would not hide poison as it does.
    pub unshielded: u32,
}

fn set_bit(mask: &mut u32, id: NodeId, value: bool) {
    *mask = *mask & !(1 << id) | u32::from(value) << id;
}

pub fn has_flag_argument(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz)
}

impl<'p> Match<'p> {
    pub fn run(pattern: &'p Pattern, plan: &mut Plan) -> Option<Value> {
        let (values, flags) = ([Value::FALSE; MAX_PATTERN], [Flags::empty(); MAX_PATTERN]);
        let mut state =
            Self { pattern, values, flags, predicates: [None; 4], inverted: 0, impure: 0, logical: 0, unshielded: 0 };
        state.operation(plan, 0, plan.root)
    }

    fn slot(letter: u8) -> usize {
        PREDICATE_LETTERS.iter().position(|&known| known == letter).unwrap_or(0)
    }

    /// With any letter replaced by what it has matched.
    pub fn resolve(&self, predicate: Predicate) -> Option<Predicate> {
        let Predicate::Letter(letter, change) = predicate else { return Some(predicate) };
        Some(match (self.predicates[Self::slot(letter)]?.1, change) {
            (Predicate::Int(int), Change::Inverse) => Predicate::Int(int.inverse()),
            (Predicate::Float(float), Change::Inverse) => Predicate::Float(float.inverse()),
            (Predicate::Int(int), Change::Signed | Change::Unsigned) => {
                Predicate::Int(int.with_signedness(change == Change::Signed))
            }
            (unchanged, _) => unchanged,
        })
    }

    /// Matches the nodes from `at` on, and then tries the guards and the result.
    fn step(&mut self, plan: &mut Plan, mut at: usize) -> Option<Value> {
        let q = plan.q;
        while let Some(&id) = self.pattern.order.get(at) {
            let node = &self.pattern.nodes[id];
            let value = self.values[id];
            let matches = match (node.kind, node.same_as) {
                (Kind::Variable(_), Some(first)) => self.values[first] == value,
                (Kind::Variable(letter), None) => !matches!(letter, b'p'..=b'r') || q.is_bool(value),
                _ if node.is_constant => self.constant(plan, id, value).is_some(),
                _ => return self.operation(plan, at, q.body.def(value)?),
            };
            if !matches {
                return None;
            }
            at += 1;
        }
        let result = self.finish(plan);
        if result.is_none() {
            plan.clear();
        }
        result
    }

    /// A poison lane matches any number.
    fn constant(&mut self, plan: &mut Plan, id: NodeId, value: Value) -> Option<()> {
        let q = plan.q;
        let node = &self.pattern.nodes[id];
        let constant = value.as_const()?;
        let lanes = q.ctx.const_operands(constant);
        set_bit(&mut self.impure, id, lanes.iter().any(|&lane| q.ctx.is_poison(lane)));
        let matches = match node.kind {
            Kind::Constant(_) if node.same_as.is_none() => {
                self.values[id] = numbers(q, value)?;
                true
            }
            Kind::Int(0) => q.is_zero(value),
            Kind::Int(number) => q.int(value)?.to_i64() == Some(number),
            Kind::Float(number) => q.float(value).is_some_and(|float| float == ApFloat::from_f64(float.kind, number)),
            Kind::Word(Word::Nan) => q.float(value)?.is_nan(),
            Kind::Word(Word::Undef) => q.ctx.is_undef_or_poison(value),
            Kind::Word(Word::Poison) => q.ctx.is_poison(value),
            Kind::Word(Word::Min) => q.int(value)?.is_signed_min(),
            Kind::Word(Word::Max) => q.int(value)?.is_signed_max(),
            _ => {
                let wanted = self.build(plan, id, Some(q.ty(value)))?.as_const()?;
                let agrees = |(index, &lane)| q.ctx.is_poison(lane) || q.ctx.member(wanted, index as u64) == Some(lane);
                wanted == constant || self.impure >> id & 1 == 1 && lanes.iter().enumerate().all(agrees)
            }
        };
        matches.then_some(())
    }

    fn operation(&mut self, plan: &mut Plan, at: usize, data: &InstData) -> Option<Value> {
        let q = plan.q;
        let id = self.pattern.order[at];
        let node = &self.pattern.nodes[id];
        let is_inner = at > 0;
        let mut flags = data.flags;
        let mut operands = data.operands();
        let rewritten;
        let mut commutes = data.op.is_commutative();
        let mut is_select_for_logic = false;
        match node.kind {
            Kind::Compare(predicate) if predicate.op() == data.op => {}
            Kind::Op(op) | Kind::Logic(op) if op == data.op => {
                if matches!(node.kind, Kind::Logic(_)) && !q.is_bool(operands[0]) {
                    return None;
                }
            }
            Kind::Op(op @ (Op::And | Op::Or)) | Kind::Logic(op) if data.op == Op::Select => {
                let (_, a, b) = q.logic_of(data).filter(|&(found, ..)| found == op)?;
                commutes = node.kind == Kind::Op(op);
                if commutes && !self.pattern.is_poison_free {
                    return None;
                }
                rewritten = [a, b];
                (operands, is_select_for_logic) = (&rewritten, true);
            }
            Kind::Op(Op::Add) if is_inner && flags.contains(Flags::DISJOINT) => flags = Flags::NO_WRAP,
            Kind::Op(Op::SExt) if is_inner && data.op == Op::ZExt && flags.contains(Flags::NNEG) => {}
            Kind::Op(Op::Mul) if is_inner && data.op == Op::Shl => {
                let amount = q.ctx.as_splat_int(operands[1])?;
                let factor = ApInt::one_bit(amount.bits(), amount.below(amount.bits())?);
                if factor.is_negative() {
                    flags -= Flags::NSW;
                }
                rewritten = [operands[0], q.ctx.big_int(data.ty, factor).into()];
                (operands, commutes) = (&rewritten, true);
            }
            Kind::Field(index) if data.op == Op::ExtractValue && data.indices() == [index] => {}
            Kind::Intrinsic(intrinsic) if data.intrinsic() == Some(intrinsic) && data.op == Op::Call => {
                if data.operands().len() != data.args().len() + 1 || data.args().len() < node.args.len() {
                    return None;
                }
                flags.set(Flags::NSW, has_flag_argument(intrinsic) && operands[1] != Value::FALSE);
                commutes = intrinsic.is_commutative();
            }
            _ => return None,
        }
        if !flags.contains(node.flags) {
            return None;
        }
        self.flags[id] = flags;
        let has_more = (flags | data.flags).intersects(Flags::POISONING - node.flags)
            || data.op == Op::Call && has_poisoning_annotations(data);
        let hides_less = matches!(node.kind, Kind::Logic(_)) && !is_select_for_logic
            || is_select_for_logic && q.ctx.is_vector(data.ty);
        set_bit(&mut self.impure, id, has_more || hides_less);
        set_bit(&mut self.logical, id, is_select_for_logic);
        set_bit(&mut self.unshielded, id, is_select_for_logic && commutes);
        match node.kind {
            Kind::Compare(wanted) => self.comparison(plan, at, wanted, data),
            Kind::Op(Op::Select) => self.select(plan, at, operands),
            _ => self.descend(plan, at, operands).or_else(|| {
                let swapped = commutes.then(|| [operands[1], operands[0], operands[operands.len().min(3) - 1]])?;
                self.descend(plan, at, &swapped)
            }),
        }
    }

    fn descend(&mut self, plan: &mut Plan, at: usize, operands: &[Value]) -> Option<Value> {
        for (&arg, &operand) in self.pattern.nodes[self.pattern.order[at]].args.iter().zip(operands) {
            self.values[arg] = operand;
        }
        self.step(plan, at + 1)
    }

    fn select(&mut self, plan: &mut Plan, at: usize, operands: &[Value]) -> Option<Value> {
        let condition = self.pattern.nodes[self.pattern.order[at]].args[0];
        set_bit(&mut self.inverted, condition, false);
        self.descend(plan, at, operands).or_else(|| {
            if !matches!(self.pattern.nodes[condition].kind, Kind::Compare(_)) {
                return None;
            }
            set_bit(&mut self.inverted, condition, true);
            self.descend(plan, at, &[operands[0], operands[2], operands[1]])
        })
    }

    fn comparison(&mut self, plan: &mut Plan, at: usize, wanted: Predicate, data: &InstData) -> Option<Value> {
        let holds = self.inverted >> self.pattern.order[at] & 1 == 0;
        let Some(compare) = Compare::of(data).map(|compare| compare.with_outcome(holds)) else {
            let found = data.float_predicate().map(|found| if holds { found } else { found.inverse() })?;
            let (a, b) = (data.operand(0), data.operand(1));
            let mut attempt = |found: FloatPredicate, operands: [Value; 2]| {
                self.reading(plan, at, wanted, Predicate::Float(found), operands)
            };
            return attempt(found, [a, b]).or_else(|| attempt(found.swapped(), [b, a]));
        };
        if let Some(result) = self.int_readings(plan, at, wanted, compare) {
            return Some(result);
        }
        let Predicate::Int(exactly) = wanted else { return None };
        if exactly.is_equality() || compare.predicate.is_equality() || at == 0 && plan.may_build() {
            return None;
        }
        if exactly.is_signed() != compare.predicate.is_signed() {
            let twin = Compare { predicate: compare.predicate.with_signedness(exactly.is_signed()), ..compare };
            return data.flags.contains(Flags::SAMESIGN).then(|| self.int_readings(plan, at, wanted, twin))?;
        }
        let differs = exactly.holds_when_equal() != compare.predicate.holds_when_equal();
        let restated = differs.then(|| plan.q.with_other_strictness(compare))??;
        self.int_readings(plan, at, wanted, restated)
    }

    fn int_readings(&mut self, plan: &mut Plan, at: usize, wanted: Predicate, compare: Compare) -> Option<Value> {
        [compare, compare.swapped()].into_iter().find_map(|Compare { predicate, lhs, rhs }| {
            self.reading(plan, at, wanted, Predicate::Int(predicate), [lhs, rhs])
        })
    }

    fn reading(
        &mut self,
        plan: &mut Plan,
        at: usize,
        wanted: Predicate,
        found: Predicate,
        operands: [Value; 2],
    ) -> Option<Value> {
        if let Predicate::Letter(letter, _) = wanted {
            let id = self.pattern.order[at];
            let slot = &mut self.predicates[Self::slot(letter)];
            if letter == b'E' && !matches!(found, Predicate::Int(IntPredicate::Eq | IntPredicate::Ne)) {
                return None;
            }
            if slot.is_none_or(|(owner, _)| owner == id) {
                *slot = Some((id, found));
            }
        }
        (self.resolve(wanted) == Some(found)).then(|| self.descend(plan, at, &operands))?
    }
}

/// A constant that is made of numbers alone, with any poison lane filled in from another.
fn numbers(q: Query, value: Value) -> Option<Value> {
    let is_number = |lane| matches!(q.ctx.const_data(lane), ConstData::Int(_) | ConstData::Float(_));
    let constant = value.as_const()?;
    match q.ctx.const_data(constant) {
        ConstData::Aggregate(lanes) if q.ctx.is_vector(q.ty(value)) => {
            let filler = lanes.iter().copied().find(|&lane| is_number(lane))?;
            let filled = |&lane| if q.ctx.is_poison(lane) { Some(filler) } else { is_number(lane).then_some(lane) };
            Some(q.ctx.aggregate(q.ty(value), lanes.iter().map(filled).collect::<Option<_>>()?).into())
        }
        _ => is_number(q.ctx.only_lane(constant)?).then_some(value),
    }
}
