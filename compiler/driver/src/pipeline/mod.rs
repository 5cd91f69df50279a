//! A pipeline as data: which passes run, on what, and in which order.

mod levels;
#[cfg(test)]
mod order;
mod syntax;
mod vectors;

use std::ops::Range;

use passlens_ir::Diagnostic;
use passlens_opt::passes::coro;
use passlens_opt::{OptLevel, Pass, Run, Settings};
use syntax::Element;

pub use self::levels::ONLY_IN_LLVM;
pub use self::vectors::{LOOP_VECTORIZER, Tuning};

use crate::{backend, retarget};

const MAX_PASSES: usize = 4096;

/// Wrappers that say what their passes run on. Each pass knows that itself, so only `cgscc` changes the order.
const ADAPTORS: &[&str] = &["module", "function", "loop", "loop-mssa"];
/// They manage analyses or check the IR, which the driver does unasked.
const BOOKKEEPING: &[&str] =
    &["require", "invalidate", "verify", "no-op-module", "no-op-function", "no-op-loop", "none"];

pub struct Entry {
    pub pass: &'static Pass,
    pub settings: Settings,
}

/// What a pass is run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module,
    Cycle,
    Function,
}

/// Neighbouring entries that wait for all the earlier ones, and for no later one.
pub enum Round {
    Module(usize),
    /// Some passes on each cycle of the call graph, and then some on each function. Either may be none.
    Functions {
        on_cycles: Range<usize>,
        on_each: Range<usize>,
    },
}

impl Round {
    pub fn entries(&self) -> Range<usize> {
        match self {
            &Self::Module(entry) => entry..entry + 1,
            Self::Functions { on_cycles, on_each } => on_cycles.start..on_each.end,
        }
    }
}

#[derive(Default)]
pub struct Pipeline {
    pub entries: Vec<Entry>,
    pub rounds: Vec<Round>,
    /// The names of passes to leave out.
    pub skipped: Vec<String>,
    pub tuning: Tuning,
    /// Each pass that was asked for, skipped or not, as a user would type it.
    pub spelt: Vec<String>,
    /// Whether the levels have the passes for coroutines.
    pub has_coroutines: bool,
}

impl Pipeline {
    pub fn append(&mut self, text: &str) -> Result<(), Diagnostic> {
        self.append_elements(&syntax::parse(text)?, OptLevel::default(), false)
    }

    pub fn push(&mut self, pass: &'static Pass, settings: Settings, in_cgscc: bool) {
        let pass = if in_cgscc { passlens_opt::passes::on_cycles(pass) } else { pass };
        let scope = match pass.run {
            Run::Module(_) => Scope::Module,
            Run::Function(_) if !in_cgscc => Scope::Function,
            Run::Function(_) | Run::Scc(_) => Scope::Cycle,
        };
        let index = self.entries.len();
        let end = index + 1;
        self.entries.push(Entry { pass, settings });
        match (scope, self.rounds.last_mut()) {
            (Scope::Module, _) => self.rounds.push(Round::Module(index)),
            (Scope::Function, Some(Round::Functions { on_each, .. })) => on_each.end = end,
            (Scope::Function, _) => self.rounds.push(Round::Functions { on_cycles: index..index, on_each: index..end }),
            (Scope::Cycle, Some(Round::Functions { on_cycles, on_each })) if on_each.start == on_each.end => {
                on_cycles.end = end;
                *on_each = end..end;
            }
            (Scope::Cycle, _) => self.rounds.push(Round::Functions { on_cycles: index..end, on_each: end..end }),
        }
    }

    /// The last pass, if all that it does is to remove what nothing uses.
    pub fn final_pruning(&self) -> Option<&'static Pass> {
        self.entries.last().map(|entry| entry.pass).filter(|pass| pass.name == passlens_opt::passes::PRUNING.name)
    }

    /// The last round that may add functions.
    pub fn last_round_that_defines(&self) -> Option<usize> {
        let defines = |entry: usize| [coro::EARLY.name, coro::SPLIT.name].contains(&self.entries[entry].pass.name);
        self.rounds.iter().rposition(|round| self.has_coroutines && round.entries().any(defines))
    }

    /// The round after which no body changes, if it can be run for one function at a time.
    pub fn round_on_demand(&self) -> Option<usize> {
        let round = self.rounds.len().checked_sub(1 + usize::from(self.final_pruning().is_some()))?;
        matches!(self.rounds[round], Round::Functions { .. }).then_some(round)
    }

    fn append_elements(&mut self, elements: &[Element], level: OptLevel, in_cgscc: bool) -> Result<(), Diagnostic> {
        for element in elements {
            if self.spelt.len() > MAX_PASSES {
                return Err(Diagnostic::error(format!("the pipeline is longer than the limit of {MAX_PASSES} passes")));
            }
            match (element.name, &element.inner) {
                ("cgscc" | "devirt", Some(inner)) => self.append_elements(inner, level, true)?,
                (name, Some(inner)) if ADAPTORS.contains(&name) => self.append_elements(inner, level, in_cgscc)?,
                (name, Some(_)) => {
                    return Err(Diagnostic::error(format!("`{name}` cannot hold other passes"))
                        .with_help("`module`, `cgscc`, `function` and `loop` can"));
                }
                (name, None) if BOOKKEEPING.contains(&name) => {}
                ("default", None) => self.append_level(element.parameters.first().unwrap_or(&""))?,
                (name, None) if find_level(name).is_some() => self.append_level(name)?,
                (name, None) => {
                    let mut parameters = element.parameters.iter().map(|&parameter| parameter.to_owned()).collect();
                    self.tuning.adjust(name, &mut parameters);
                    self.spelt.push(element.spelling(in_cgscc));
                    if !self.skipped.iter().any(|skipped| skipped == name) && !self.tuning.skips(name) {
                        self.push(find_pass(name)?, Settings { level, parameters }, in_cgscc);
                    }
                }
            }
        }
        Ok(())
    }

    fn append_level(&mut self, name: &str) -> Result<(), Diagnostic> {
        let level = find_level(name).ok_or_else(|| {
            Diagnostic::error(format!("`{name}` is not a level")).with_help("the levels are O0, O1, O2, O3, Os and Oz")
        })?;
        let text = levels::pipeline(level, self.has_coroutines);
        let mut elements = syntax::parse(&text)?;
        self.tuning.complete(&mut elements);
        self.append_elements(&elements, level, false)
    }
}

fn find_level(name: &str) -> Option<OptLevel> {
    OptLevel::from_name(name.trim_start_matches('-'))
}

fn find_pass(name: &str) -> Result<&'static Pass, Diagnostic> {
    passlens_opt::passes::find(name).ok_or_else(|| {
        if ONLY_IN_LLVM.contains(&name) {
            let error = Diagnostic::error(format!("`{name}` is a pass of LLVM's that passlens does not have"));
            return error
                .with_help("leave it out, or run it with LLVM's `opt -print-after-all` and open that log in the page");
        }
        crate::names::unknown_pass(name)
    })
}

/// A pass, or a stage of the code generator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    pub name: &'static str,
    /// A few words.
    pub summary: &'static str,
    /// A few sentences for a learner.
    pub explanation: &'static str,
    /// Whether a pipeline can name it.
    pub optional: bool,
}

/// Everything that can appear as a step.
pub fn passes() -> Vec<PassInfo> {
    let info = |pass: &Pass, optional| PassInfo {
        name: pass.name,
        summary: pass.summary,
        explanation: pass.explanation,
        optional,
    };
    let optional = passlens_opt::passes::ALL.iter().map(|pass| info(pass, true));
    let preparing = [&retarget::PASS, &crate::program::IGNORE_OPTNONE].map(|pass| info(pass, false));
    let of_targets: passlens_ir::IndexMap<_, _> = crate::targets::all()
        .flat_map(|target| target.module_passes())
        .map(|pass| (pass.name, info(pass, false)))
        .collect();
    optional.chain(preparing).chain(of_targets.into_values()).chain(backend::stages()).collect()
}
