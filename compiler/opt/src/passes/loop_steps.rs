//! Takes loops through a series of steps, each of which asks scalar evolution and edits instructions.

use passlens_ir::{Block, Body, Inst};

use crate::PassContext;
use crate::analysis::effects::is_removable;
use crate::analysis::loop_shape::LoopShape;
use crate::analysis::scev::ScalarEvolution;
use crate::transform::dead::{erase_dead, erase_with_operands};

/// Works on one loop. It erases nothing and keeps the control flow, but lists what may have died.
pub type LoopStep = fn(&mut Body, &mut PassContext, &ScalarEvolution, LoopShape, &mut Vec<Inst>);

pub struct LoopStepper<'a> {
    shapes: &'a [LoopShape],
    evolution: ScalarEvolution<'a>,
}

impl<'a> LoopStepper<'a> {
    pub fn new<'m: 'a>(body: &Body, cx: &PassContext<'m>, shapes: &'a [LoopShape]) -> Self {
        Self { shapes, evolution: cx.evolution(body) }
    }

    /// Returns whether the step changed anything.
    pub fn apply<'m: 'a>(&mut self, body: &mut Body, cx: &mut PassContext<'m>, step: LoopStep) -> bool {
        let revision = body.revision();
        let mut dead = Vec::new();
        self.shapes.iter().for_each(|&shape| step(body, cx, &self.evolution, shape, &mut dead));
        let changed = body.revision() != revision;
        if changed {
            erase_dead(cx.module, body, dead);
            self.shapes.iter().for_each(|shape| erase_dead_counters(body, cx, shape.header));
            self.evolution = cx.evolution(body);
        }
        changed
    }
}

/// Erases the header phis that only feed themselves, through at most a few instructions each.
fn erase_dead_counters(body: &mut Body, cx: &PassContext, header: Block) {
    const MAX_CYCLE: usize = 8;
    for phi in body.phis(header).collect::<Vec<_>>() {
        let mut cycle = vec![phi];
        let mut next = 0;
        while let Some(&inst) = cycle.get(next).filter(|_| cycle.len() <= MAX_CYCLE) {
            for user in body.users(inst).take(2 * MAX_CYCLE) {
                if !cycle.contains(&user) {
                    cycle.push(user);
                }
            }
            next += 1;
        }
        let is_idle = |&inst: &Inst| {
            body.contains(inst) && body.uses(inst).len() <= 2 * MAX_CYCLE && is_removable(cx.module, &body[inst])
        };
        if next == cycle.len() && cycle.iter().all(is_idle) {
            cycle.into_iter().for_each(|inst| erase_with_operands(cx.module, body, inst));
        }
    }
}
