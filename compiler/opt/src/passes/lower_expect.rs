//! Replaces the intrinsics that only ask or tell the optimiser something. The control flow stays as it is.

use passlens_ir::{Body, Inst, Intrinsic, Op, Value};

use crate::analysis::Compare;
use crate::analysis::object_size::remaining_size;
use crate::transform::weights::set_branch_weights;
use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "lower-expect",
    summary: "Turns __builtin_expect into branch weights",
    explanation: "llvm.expect gives back its first argument, and says which value that probably has. The hint moves to \
                  the branches, switches and selects that depend on it, as weights. The call then goes, so that it \
                  hides nothing from other passes.",
    run: Run::Function(lower_expectations),
    rules: || vec![EXPECT],
};

pub const CONSTANT_INTRINSICS: Pass = Pass {
    name: "lower-constant-intrinsics",
    summary: "Answers __builtin_constant_p and __builtin_object_size",
    explanation: "llvm.is.constant and llvm.objectsize ask what the optimiser knows. They wait until inlining has had \
                  its chance to find out. Whatever is still open then gets the cautious answer: not a constant, and \
                  an unknown size.",
    run: Run::Function(answer_questions),
    rules: || vec![IS_CONSTANT, OBJECT_SIZE],
};

const EXPECT: Rule = Rule::new("expect", "expect(x, C) => x, and what x == C leads to is likely");
const IS_CONSTANT: Rule = Rule::new("is-constant", "is.constant(x) => false if x has not become a constant");
const OBJECT_SIZE: Rule = Rule::new("object-size", "objectsize(p) => the bytes left, or 0 or -1 if that is unknown");

/// An expected outcome is this many times as likely as another.
const LIKELY: u64 = 2000;

fn calls(body: &Body, wanted: [Intrinsic; 2]) -> Vec<Inst> {
    let is_wanted =
        |&inst: &Inst| body[inst].op == Op::Call && body[inst].intrinsic().is_some_and(|it| wanted.contains(&it));
    body.all_insts().filter(is_wanted).collect()
}

fn lower_expectations(body: &mut Body, cx: &mut PassContext) {
    for call in calls(body, [Intrinsic::Expect, Intrinsic::ExpectWithProbability]) {
        if !cx.log.fire(&EXPECT, body[call].origin) {
            continue;
        }
        for (user, likely) in expected_choices(body, call) {
            let count = if body[user].op == Op::Select { 2 } else { body[user].blocks().len() };
            let (high, low) = match body[call].args().get(2).and_then(|&probability| cx.ctx.as_float(probability)) {
                Some(probability) => {
                    let high = (probability.to_f64().clamp(0.0, 1.0) * f64::from(i32::MAX - 1)) as u64;
                    (high + 1, (i32::MAX as u64 - 1 - high) / (count as u64 - 1).max(1) + 1)
                }
                None => (LIKELY, 1),
            };
            let weights: Vec<u64> = (0..count).map(|index| if index == likely { high } else { low }).collect();
            set_branch_weights(body, user, Some(&weights));
        }
        body.replace(call, body[call].operand(0));
    }
}

/// The branches, selects and switches that the expected value decides, each with the index of its likely side.
fn expected_choices(body: &Body, call: Inst) -> Vec<(Inst, usize)> {
    let ctx = &body.ctx;
    let expected = body[call].operand(1);
    let deciding = |condition: Inst| {
        let decides = move |user: &Inst| {
            matches!(body[*user].op, Op::Br | Op::Select) && body[*user].operand(0) == condition.into()
        };
        body.users(condition).filter(decides)
    };
    let Some(number) = ctx.as_int(expected) else { return Vec::new() };
    let mut choices: Vec<_> = deciding(call).map(|user| (user, usize::from(number.is_zero()))).collect();
    for user in body.users(call) {
        let data = &body[user];
        if data.op == Op::Switch {
            choices.push((user, data.cases().position(|(case, _)| case == expected).map_or(0, |index| index + 1)));
        } else if let Some(compare) = Compare::of(data).and_then(|compare| compare.about(call.into()))
            && let Some(bound) = ctx.as_int(compare.rhs)
        {
            choices.extend(deciding(user).map(|choice| (choice, usize::from(!compare.predicate.holds(number, bound)))));
        }
    }
    choices
}

fn answer_questions(body: &mut Body, cx: &mut PassContext) {
    for call in calls(body, [Intrinsic::IsConstant, Intrinsic::ObjectSize]) {
        let q = cx.query(body);
        let data = &body[call];
        let (rule, answer) = if data.intrinsic() == Some(Intrinsic::IsConstant) {
            (IS_CONSTANT, q.simplify_inst(call).unwrap_or(Value::FALSE))
        } else {
            let unknown = if data.operand(1) == Value::TRUE { 0 } else { -1 };
            (OBJECT_SIZE, cx.ctx.int(data.ty, remaining_size(q, data).map_or(unknown, |size| size as i64)).into())
        };
        if cx.log.fire(&rule, data.origin) {
            body.replace(call, answer);
        }
    }
}
