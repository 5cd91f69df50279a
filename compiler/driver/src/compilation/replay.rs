//! Looking at a step, by running it again.

use std::collections::BTreeMap;

use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::listing::{EVERYTHING, Entity, Wanted};
use passlens_ir::{GlobalId, Module, Origin, print};
use passlens_opt::{Event, Log, Outcome};

use super::{Compilation, Moment, subjects};
use crate::backend::level_of;
use crate::trace::Record;
use crate::{Declined, Level, Listing, Rewrite, Side, Verdict, View, retarget};

/// The code at one moment.
pub(super) enum State {
    Optimizing(Module),
    Generating(FunctionCompiler),
}

impl Compilation {
    /// The two sides of a step, with its rewrites and what it declined. With `rewrite`, counted from 1, the two sides
    /// are those of that rewrite alone. `None` if there is no such function, step or rewrite.
    pub fn view(&mut self, function: &str, step: usize, rewrite: Option<usize>) -> Option<View> {
        let (id, when, record) = self.find_step(function, step)?;
        let (before, after, events) = self.sides(id, when, rewrite)?;
        let with_target = record.pass == retarget::PASS.name;
        let module = if let State::Optimizing(module) = &before { module } else { &self.code.module };
        let [before, after] = [&before, &after].map(|state| self.listing(state, id, with_target, EVERYTHING));
        let mut view = View { before, after, ..View::default() };
        let mut subjects = subjects::Subjects::new(&self.trace.input, &view.before);
        for Event { outcome, origin, value, .. } in events {
            let lines = self.trace.input.ctx.origin_lines(origin).to_vec();
            match outcome {
                Outcome::Fired(rule) => {
                    view.rewrites.push(Rewrite {
                        rule: rule.name,
                        identity: rule.identity,
                        unsound: rule.is_unsound,
                        required: rule.is_required,
                        subject: value.unwrap_or_else(|| subjects.of(origin)),
                        lines,
                    });
                }
                Outcome::Declined(reason) => view.declined.push(Declined { reason, lines }),
                Outcome::Explained(verdict) => {
                    view.verdicts.push(Verdict::new(*verdict, record.pass, origin, module, id))
                }
            }
        }
        view.declined.dedup();
        Some(view)
    }

    /// The whole module on one side of a step or of one of its rewrites, as IR that can be read back. `None` once the
    /// function is no longer IR. It runs the optimiser to its end first, since the text holds the other functions too.
    pub fn module_text(&mut self, function: &str, step: usize, rewrite: Option<usize>, side: Side) -> Option<String> {
        self.finish_optimizing();
        let state = self.side(function, step, rewrite, side)?;
        Some(print::module_stable(&self.module_of(state).ok()?).text)
    }

    /// Each step of the optimiser so far that changed anything, as a function and a step of it. They are in the order in
    /// which they run when no function is preferred.
    pub fn timeline(&self) -> Vec<(&str, usize)> {
        let mut by_job = BTreeMap::new();
        for (name, &id) in &self.functions {
            for (step, (job, _)) in self.trace.steps(id).into_iter().enumerate().filter(|(_, step)| step.1.changed) {
                by_job.entry(job).or_insert((name.as_str(), step));
            }
        }
        by_job.into_values().collect()
    }

    /// Also gives the whole step's events that concern the function.
    fn sides(&mut self, id: GlobalId, when: Moment, rewrite: Option<usize>) -> Option<(State, State, Vec<Event>)> {
        let mut log = Log { recording: true, ..self.options.new_log() };
        let mut before = self.state(id, when, None)?;
        let mut after = self.state(id, when, Some(&mut log))?;
        let concerns_function = |event: &Event| event.subject.is_none_or(|subject| subject == id);
        if let Some(rewrite) = rewrite {
            let firings = log.events.iter().filter(|event| matches!(event.outcome, Outcome::Fired(_))).enumerate();
            let (earlier, _) = firings.filter(|(_, event)| concerns_function(event)).nth(rewrite.checked_sub(1)?)?;
            let limited = |fuel| Log { fuel: Some(fuel), ..self.options.new_log() };
            let mut first = limited(earlier);
            let mut second = limited(earlier + 1);
            (before, after) = (self.state(id, when, Some(&mut first))?, self.state(id, when, Some(&mut second))?);
        }
        log.events.retain(concerns_function);
        Some((before, after, log.events))
    }

    pub(super) fn side(&mut self, function: &str, step: usize, rewrite: Option<usize>, side: Side) -> Option<State> {
        let (id, when, _) = self.find_step(function, step)?;
        if rewrite.is_none() {
            let mut log = self.options.new_log();
            return self.state(id, when, (side == Side::After).then_some(&mut log));
        }
        self.sides(id, when, rewrite).map(|(before, after, _)| if side == Side::Before { before } else { after })
    }

    /// The module, or the code generator if the function is past being IR.
    pub(super) fn module_of(&self, state: State) -> Result<Module, Box<FunctionCompiler>> {
        match state {
            State::Optimizing(module) => Ok(module),
            State::Generating(compiler) if level_of(&compiler) != Level::Ir => Err(Box::new(compiler)),
            State::Generating(compiler) => Ok(compiler.current_module(&self.code.module)),
        }
    }

    fn find_step(&self, function: &str, step: usize) -> Option<(GlobalId, Moment, Record)> {
        let id = *self.functions.get(function)?;
        let (when, record) = self.records(id).nth(step)?;
        Some((id, when, record))
    }

    /// The code before a step, or after it if it is given a log to run with.
    fn state(&mut self, id: GlobalId, when: Moment, log: Option<&mut Log>) -> Option<State> {
        match when {
            Moment::Job(job) => {
                Some(State::Optimizing(self.trace.module_at(id, job, log, &self.choice, &self.options)))
            }
            Moment::Stage(earlier) => {
                let mut compiler = self.code.before_stage(id, earlier as usize, &self.choice, &self.options)?;
                if let Some(log) = log {
                    self.backend().advance(&mut compiler, log).ok()?;
                    // Two replays that stop at different rewrites would give one number to different instructions.
                    if log.fuel.is_none() {
                        compiler.number_instructions();
                    }
                }
                Some(State::Generating(compiler))
            }
        }
    }

    pub(super) fn listing(&self, state: &State, id: GlobalId, with_target: bool, wanted: Wanted) -> Listing {
        let mut listing = passlens_ir::Listing::default();
        if let (State::Optimizing(module), true) = (state, with_target) {
            let lines = [("datalayout", module.layout.text.as_str()), ("triple", module.triple.as_str())];
            for (key, value) in lines.into_iter().filter(|(_, value)| !value.is_empty()) {
                listing.mark(Entity::Target, "", Origin::NONE);
                writeln!(listing, "target {key} = {value:?}");
            }
        }
        listing.append(match state {
            State::Optimizing(module) if !module.has(id) => passlens_ir::Listing::default(),
            State::Optimizing(module) => print::part_of_function(module, id, wanted),
            State::Generating(compiler) => compiler.listing(&self.code.module, self.backend().target_for(id), wanted),
        });
        Listing::new(&self.trace.input.ctx, listing)
    }
}
