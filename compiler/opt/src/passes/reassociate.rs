//! Regroups chains of one associative operation. It leaves the control flow as it is.

use passlens_ir::{ApInt, Body, Builder, Flags, IdMap, IndexMap, Inst, Op, Order, Value};

use crate::analysis::fold::int_binary;
use crate::transform::dead::erase_dead;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "reassociate",
    summary: "Regroups sums and products",
    explanation: "A chain of additions, multiplications or bitwise operations may be computed in any order. Its terms \
                  are sorted by how early they are known, so that those which do not change in a loop meet first and \
                  can be hoisted, and equal chains look equal. Constants merge, and opposite terms cancel.",
    run: Run::Function(run),
    rules: || vec![COMBINE_TERMS, SORT_TERMS],
};

const COMBINE_TERMS: Rule =
    Rule::new("combine-terms", "in a chain, constants merge, x + x is 2 * x, and x - x or x ^ x is 0");
const SORT_TERMS: Rule = Rule::new("sort-terms", "(late op early) op earlier => (earlier op early) op late");

/// A tree of one operation whose inner results have no other use. A sum takes in differences too.
struct Chain {
    op: Op,
    /// In the order in which they are met, left to right, with whether each is subtracted.
    terms: Vec<(Value, bool)>,
    /// Those that all the operations have.
    flags: Flags,
    /// Each operation adds one term to all that came before.
    is_linear: bool,
}

fn chain_op(body: &Body, inst: Inst) -> Option<Op> {
    match body[inst].op {
        // Conditions are left in the order in which the program tests them.
        _ if body.ctx.scalar_int_bits(body[inst].ty)? == 1 => None,
        Op::Sub => Some(Op::Add),
        op => op.is_commutative().then_some(op),
    }
}

/// Work is never moved into another block, which may be in a loop.
fn is_inner(body: &Body, inst: Inst) -> bool {
    let &[only] = body.uses(inst) else { return false };
    chain_op(body, inst).is_some()
        && chain_op(body, inst) == chain_op(body, only.user)
        && body.block_of(inst) == body.block_of(only.user)
}

impl Chain {
    fn ending_at(body: &Body, root: Inst) -> Option<Self> {
        let op = chain_op(body, root).filter(|_| !is_inner(body, root))?;
        let inner = |value: Value| value.as_inst().filter(|&inst| inst == root || is_inner(body, inst));
        body[root].operands().iter().find_map(|&operand| inner(operand))?;
        let mut chain = Self { op, terms: Vec::new(), flags: Flags::all(), is_linear: true };
        let mut work = vec![(Value::from(root), false)];
        while let Some((value, is_negated)) = work.pop() {
            let Some(data) = inner(value).map(|inst| &body[inst]) else {
                chain.terms.push((value, is_negated));
                continue;
            };
            chain.flags &= if data.op == Op::Sub { Flags::empty() } else { data.flags };
            let (mut first, mut second) = (data.operand(0), data.operand(1));
            if data.op != Op::Sub && inner(first).is_none() && inner(second).is_some() {
                (first, second) = (second, first);
            }
            chain.is_linear &= inner(second).is_none();
            work.extend([(second, is_negated != (data.op == Op::Sub)), (first, is_negated)]);
        }
        Some(chain)
    }

    /// Each distinct term with how often it counts, and all the constants as one.
    fn combined(&self, body: &Body, identity: &ApInt) -> (Vec<(Value, i64)>, ApInt) {
        let (mut counts, mut constant) = (IndexMap::<Value, i64>::default(), identity.clone());
        for &(term, is_negated) in &self.terms {
            let op = if is_negated { Op::Sub } else { self.op };
            match body.ctx.as_splat_int(term).and_then(|number| int_binary(op, Flags::empty(), &constant, number)) {
                Some(merged) => constant = merged,
                None => *counts.entry(term).or_default() += if is_negated { -1 } else { 1 },
            }
        }
        let copies = |(term, count): (Value, i64)| match self.op {
            Op::Add => std::iter::repeat_n((term, count), usize::from(count != 0)),
            Op::Mul => std::iter::repeat_n((term, 1), count as usize),
            Op::Xor => std::iter::repeat_n((term, 1), count as usize % 2),
            _ => std::iter::repeat_n((term, 1), 1),
        };
        (counts.into_iter().flat_map(copies).collect(), constant)
    }
}

fn run(body: &mut Body, cx: &mut PassContext) {
    let (dominators, loops) = (cx.analyses.dominators(body), cx.analyses.loops(body));
    // For each instruction, the last block that computes something which it needs and which cannot move.
    let mut ranks = IdMap::<Inst, u32>::default();
    for (position, &block) in dominators.reverse_postorder().iter().enumerate() {
        let loop_start =
            loops.innermost(block).and_then(|id| dominators.rank(loops[id].header)).map(|rank| rank as u32 + 1);
        let mut next = body.first_inst(block);
        while let Some(inst) = next {
            next = body.next(inst);
            let rank_of = |value: Value| value.as_inst().map_or(0, |inst| ranks[inst]);
            let data = &body[inst];
            let can_move = data.op.is_cast() || data.op.is_int_binary() && !data.op.is_int_division();
            let rank = if can_move { data.operands().iter().map(|&operand| rank_of(operand)).max() } else { None };
            let rank = rank.unwrap_or(position as u32 + 1);
            let regrouped =
                Chain::ending_at(body, inst).and_then(|chain| regroup(body, cx, inst, &chain, &rank_of, loop_start));
            ranks[regrouped.and_then(Value::as_inst).filter(|&new| new > inst).unwrap_or(inst)] = rank;
        }
    }
}

fn regroup(
    body: &mut Body,
    cx: &mut PassContext,
    root: Inst,
    chain: &Chain,
    rank_of: &dyn Fn(Value) -> u32,
    loop_start: Option<u32>,
) -> Option<Value> {
    let ty = body[root].ty;
    let op = chain.op;
    let identity = cx.ctx.as_splat_int(cx.query(body).right_identity(op, ty)?)?;
    let (mut terms, constant) = chain.combined(body, identity);
    let scaled = terms.iter().filter(|(_, count)| count.abs() > 1).count();
    let is_shorter = terms.len() + scaled + usize::from(constant != *identity) < chain.terms.len();
    let is_invariant = |value: Value| loop_start.is_some_and(|start| rank_of(value) < start);
    let invariants = chain.terms.iter().filter(|&&(term, _)| is_invariant(term) && !term.is_const()).count();
    let leading =
        chain.terms.iter().filter(|(term, _)| !term.is_const()).take_while(|&&(term, _)| is_invariant(term)).count();
    let is_sorted =
        chain.terms.iter().filter(|(term, _)| !term.is_const()).is_sorted_by_key(|&(term, _)| rank_of(term));
    // A balanced tree is kept for its parallelism, and flags for what they tell, unless something is gained.
    let helps_hoisting = invariants > 1 && leading < invariants;
    let costs_nothing =
        chain.is_linear && !chain.flags.contains(Flags::NSW) && chain.terms.iter().all(|&(_, is_negated)| !is_negated);
    let rule = match () {
        () if is_shorter => COMBINE_TERMS,
        () if helps_hoisting || !is_sorted && costs_nothing => SORT_TERMS,
        () => return None,
    };
    if !cx.log.fire(&rule, body[root].origin) {
        return None;
    }
    terms.order_by_key(|&(term, count)| (rank_of(term), count < 0));
    let keeps_flags =
        !is_shorter && matches!(op, Op::Add | Op::Or) && chain.flags.intersects(Flags::NUW | Flags::DISJOINT);
    let flags = if keeps_flags { chain.flags } else { Flags::empty() };
    let constant = (constant != *identity || terms.is_empty()).then(|| cx.ctx.big_int(ty, constant).into());
    let result = build(&mut body.build_before(root), op, flags, &terms, constant);
    let old_operands: Vec<Inst> = body[root].operands().iter().filter_map(|operand| operand.as_inst()).collect();
    body.replace(root, result);
    erase_dead(cx.module, body, old_operands);
    Some(result)
}

/// The constant comes last, where an address can absorb it, unless a subtraction needs something to start from.
fn build(builder: &mut Builder, op: Op, flags: Flags, terms: &[(Value, i64)], mut constant: Option<Value>) -> Value {
    let mut total = None;
    for &(term, count) in terms {
        let number = |builder: &Builder, value| Value::from(builder.body.ctx.int(builder.body.type_of(term), value));
        let scaled = if count.abs() > 1 { builder.binary(Op::Mul, term, number(builder, count.abs())) } else { term };
        total = Some(match (total, count < 0) {
            (None, false) => scaled,
            (Some(total), false) => builder.binary_with(op, flags, total, scaled),
            (total, true) => {
                builder.binary(Op::Sub, total.or_else(|| constant.take()).unwrap_or(number(builder, 0)), scaled)
            }
        });
    }
    match (total, constant) {
        (Some(total), Some(constant)) => builder.binary_with(op, flags, total, constant),
        _ => total.or(constant).expect("a term or a constant"),
    }
}
