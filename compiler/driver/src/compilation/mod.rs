//! A compilation that is driven one step at a time, and keeps a trace.

mod code;
mod edits;
mod inspect;
mod replay;
mod schedule;
mod subjects;

use code::Code;
use edits::Earlier;
use passlens_codegen::ObjectFormat;
use passlens_ir::{Diagnostic, Editable, GlobalId, HashMap, IndexMap, Module, Parsed};
use schedule::Schedule;

use crate::backend::Backend;
use crate::choice::Choice;
use crate::pipeline::LOOP_VECTORIZER;
use crate::program::{Goal, Program};
use crate::trace::{JobId, Record, Trace};
use crate::{Judged, Listing, Options, Step};

/// An input on its way through the optimiser and the code generator.
///
/// Coroutines are split at once, since that adds functions. Nothing else runs until [`advance`](Self::advance) or
/// [`finish`](Self::finish) is called. Functions go by their names without the `@`, and steps by their index in
/// [`steps`](Self::steps).
pub struct Compilation {
    options: Options,
    choice: Choice,
    /// The diagnostics that are about no one function's code.
    remarks: Vec<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
    functions: IndexMap<String, GlobalId>,
    trace: Trace,
    code: Code,
    schedule: Schedule,
    is_cleared: bool,
    editable: Option<Editable>,
    earlier: Option<Earlier>,
}

/// Where a step can be replayed from.
#[derive(Clone, Copy)]
enum Moment {
    Job(JobId),
    /// How many of the function's code generation stages came before.
    Stage(u32),
}

impl Compilation {
    /// Reads and verifies the input, and chooses the target.
    pub fn new(ir: &str, options: &Options) -> Result<Self, Vec<Diagnostic>> {
        Self::of(passlens_ir::parse_for(ir, options.target.as_deref()).map_err(|error| vec![error])?, options, None)
    }

    fn of(parsed: Parsed, options: &Options, cleared: Option<&Module>) -> Result<Self, Vec<Diagnostic>> {
        let Program { module, pipeline, choice, mut remarks, is_cleared } =
            Program::new(parsed, options, Goal::Assembly, cleared).map_err(|error| vec![error])?;
        let mut trace = Trace::new(module, pipeline);
        let functions = trace.list_functions(&choice, options).map_err(|error| vec![error])?;
        let module = trace.latest();
        let functions: IndexMap<_, _> = functions.into_iter().map(|id| (module.name_of(id).into_owned(), id)).collect();
        if functions.is_empty() && !remarks.iter().any(|remark| remark.code == Some("no-functions")) {
            remarks.push(Diagnostic::notice("this module defines no functions").with_code("no-functions"));
        }
        Ok(Self {
            options: options.clone(),
            choice,
            diagnostics: remarks.clone(),
            remarks,
            functions,
            code: Code::new(module.clone()),
            trace,
            schedule: Schedule::default(),
            is_cleared,
            editable: None,
            earlier: None,
        })
    }

    /// The short name of the chosen target.
    pub fn target(&self) -> &'static str {
        self.choice.name
    }

    /// `Apple` or `Windows`, if the assembly is for one of those.
    pub fn system(&self) -> Option<&'static str> {
        match ObjectFormat::of_triple(self.choice.target.triple()) {
            ObjectFormat::Elf => None,
            ObjectFormat::MachO => Some("Apple"),
            ObjectFormat::Coff => Some("Windows"),
        }
    }

    /// The CPU that one function is compiled for.
    pub fn cpu_of(&self, function: &str) -> Option<&str> {
        Some(self.choice.target_for(self.trace.latest(), *self.functions.get(function)?).cpu())
    }

    /// The chosen CPU. Where functions name their own, it is the first of those.
    pub fn cpu(&self) -> &str {
        self.choice.target.cpu()
    }

    /// The IR passes in order, disabled ones included, each spelt as a pipeline of its own: `cgscc(licm)`, `sroa<a;b>`.
    pub fn pipeline(&self) -> Vec<String> {
        self.trace.pipeline.spelt.clone()
    }

    /// Warnings and notices, and an error for each function that could not be compiled so far.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The functions that the input defines, in its order, and then those that its coroutines are split into.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.keys().map(String::as_str)
    }

    /// The refusals go in the order of the functions, whichever was compiled first.
    fn list_diagnostics(&mut self) {
        let code = self.functions.values().filter_map(|&id| self.code.generated[id].as_ref());
        let refusals = code.filter_map(|code| code.assembly.as_ref().err());
        self.diagnostics = self.remarks.iter().chain(refusals).cloned().collect();
    }

    fn backend(&self) -> Backend<'_> {
        self.code.backend(&self.choice, &self.options)
    }

    fn records(&self, id: GlobalId) -> impl Iterator<Item = (Moment, Record)> {
        let jobs = self.trace.steps(id).into_iter().map(|(job, record)| (Moment::Job(job), record));
        jobs.chain(self.code.records(id).iter().map(|&record| (Moment::Stage(record.index), record)))
    }

    /// The function's steps so far. They end early if a pass removes it, or if it cannot be compiled.
    pub fn steps(&self, function: &str) -> Vec<Step> {
        let mut runs: HashMap<&str, u32> = HashMap::default();
        let Some(&id) = self.functions.get(function) else { return Vec::new() };
        let steps = self.records(id).map(|(when, record)| Step {
            pass: record.pass,
            run: *runs.entry(record.pass).and_modify(|run| *run += 1).or_insert(1),
            level: record.level,
            changed: record.changed,
            size_before: record.size_before as usize,
            size_after: record.size_after as usize,
            unsound: record.unsound,
            judged: self.judged(id, when, record.pass == LOOP_VECTORIZER),
        });
        steps.collect()
    }

    fn judged(&self, id: GlobalId, when: Moment, is_loop: bool) -> Vec<Judged> {
        let Moment::Job(job) = when else { return Vec::new() };
        let lines = |origin| self.trace.input.ctx.origin_lines(origin).to_vec();
        let records = self.trace.verdicts(id, job);
        records.map(|it| Judged { lines: lines(it.origin), is_loop, is_vectorized: it.is_vectorized }).collect()
    }

    /// `None` until the function is finished, and for one that was removed or could not be compiled.
    pub fn assembly(&self, function: &str) -> Option<Listing> {
        let assembly = self.code.generated[*self.functions.get(function)?].as_ref()?.assembly.as_ref().ok()?;
        Some(assembly.listing(&self.trace.input.ctx))
    }

    /// Why the code generator refused the function, if it did.
    pub fn refusal(&self, function: &str) -> Option<&Diagnostic> {
        self.code.generated[*self.functions.get(function)?].as_ref()?.assembly.as_ref().err()
    }

    /// The first and the last line of the function in the input.
    pub fn lines_of(&self, function: &str) -> Option<(u32, u32)> {
        Some(subjects::extent(self.trace.latest(), *self.functions.get(function)?))
    }
}
