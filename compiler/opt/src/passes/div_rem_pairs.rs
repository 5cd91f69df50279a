//! Brings a division and the remainder of the same operands together.

use passlens_ir::{Body, HashMap, Inst, Op};

use crate::{Pass, PassContext, Rule, Run};

pub const PASS: Pass = Pass {
    name: "div-rem-pairs",
    summary: "Puts a division next to its remainder",
    explanation: "One division gives both the quotient and the remainder, but instructions are chosen a block at a \
                  time. Where one of the two has always run before the other, the later one moves up to join it. It \
                  cannot trap there, since the earlier one did not.",
    run: Run::Function(run),
    rules: || vec![PAIR],
};

const PAIR: Rule = Rule::new("join-pair", "once x / y has run, x % y may run too, and the other way round");

fn run(body: &mut Body, cx: &mut PassContext) {
    // A constant divisor becomes a multiplication.
    let divides = |&inst: &Inst| body[inst].op.is_int_division() && !body[inst].operand(1).is_const();
    let divisions: Vec<Inst> = body.all_insts().filter(divides).collect();
    if divisions.len() > 1 {
        join_pairs(body, cx, &divisions);
    }
}

#[inline(never)]
fn join_pairs(body: &mut Body, cx: &mut PassContext, divisions: &[Inst]) {
    let dominators = cx.analyses.dominators(body);
    let mut latest = HashMap::default();
    for &inst in divisions {
        let (op, operands) = (body[inst].op, [body[inst].operand(0), body[inst].operand(1)]);
        let counterpart = match op {
            Op::UDiv => Op::URem,
            Op::URem => Op::UDiv,
            Op::SDiv => Op::SRem,
            _ => Op::SDiv,
        };
        latest.insert((op, operands), inst);
        let Some(&other) = latest.get(&(counterpart, operands)) else { continue };
        let is_above = |&(first, second): &(Inst, Inst)| {
            let (above, below) = (body.block_of(first), body.block_of(second));
            above != below && dominators.is_reachable(below) && dominators.dominates(above, below)
        };
        if let Some((first, second)) = [(other, inst), (inst, other)].into_iter().find(is_above)
            && cx.log.fire(&PAIR, body[second].origin)
        {
            body.move_inst(second, body.after(first));
        }
    }
}
