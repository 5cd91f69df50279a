//! Bitwise expressions of up to three values, rebuilt from their truth tables in as few operations as can be.

use std::sync::LazyLock;

use passlens_ir::{ApInt, Op, Value};
use smallvec::SmallVec;

use crate::rewrite::{Plan, rules};

rules! {
    "shortest-bitwise-form": "a bitwise expression of up to three values becomes the shortest with its truth table",
        "(~(x | y) & z) | (~(x | z) & y)", "and or xor" => shortest_form;
    "masks-of-one-value": "a bitwise expression of one value and constants => (x & C) ^ D",
        "((x & 3) ^ 1) | ((x & 12) ^ 4)", "and or xor" => masks_of_one_value;
}

/// The truth tables of the three inputs.
const INPUTS: [u8; 3] = [0xaa, 0xcc, 0xf0];

/// For each truth table: how many operations it takes, the last of them, and the tables of that one's operands.
static RECIPES: LazyLock<[(u8, Op, u8, u8); 256]> = LazyLock::new(|| {
    let mut recipes = [(u8::MAX, Op::Xor, 0, 0); 256];
    let mut by_cost = vec![[&INPUTS[..], &[0xff, 0]].concat()];
    by_cost[0].iter().for_each(|&table| recipes[usize::from(table)].0 = 0);
    while recipes.iter().any(|recipe| recipe.0 == u8::MAX) {
        let cost = by_cost.len();
        let mut found = Vec::new();
        // Complements of inputs come last, so that a complement ends up outermost.
        for left in (0..cost).rev() {
            for (&a, &b) in by_cost[left].iter().flat_map(|a| by_cost[cost - 1 - left].iter().map(move |b| (a, b))) {
                for (op, table) in [(Op::And, a & b), (Op::Or, a | b), (Op::Xor, a ^ b)] {
                    if recipes[usize::from(table)].0 == u8::MAX {
                        recipes[usize::from(table)] = (cost as u8, op, a, b);
                        found.push(table);
                    }
                }
            }
        }
        by_cost.push(found);
    }
    recipes
});

type Inputs = SmallVec<[Value; 3]>;

fn build(plan: &mut Plan, inputs: &[Value], table: u8, uses: &mut [u8; 3]) -> Value {
    let (_, op, a, b) = RECIPES[usize::from(table)];
    if let Some(index) = INPUTS.iter().position(|&input| input == table) {
        let index = index.min(inputs.len() - 1);
        uses[index] += 1;
        return inputs[index];
    }
    if table == 0 || table == 0xff {
        return plan.number(plan.ty(inputs[0]), (table as i8).into());
    }
    let is_complement = op == Op::Xor && b == 0xff;
    let (a, b) = (build(plan, inputs, a, uses), build(plan, inputs, b, uses));
    if is_complement { plan.not(a) } else { plan.binary(op, a, b) }
}

/// The function of two values whose result for bits `i` and `j` is bit `i + 2 * j` of `table`.
pub fn from_table(plan: &mut Plan, a: Value, b: Value, table: u8) -> Value {
    build(plan, &[a, b], table | table << 4, &mut [0; 3])
}

/// Looks through at most `levels` operations, which it counts.
fn table_of(plan: &Plan, value: Value, levels: u8, inputs: &mut Inputs, operations: &mut u8) -> Option<u8> {
    let q = plan.q;
    if q.is_all_ones(value) {
        return Some(0xff);
    }
    if let Some(data) = q.body.def(value).filter(|data| data.op.is_bitwise() && levels > 0 && !inputs.contains(&value))
    {
        let known = inputs.len();
        let counted = *operations;
        let mut operand = |index| table_of(plan, data.operand(index), levels - 1, inputs, operations);
        if let Some((a, b)) = operand(0).zip(operand(1)) {
            *operations += 1;
            return Some(match data.op {
                Op::And => a & b,
                Op::Or => a | b,
                _ => a ^ b,
            });
        }
        inputs.truncate(known);
        *operations = counted;
    }
    if !inputs.contains(&value) {
        (inputs.len() < INPUTS.len()).then(|| inputs.push(value))?;
    }
    inputs.iter().position(|&input| input == value).map(|index| INPUTS[index])
}

fn shortest_form(plan: &mut Plan) -> Option<Value> {
    plan.root.operands().iter().find(|&&operand| plan.q.body.def(operand).is_some_and(|data| data.op.is_bitwise()))?;
    [4, 2].into_iter().find_map(|levels| {
        let (mut inputs, mut operations, mut uses) = (Inputs::new(), 0, [0; 3]);
        let table = table_of(plan, plan.inst().into(), levels, &mut inputs, &mut operations)?;
        if usize::from(operations) < inputs.len() || inputs.is_empty() || RECIPES[usize::from(table)].0 >= operations {
            return None;
        }
        let result = build(plan, &inputs, table, &mut uses);
        let may_repeat = inputs.iter().zip(uses).all(|(&input, count)| count < 2 || plan.q.is_never_undef(input));
        plan.within_budget(result, -1).filter(|_| may_repeat)
    })
}

/// What each bit of `value` is where that bit of the source is clear, and where it is set.
fn outcomes(plan: &Plan, value: Value, source: &mut Option<Value>, levels: u8) -> Option<[ApInt; 2]> {
    let q = plan.q;
    if let Some(constant) = q.ctx.as_splat_int(value) {
        return Some([constant.clone(), constant.clone()]);
    }
    let is_inner = levels > 0 && (value == plan.inst().into() || q.body.has_one_use(value));
    let Some(data) = q.body.def(value).filter(|data| data.op.is_bitwise() && is_inner) else {
        let bits = q.width(value).filter(|_| *source.get_or_insert(value) == value)?;
        return Some([ApInt::zero(bits), ApInt::all_ones(bits)]);
    };
    let a = outcomes(plan, data.operand(0), source, levels - 1)?;
    let b = outcomes(plan, data.operand(1), source, levels - 1)?;
    let apply = match data.op {
        Op::And => ApInt::and,
        Op::Or => ApInt::or,
        _ => ApInt::xor,
    };
    Some([apply(&a[0], &b[0]), apply(&a[1], &b[1])])
}

fn masks_of_one_value(plan: &mut Plan) -> Option<Value> {
    const MAX_DEPTH: u8 = 5;
    let is_bitwise = |&operand: &Value| plan.q.body.def(operand).is_some_and(|data| data.op.is_bitwise());
    plan.root.operands().iter().all(is_bitwise).then_some(())?;
    let mut source = None;
    let [if_clear, if_set] = outcomes(plan, plan.inst().into(), &mut source, MAX_DEPTH)?;
    let kept = plan.with_int(Op::And, source?, if_clear.xor(&if_set));
    let result = plan.with_int(Op::Xor, kept, if_clear);
    plan.within_budget(result, -1)
}
