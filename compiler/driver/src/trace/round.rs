//! Runs the tasks of one round, those that somebody waits for first.

use std::rc::Rc;

use passlens_ir::{Diagnostic, GlobalId, HashMap, IdMap, Module};

use super::task::{Running, TaskTrace};
use super::{Record, size_of};
use crate::Options;
use crate::choice::Choice;
use crate::optimizer::Plan;
use crate::pipeline::{Pipeline, Scope};

/// A plan, and where each function is in it.
pub struct Layout {
    pub plan: Plan,
    /// Its task on a cycle or on the module, and its task alone, each with its place among that task's functions.
    places: IdMap<GlobalId, [Option<(usize, usize)>; 2]>,
}

impl Layout {
    fn new(plan: Plan) -> Self {
        let mut places: IdMap<GlobalId, [_; 2]> = IdMap::default();
        for (index, task) in plan.tasks.iter().enumerate() {
            for (member, &id) in task.functions.iter().enumerate() {
                places[id][usize::from(task.scope == Scope::Function)] = Some((index, member));
            }
        }
        Self { plan, places }
    }

    pub fn tasks_of(&self, function: GlobalId) -> impl Iterator<Item = usize> {
        self.places[function].iter().flatten().map(|&(task, _)| task)
    }

    /// The cycles of every unit that the function can reach, and then its own task.
    fn needed_by(&self, function: GlobalId) -> Vec<usize> {
        let units = &self.plan.units;
        let mut is_reached = vec![false; units.members.len()];
        let mut work = vec![units.of(function)];
        while let Some(unit) = work.pop() {
            if !std::mem::replace(&mut is_reached[unit], true) {
                work.extend(units.named_by(unit));
            }
        }
        let is_needed = |&index: &usize| {
            let task = &self.plan.tasks[index];
            if task.scope == Scope::Cycle {
                is_reached[units.of(task.functions[0])]
            } else {
                task.functions == [function]
            }
        };
        (0..self.plan.tasks.len()).filter(is_needed).collect()
    }
}

pub struct RoundTrace {
    pub(super) layout: Rc<Layout>,
    pub(super) before: Module,
    /// Where the tasks on cycles work. They must see their callees as the cycles left them, without the later passes.
    cycled: Module,
    pub after: Module,
    pub(super) done: Vec<Option<Rc<TaskTrace>>>,
    running: HashMap<usize, Running>,
    first_undone: usize,
    /// The tasks that somebody waits for. The next is last.
    urgent: Vec<usize>,
    /// For each task, the size of its functions before the round.
    sizes: Vec<usize>,
    work_left: usize,
    /// How much was left when the urgent tasks were chosen, and how much of it they were.
    work_then: (usize, usize),
}

impl RoundTrace {
    pub fn new(before: Module, pipeline: &Rc<Pipeline>, round: usize) -> Self {
        let plan = Plan::new(&before, pipeline, round);
        let size = |functions: &[GlobalId]| functions.iter().map(|&id| size_of(&before, id) as usize).sum();
        let sizes: Vec<usize> = plan.tasks.iter().map(|task| size(&task.functions)).collect();
        let work_left = sizes.iter().sum();
        Self {
            done: vec![None; plan.tasks.len()],
            layout: Rc::new(Layout::new(plan)),
            cycled: before.clone(),
            after: before.clone(),
            before,
            running: HashMap::default(),
            first_undone: 0,
            urgent: Vec::new(),
            sizes,
            work_left,
            work_then: (work_left, work_left),
        }
    }

    pub fn is_done(&self) -> bool {
        self.first_undone == self.done.len()
    }

    /// Its callees' attributes are final by then too, since the tasks of a unit are hurried together.
    pub fn is_done_with(&self, function: GlobalId) -> bool {
        let units = &self.layout.plan.units;
        let is_done = |task: usize| self.done[task].is_some();
        let first_is_done = |&id: &GlobalId| {
            let cycle = self.layout.places[id][0];
            cycle.is_none_or(|(task, _)| is_done(task))
        };
        self.is_done()
            || self.layout.tasks_of(function).all(is_done)
                && units.members[units.of(function)].iter().all(first_is_done)
    }

    pub fn work_left(&self) -> usize {
        self.work_left
    }

    pub fn hurry(&mut self, function: Option<GlobalId>) {
        self.urgent = function.map(|id| self.layout.needed_by(id)).unwrap_or_default();
        self.urgent.retain(|&task| self.done[task].is_none());
        self.urgent.reverse();
        self.work_then = (self.work_left, self.urgent.iter().map(|&task| self.sizes[task]).sum());
    }

    /// That of the urgent tasks, while there are any.
    pub fn progress(&self) -> f64 {
        let (left_then, wanted) = if self.urgent.is_empty() {
            let all = self.sizes.iter().sum();
            (all, all)
        } else {
            self.work_then
        };
        let task = self.next_task();
        let begun = self.running.get(&task).map_or(0.0, |running| running.cursor.progress() * self.sizes[task] as f64);
        ((left_then - self.work_left) as f64 + begun) / wanted.max(1) as f64
    }

    fn next_task(&self) -> usize {
        self.urgent.last().copied().unwrap_or(self.first_undone)
    }

    pub fn next_pass(&self) -> Option<&'static str> {
        let pass = match self.running.get(&self.next_task()) {
            Some(running) => running.cursor.upcoming()?.pass,
            None => self.layout.plan.tasks.get(self.next_task())?.entries()[0].pass,
        };
        Some(pass.name)
    }

    pub fn advance(
        &mut self,
        choice: &Choice,
        options: &Options,
        preferred: Option<GlobalId>,
    ) -> Result<(), Diagnostic> {
        let index = self.next_task();
        let Some(task) = self.layout.plan.tasks.get(index) else { return Ok(()) };
        let module = if task.scope == Scope::Cycle { &mut self.cycled } else { &mut self.after };
        let running = self.running.entry(index).or_insert_with(|| Running::new(task.clone()));
        running.advance(module, choice, options, preferred)?;
        if running.cursor.upcoming().is_none()
            && let Some(running) = self.running.remove(&index)
        {
            let trace = running.finish(module);
            self.urgent.pop();
            self.install(index, Rc::new(trace));
        }
        Ok(())
    }

    pub(super) fn install(&mut self, task: usize, trace: Rc<TaskTrace>) {
        let scope = self.layout.plan.tasks[task].scope;
        if scope == Scope::Cycle {
            self.cycled.restore(&trace.result);
        }
        self.after.restore(&trace.result);
        self.done[task] = Some(trace);
        self.work_left -= self.sizes[task];
        self.first_undone += self.done[self.first_undone..].iter().take_while(|done| done.is_some()).count();
        if self.is_done() && scope != Scope::Module {
            // That puts the additions in their usual order.
            self.after = self.module_before(self.done.len());
        }
    }

    /// As the command line has it before a task, as far as the earlier ones are done.
    pub(super) fn module_before(&self, task: usize) -> Module {
        let mut module = self.before.clone();
        self.done[..task].iter().flatten().for_each(|earlier| module.restore(&earlier.result));
        module
    }

    pub(super) fn trace_of(&self, task: usize) -> Option<&TaskTrace> {
        self.done[task].as_deref().or_else(|| Some(&self.running.get(&task)?.trace))
    }

    /// Each with its task.
    pub fn records(&self, function: GlobalId) -> impl Iterator<Item = (usize, &Record)> {
        self.layout.places[function].iter().flatten().flat_map(|&(task, member)| {
            let records = self.trace_of(task).map_or(&[][..], |trace| &trace.records[member]);
            records.iter().map(move |record| (task, record))
        })
    }
}
