//! The order of a round's work. It is the loop's own, except that a value from the iteration before waits for the one
//! from this iteration, since a vector holds both.

use passlens_ir::{HashMap, Inst, Op, Value};

use super::carried::Carried;
use super::{Subject, Survey};
use crate::analysis::effects::is_speculatable;
use crate::passes::loop_vectorize::obstacle::Obstacle;

pub fn order(subject: Subject, survey: &Survey) -> Result<Vec<Inst>, Obstacle> {
    let carried = survey.phis.iter().filter(|(_, carried)| !matches!(carried, Carried::Induction(_)));
    let carried = carried.flat_map(|(&phi, _)| [Some(phi.into()), subject.start_and_next(phi).map(|(_, next)| next)]);
    let values = carried.flatten().chain(survey.results.iter().copied());
    let roots = survey.accesses.keys().copied().chain(values.filter_map(|value| subject.inside(value)));

    let mut schedule = Vec::new();
    let mut is_done: HashMap<Inst, bool> = HashMap::default();
    for root in roots {
        let mut path = vec![(root, needs(subject, survey, root))];
        if is_done.contains_key(&root) {
            continue;
        }
        is_done.insert(root, false);
        while let Some((inst, waiting)) = path.last_mut() {
            let Some(needed) = waiting.pop() else {
                is_done.insert(*inst, true);
                schedule.push(*inst);
                path.pop();
                continue;
            };
            match is_done.get(&needed) {
                Some(true) => {}
                Some(false) => return Err(circle(subject, path.iter().map(|&(inst, _)| inst), needed)),
                None => {
                    is_done.insert(needed, false);
                    path.push((needed, needs(subject, survey, needed)));
                }
            }
        }
    }
    Ok(schedule)
}

fn circle(subject: Subject, path: impl Iterator<Item = Inst>, start: Inst) -> Obstacle {
    let members: Vec<Inst> = path.skip_while(|&inst| inst != start).collect();
    let phi = members.iter().copied().find(|&inst| subject.is_header_phi(inst)).unwrap_or(start);
    Obstacle::Carried { phi, update: members.into_iter().find(|&inst| !subject.is_header_phi(inst)).unwrap_or(phi) }
}

/// In reverse. A terminator stands for the conditions of its edges.
fn needs(subject: Subject, survey: &Survey, inst: Inst) -> Vec<Inst> {
    let (body, module) = (subject.scev.body, subject.scev.module);
    let data = &body[inst];
    let block = body.block_of(inst);
    let access = survey.accesses.get(&inst);
    let operands: &[Value] = match (data.op, survey.phis.get(&inst)) {
        (_, Some(Carried::Previous)) => {
            return subject.start_and_next(inst).and_then(|(_, next)| subject.inside(next)).into_iter().collect();
        }
        (_, Some(_)) => return Vec::new(),
        (Op::Trunc, _) if subject.counter(inst.into()).is_some() => &[],
        (Op::Br, _) if !data.blocks().iter().all(|&to| subject.contains(to)) => &[],
        _ if access.is_some_and(|access| access.walk.is_some()) => &data.operands()[..data.operands().len() - 1],
        _ => data.operands(),
    };
    let is_guarded = match access {
        Some(access) => access.needs_mask,
        None if data.op.is_terminator() || data.op.is_int_division() && !is_speculatable(module, data) => {
            subject.is_conditional(block)
        }
        None => data.op == Op::Phi,
    };
    let entrances = body.predecessors(block).iter().filter(|&&from| is_guarded && subject.contains(from));
    let mut guards: Vec<Inst> = entrances.map(|&from| body.terminator(from)).collect();
    passlens_ir::Order::order_by_key(guards.as_mut_slice(), |&guard| {
        subject.scev.dominators.rank(body.block_of(guard))
    });
    guards.into_iter().chain(operands.iter().filter_map(|&operand| subject.inside(operand))).rev().collect()
}
