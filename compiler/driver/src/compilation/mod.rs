//! A compilation that is driven one step at a time, and keeps a trace.

mod inspect;
mod replay;
mod subjects;

use passlens_codegen::emit::functions_to_compile;
use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::{Diagnostic, GlobalId, HashMap, IdMap, IndexMap};

use crate::backend::{Backend, level_of};
use crate::choice::Choice;
use crate::program::{Goal, Program};
use crate::trace::{Moment, Record, Trace};
use crate::{Listing, Options, Step};

/// An input on its way through the optimiser and the code generator.
///
/// Nothing runs until [`advance`](Self::advance) or [`finish`](Self::finish) is called. Functions go by their names
/// without the `@`, and steps by their index in [`steps`](Self::steps).
pub struct Compilation {
    options: Options,
    choice: Choice,
    diagnostics: Vec<Diagnostic>,
    functions: IndexMap<String, GlobalId>,
    trace: Trace,
    /// Known once the optimiser is done. The next is last.
    waiting: Option<Vec<GlobalId>>,
    preferred: Option<GlobalId>,
    /// The functions whose code generation has begun and not ended.
    underway: HashMap<GlobalId, (FunctionCompiler, u32)>,
    /// The function whose code generation was last looked at, as it was before each stage.
    replayed: Option<(GlobalId, Vec<FunctionCompiler>)>,
    assembly: IdMap<GlobalId, Option<Result<passlens_ir::Listing, Box<Diagnostic>>>>,
}

impl Compilation {
    /// Reads and verifies the input, and chooses the target.
    pub fn new(ir: &str, options: &Options) -> Result<Self, Vec<Diagnostic>> {
        let Program { optimizer, choice, mut remarks } =
            Program::read(ir, options, Goal::Assembly).map_err(|error| vec![error])?;
        let module = &optimizer.module;
        let functions: IndexMap<_, _> = module.definitions().map(|id| (module.name_of(id).into_owned(), id)).collect();
        if functions.is_empty() && !remarks.iter().any(|remark| remark.code == Some("no-functions")) {
            remarks.push(Diagnostic::notice("this module defines no functions").with_code("no-functions"));
        }
        Ok(Self {
            options: options.clone(),
            choice,
            diagnostics: remarks,
            functions,
            trace: Trace::new(optimizer),
            waiting: None,
            preferred: None,
            underway: HashMap::default(),
            replayed: None,
            assembly: IdMap::default(),
        })
    }

    /// The short name of the chosen target.
    pub fn target(&self) -> &'static str {
        self.choice.name
    }

    /// The CPU that one function is compiled for.
    pub fn cpu_of(&self, function: &str) -> Option<&str> {
        Some(self.choice.target_for(self.trace.input(), *self.functions.get(function)?).cpu())
    }

    /// The chosen CPU. Where functions name their own, it is the first of those.
    pub fn cpu(&self) -> &str {
        self.choice.target.cpu()
    }

    /// The IR passes in order, disabled ones included, each spelt as a pipeline of its own: `cgscc(licm)`, `sroa<a;b>`.
    pub fn pipeline(&self) -> Vec<String> {
        self.trace.optimizer.pipeline.spelt.clone()
    }

    /// Warnings and notices, and an error for each function that could not be compiled so far.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The functions that the input defines, in its order.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// Generates code for this function before the others.
    pub fn prefer(&mut self, function: &str) {
        self.preferred = self.functions.get(function).copied();
    }

    /// Whether the function has all its steps.
    pub fn is_finished(&self, function: &str) -> bool {
        let id = self.functions.get(function);
        self.waiting.is_some() && !id.is_some_and(|&id| self.is_pending(id))
    }

    fn is_pending(&self, id: GlobalId) -> bool {
        self.assembly[id].is_none() && self.waiting.as_ref().is_some_and(|waiting| waiting.contains(&id))
    }

    /// How much of the optimiser's work is done, from 0 to 1. After that, any one function takes little time.
    pub fn progress(&self) -> f64 {
        self.trace.optimizer.progress()
    }

    /// What [`advance`](Self::advance) would run.
    pub fn next_pass(&self) -> Option<&'static str> {
        match self.waiting {
            None => Some(self.trace.optimizer.upcoming()?.0.pass.name),
            Some(_) => Some(self.underway.get(&self.next_function()?)?.0.next_stage()?.name),
        }
    }

    fn next_function(&self) -> Option<GlobalId> {
        self.preferred.filter(|&id| self.is_pending(id)).or(self.waiting.as_ref()?.last().copied())
    }

    /// Runs one step, and says whether there are more.
    pub fn advance(&mut self) -> bool {
        if self.waiting.is_none() {
            self.advance_optimizer();
        } else if let Some(id) = self.next_function() {
            let assembly = self.advance_function(id).inspect_err(|error| self.diagnostics.push(error.clone()));
            self.assembly[id] = assembly.map_err(Box::new).transpose();
        }
        let Some(waiting) = &mut self.waiting else { return true };
        while waiting.pop_if(|id| self.assembly[*id].is_some()).is_some() {}
        !waiting.is_empty()
    }

    /// Runs all the steps that are left.
    pub fn finish(&mut self) {
        while self.advance() {}
    }

    fn advance_optimizer(&mut self) {
        if let Err(error) = self.trace.advance(self.choice.target.cost_model(), &self.options) {
            self.diagnostics.push(error);
            self.waiting = Some(Vec::new());
        } else if self.trace.optimizer.upcoming().is_none() {
            let mut waiting: Vec<_> = functions_to_compile(&self.trace.optimizer.module).collect();
            waiting.reverse();
            self.waiting = Some(waiting);
        }
    }

    /// Gives the assembly after the last stage.
    fn advance_function(&mut self, id: GlobalId) -> Result<Option<passlens_ir::Listing>, Diagnostic> {
        let Some((mut compiler, done)) = self.underway.remove(&id) else {
            self.underway.insert(id, (self.backend().start(id)?, 0));
            return Ok(None);
        };
        let Some(stage) = compiler.next_stage() else { return Ok(Some(self.backend().listing(&compiler, id))) };
        let size_before = compiler.size() as u32;
        let changed = self.backend().advance(&mut compiler, &mut self.options.new_log())?;
        let (level, size_after, when) = (level_of(&compiler), compiler.size() as u32, Moment::Stage(done));
        self.trace.records[id].push(Record {
            pass: stage.name,
            level,
            when,
            changed,
            unsound: false,
            size_before,
            size_after,
        });
        self.underway.insert(id, (compiler, done + 1));
        Ok(None)
    }

    fn backend(&self) -> Backend<'_> {
        Backend { module: &self.trace.optimizer.module, choice: &self.choice, options: &self.options }
    }

    /// The function's steps so far. They end early if a pass removes it, or if it cannot be compiled.
    pub fn steps(&self, function: &str) -> Vec<Step> {
        let mut runs: HashMap<&str, u32> = HashMap::default();
        let records = self.functions.get(function).map_or(&[][..], |&id| &self.trace.records[id]);
        let steps = records.iter().map(|record| Step {
            pass: record.pass,
            run: *runs.entry(record.pass).and_modify(|run| *run += 1).or_insert(1),
            level: record.level,
            changed: record.changed,
            size_before: record.size_before as usize,
            size_after: record.size_after as usize,
            unsound: record.unsound,
        });
        steps.collect()
    }

    /// `None` until the function is finished, and for one that was removed or could not be compiled.
    pub fn assembly(&self, function: &str) -> Option<Listing> {
        let listing = self.assembly[*self.functions.get(function)?].as_ref()?.as_ref().ok()?;
        Some(Listing::new(&self.trace.input().ctx, listing.clone()))
    }

    /// Why the code generator refused the function, if it did.
    pub fn refusal(&self, function: &str) -> Option<&Diagnostic> {
        Some(self.assembly[*self.functions.get(function)?].as_ref()?.as_ref().err()?)
    }

    /// The first and the last line of the function in the input.
    pub fn lines_of(&self, function: &str) -> Option<(u32, u32)> {
        Some(subjects::extent(self.trace.input(), *self.functions.get(function)?))
    }
}
