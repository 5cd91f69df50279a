//! From text to text, with no trace.

use std::cell::RefCell;

use passlens_codegen::emit::SourcePositions;
use passlens_ir::Diagnostic;
use passlens_opt::passes::coro;

use crate::backend::Backend;
use crate::optimizer::Optimizer;
use crate::program::{Goal, Program};
use crate::reports::Reporter;
use crate::{Options, Report};

/// IR or assembly, and what there is to say about the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    pub text: String,
    /// Warnings and notices.
    pub diagnostics: Vec<Diagnostic>,
    /// Those that [`Options::reports`] asks for.
    pub reports: Vec<Report>,
}

/// Runs the passes and prints the IR. Its triple and layout stay as they are unless the options name a target.
pub fn optimize(ir: &str, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    collecting(|send| optimize_reporting(ir, options, send))
}

/// The same, but each report goes to `send` as soon as it is made, and so also if the run then fails.
pub fn optimize_reporting(ir: &str, options: &Options, send: &dyn Fn(Report)) -> Result<Output, Vec<Diagnostic>> {
    translate(ir, options, Goal::Ir, send, |backend, _| Ok(passlens_ir::print::module(backend.module).text))
}

/// Runs the passes and prints assembly, with a line table if the IR has debug info.
pub fn compile(ir: &str, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    collecting(|send| translate(ir, options, Goal::Assembly, send, |backend, lines| backend.module_assembly(lines)))
}

pub(crate) fn collecting(
    run: impl FnOnce(&dyn Fn(Report)) -> Result<Output, Vec<Diagnostic>>,
) -> Result<Output, Vec<Diagnostic>> {
    let reports = RefCell::new(Vec::new());
    let output = run(&|report| reports.borrow_mut().push(report))?;
    Ok(Output { reports: reports.into_inner(), ..output })
}

pub(crate) fn translate(
    ir: &str,
    options: &Options,
    goal: Goal,
    send: &dyn Fn(Report),
    print: impl FnOnce(Backend, &SourcePositions) -> Result<String, Vec<Diagnostic>>,
) -> Result<Output, Vec<Diagnostic>> {
    let Program { module, pipeline, choice, remarks, .. } =
        Program::read(ir, options, goal).map_err(|error| vec![error])?;
    let positions = SourcePositions::of(&module);
    let reporter = Reporter::new(&module, options, send);
    let splits = pipeline.has_coroutines && pipeline.entries.iter().any(|entry| entry.pass.name == coro::SPLIT.name);
    let optimizer = Optimizer::new(module, pipeline);
    let optimized = match &reporter {
        Some(reporter) => reporter.optimize(optimizer, &choice),
        None => optimizer.finish(&choice, options),
    };
    let printed = optimized.map_err(|error| vec![error]).and_then(|module| {
        // A pass cannot fail, so what `coro-split` had to leave is found afterwards.
        let errors = if splits { coro::obstacles(&module) } else { Vec::new() };
        let backend = Backend { module: &module, choice: &choice, options, reporter: reporter.as_ref() };
        if errors.is_empty() { print(backend, &positions) } else { Err(errors) }
    });
    match printed {
        Ok(text) => Ok(Output { text, diagnostics: remarks, reports: Vec::new() }),
        Err(errors) => Err([remarks, errors].concat()),
    }
}
