//! Visits each instruction, and again whenever something that it looks at has changed.

use passlens_ir::graph::DomTree;
use passlens_ir::{Block, Body, IdSet, Inst, Op, Type, Value, print};

use crate::analysis::effects::is_dead;
use crate::analysis::settled::Survey;
use crate::passes::instsimplify::UNUSED;
use crate::rewrite::{Edit, Plan};
use crate::transform::cfg::constant_target;
use crate::{Parameter, PassContext, Rule};

const NEVER_RUNS: Rule = Rule::new("never-runs", "code that no path reaches may do anything, so it does nothing");
pub const RULES: [Rule; 2] = [UNUSED, NEVER_RUNS];

/// Rules that undid each other would otherwise never stop.
const REWRITES_PER_INSTRUCTION: usize = 50;

struct Combiner<'a, 'b> {
    body: &'a mut Body,
    cx: &'a mut PassContext<'b>,
    dominators: &'a DomTree,
    live: IdSet<Block>,
    /// The next instruction is the last.
    work: Vec<Inst>,
    queued: IdSet<Inst>,
    revisit: Vec<Inst>,
    declined: IdSet<Inst>,
    /// A branch has got a constant condition.
    has_dead_edge: bool,
}

pub fn run(body: &mut Body, cx: &mut PassContext) {
    let dominators = cx.analyses.dominators(body);
    let mut budget = REWRITES_PER_INSTRUCTION * (body.size() + 4);
    let mut combiner = Combiner {
        body,
        cx,
        dominators: &dominators,
        live: IdSet::default(),
        work: Vec::new(),
        queued: IdSet::default(),
        revisit: Vec::new(),
        declined: IdSet::default(),
        has_dead_edge: false,
    };
    combiner.clear_dead_blocks();
    combiner.queue_everything();
    let before = combiner.skip_settled().map(|survey| (combiner.body.revision(), survey));
    for _ in 0..4 {
        while let Some(inst) = combiner.next() {
            if budget == 0 {
                let reason = || "The rules did not settle here, so instcombine stopped early.".to_owned();
                return combiner.cx.log.declined(combiner.body[inst].origin, reason);
            }
            let idiom = combiner.select_of_compared(inst);
            if idiom.is_some_and(|select| combiner.visit(select)) {
                combiner.revisit.push(inst);
            } else if !combiner.visit(inst) {
                continue;
            }
            budget -= 1;
        }
        if !std::mem::take(&mut combiner.has_dead_edge) {
            break;
        }
        combiner.clear_dead_blocks();
    }
    let unchanged = before.filter(|(revision, _)| *revision == body.revision()).map(|(_, survey)| survey);
    unchanged.unwrap_or_else(|| Survey::new(body, &dominators, &cx.settings.parameters)).settle(body);
}

impl Combiner<'_, '_> {
    /// Dead instructions go at once, so that they do not count as users.
    fn queue_everything(&mut self) {
        self.work.reserve(self.body.size());
        for &block in self.dominators.reverse_postorder().iter().rev() {
            let mut next = self.body.try_terminator(block).filter(|_| self.live.contains(block));
            while let Some(inst) = next {
                next = self.body.previous(inst);
                if is_dead(self.cx.module, self.body, inst) && self.cx.log.fire(&UNUSED, self.body[inst].origin) {
                    self.body.erase(inst);
                } else {
                    self.queued.insert(inst);
                    self.work.push(inst);
                }
            }
        }
    }

    /// Gives the present fingerprints, if there were earlier ones to compare them with.
    fn skip_settled(&mut self) -> Option<Survey> {
        let body = &*self.body;
        let survey =
            body.has_fingerprints().then(|| Survey::new(body, self.dominators, &self.cx.settings.parameters))?;
        self.work.retain(|&inst| !(survey.is_settled(body, inst) && self.queued.remove(inst)));
        Some(survey)
    }

    /// Finds the blocks that can run, and empties the others. Removing them is left to simplifycfg.
    fn clear_dead_blocks(&mut self) {
        let body = &mut *self.body;
        self.live.clear();
        self.live.insert(body.entry());
        let mut all_edges_live = true;
        for &block in self.dominators.reverse_postorder() {
            if self.live.contains(block) {
                let only = only_target(body, block);
                all_edges_live &= only.is_none();
                self.live.extend(only.as_ref().map_or(body.successors(block), std::slice::from_ref).iter().copied());
            }
        }
        // A cycle with two entries can be entered against the order.
        let mut work: Vec<Block> = if all_edges_live { Vec::new() } else { self.live.iter().collect() };
        while let Some(block) = work.pop() {
            let only = only_target(body, block);
            let targets = only.as_ref().map_or(body.successors(block), std::slice::from_ref);
            work.extend(targets.iter().filter(|&&target| self.live.insert(target)));
        }
        if all_edges_live && body.blocks().all(|block| self.live.contains(block)) {
            return;
        }
        for block in body.blocks().collect::<Vec<_>>() {
            let is_live = self.live.contains(block);
            for inst in if is_live { body.phis(block).collect::<Vec<_>>() } else { body.insts(block).collect() } {
                let data = &body[inst];
                let is_dead_edge =
                    |from| !self.live.contains(from) || only_target(body, from).is_some_and(|to| to != block);
                let edits: Vec<Edit> = if is_live {
                    let poison = Value::from(body.ctx.poison(data.ty));
                    let dead =
                        data.incoming().enumerate().filter(|&(_, (from, value))| value != poison && is_dead_edge(from));
                    dead.map(|(index, _)| Edit::SetOperand(inst, index, poison)).collect()
                } else if data.op.is_terminator() || data.op.is_pad() || data.ty == Type::TOKEN {
                    Vec::new()
                } else {
                    vec![Edit::Erase(inst)]
                };
                if !edits.is_empty() && self.cx.log.fire(&NEVER_RUNS, data.origin) {
                    edits.into_iter().for_each(|edit| edit.apply(body, &mut self.revisit));
                }
            }
        }
    }

    fn next(&mut self) -> Option<Inst> {
        // What died goes first, so that the rules see true counts of uses.
        let mut index = 0;
        while let Some(&inst) = self.revisit.get(index) {
            index += 1;
            if self.body.contains(inst)
                && is_dead(self.cx.module, self.body, inst)
                && self.cx.log.fire(&UNUSED, self.body[inst].origin)
            {
                Edit::Erase(inst).apply(self.body, &mut self.revisit);
            }
        }
        self.work.extend(self.revisit.drain(..).rev().filter(|&inst| self.queued.insert(inst)));
        while let Some(inst) = self.work.pop() {
            self.queued.remove(inst);
            if self.body.contains(inst) && self.live.contains(self.body.block_of(inst)) {
                return Some(inst);
            }
        }
        None
    }

    /// The select that chooses what `inst` compares. It goes first, while it still looks like a minimum or an `abs`.
    fn select_of_compared(&self, inst: Inst) -> Option<Inst> {
        let (body, &[only]) = (&*self.body, self.body.uses(inst)) else { return None };
        let compare = body.def_if(inst.into(), Op::ICmp)?;
        let select = body.def_if(only.user.into(), Op::Select)?;
        (select.operands()[1..].contains(&compare.operand(0)) && self.live.contains(body.block_of(only.user)))
            .then_some(only.user)
    }

    /// Whether a rule fired.
    fn visit(&mut self, inst: Inst) -> bool {
        let cx = &mut *self.cx;
        let data = &self.body[inst];
        let origin = data.origin;
        let q = cx.query(self.body).with_dominators(self.dominators);
        // The wrong fold takes the place of the right one, which would otherwise repair its result.
        let is_displaced =
            |rule: &Rule| rule.name == "blend-after-select" && cx.settings.has(Parameter::UnsoundSelectLanes);
        let is_asked_for = |rule: &Rule| Parameter::from_name(rule.name).is_some_and(|name| cx.settings.has(name));
        let allows =
            |rule: &Rule| cx.log.allows(rule) && !is_displaced(rule) && (!rule.is_unsound || is_asked_for(rule));
        self.has_dead_edge |=
            matches!(data.op, Op::Br | Op::Switch) && data.operands().first().is_some_and(|on| on.is_const());
        if !self.body.is_unused(inst)
            && let Some((rule, value)) = q.simplify_by_rule(inst, &allows)
        {
            cx.log.fired(&rule, origin);
            cx.log.name_value(&|| print::inst_name(cx.module, self.body, inst));
            self.revisit.extend(self.body.users(inst));
            self.body.replace_all_uses(inst, value);
            if is_dead(cx.module, self.body, inst) {
                Edit::Erase(inst).apply(self.body, &mut self.revisit);
            }
            return true;
        }
        let mut plan = Plan::rewriting(q, inst, cx.costs);
        let Some((rule, result)) = super::RULES.apply(&mut plan, &allows) else {
            if let Some(reason) = plan.declined.filter(|_| self.declined.insert(inst)) {
                cx.log.declined(origin, || reason.to_owned());
            }
            return false;
        };
        let steps = plan.into_steps();
        cx.log.fired(&rule, origin);
        cx.log.name_value(&|| print::inst_name(cx.module, self.body, inst));
        steps.commit(cx, self.body, inst, result, &mut self.revisit);
        true
    }
}

fn only_target(body: &Body, block: Block) -> Option<Block> {
    let terminator = body.terminator(block);
    body[terminator].operands().first().filter(|on| on.is_const()).and_then(|_| constant_target(body, terminator))
}
