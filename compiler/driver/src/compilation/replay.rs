//! Looking at a step, by running it again.

use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::{GlobalId, Module, print};
use passlens_opt::{Event, Log, Outcome};

use super::Compilation;
use crate::backend::level_of;
use crate::trace::{Moment, replay};
use crate::{Declined, Level, Listing, Rewrite, Side, View};

/// The code at one moment.
enum State {
    Optimizing(Module),
    Generating(FunctionCompiler),
}

impl Compilation {
    /// The two sides of a step, with its rewrites and what it declined. With `rewrite`, counted from 1, the two sides
    /// are those of that rewrite alone. `None` if there is no such function, step or rewrite.
    pub fn view(&mut self, function: &str, step: usize, rewrite: Option<usize>) -> Option<View> {
        let (id, when) = self.find_step(function, step)?;
        let mut log = Log { recording: true, ..self.options.new_log() };
        let (mut before, mut after) = (self.state(id, when, None)?, self.state(id, when, Some(&mut log))?);

        let concerns_function = |event: &Event| event.subject.is_none_or(|subject| subject == id);
        if let Some(rewrite) = rewrite {
            let firings = log.events.iter().filter(|event| matches!(event.outcome, Outcome::Fired(_))).enumerate();
            let (earlier, _) = firings.filter(|(_, event)| concerns_function(event)).nth(rewrite.checked_sub(1)?)?;
            let limited = |fuel| Log { fuel: Some(fuel), ..self.options.new_log() };
            let (mut first, mut second) = (limited(earlier), limited(earlier + 1));
            (before, after) = (self.state(id, when, Some(&mut first))?, self.state(id, when, Some(&mut second))?);
        }

        let mut view = View { before: self.listing(&before, id), after: self.listing(&after, id), ..View::default() };
        for Event { outcome, origin, .. } in log.events.into_iter().filter(concerns_function) {
            let lines = self.trace.input().ctx.origin_lines(origin).to_vec();
            match outcome {
                Outcome::Fired(rule) => {
                    view.rewrites.push(Rewrite {
                        rule: rule.name,
                        identity: rule.identity,
                        unsound: rule.is_unsound(),
                        lines,
                    });
                }
                Outcome::Declined(reason) => view.declined.push(Declined { reason, lines }),
            }
        }
        view.declined.dedup();
        Some(view)
    }

    /// The whole module on one side of a step, as IR that can be read back. `None` once the function is no longer IR.
    pub fn module_text(&mut self, function: &str, step: usize, side: Side) -> Option<String> {
        Some(print::module_stable(&self.module_at(function, step, side)?).text)
    }

    pub(super) fn module_at(&mut self, function: &str, step: usize, side: Side) -> Option<Module> {
        let (id, when) = self.find_step(function, step)?;
        let mut log = self.options.new_log();
        match self.state(id, when, (side == Side::After).then_some(&mut log))? {
            State::Optimizing(module) => Some(module),
            State::Generating(compiler) => {
                (level_of(&compiler) == Level::Ir).then(|| compiler.current_module(&self.trace.optimizer.module))
            }
        }
    }

    fn find_step(&self, function: &str, step: usize) -> Option<(GlobalId, Moment)> {
        let id = *self.functions.get(function)?;
        Some((id, self.trace.records[id].get(step)?.when))
    }

    /// The code before a step, or after it if it is given a log to run with.
    fn state(&mut self, id: GlobalId, when: Moment, log: Option<&mut Log>) -> Option<State> {
        match when {
            Moment::Job(clock) => {
                let costs = self.choice.target.cost_model();
                let mut optimizer = self.trace.rewind(clock as usize, costs, &self.options);
                if let Some(log) = log {
                    replay(&mut optimizer, costs, log);
                }
                Some(State::Optimizing(optimizer.module))
            }
            Moment::Stage(earlier) => {
                let backend = self.backend();
                let mut compiler = backend.start(id).ok()?;
                for _ in 0..earlier {
                    backend.advance(&mut compiler, &mut self.options.new_log()).ok()?;
                }
                if let Some(log) = log {
                    backend.advance(&mut compiler, log).ok()?;
                }
                Some(State::Generating(compiler))
            }
        }
    }

    fn listing(&self, state: &State, id: GlobalId) -> Listing {
        let listing = match state {
            State::Optimizing(module) if module[id].is_removed() => passlens_ir::Listing::default(),
            State::Optimizing(module) => print::function(module, id),
            State::Generating(compiler) => self.backend().listing(compiler, id),
        };
        Listing::new(&self.trace.input().ctx, listing)
    }
}
