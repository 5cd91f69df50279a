//! From text to text, with no trace.

use passlens_codegen::emit::SourcePositions;
use passlens_ir::Diagnostic;

use crate::Options;
use crate::backend::Backend;
use crate::optimizer::Optimizer;
use crate::program::{Goal, Program};

/// IR or assembly, and what there is to say about the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    pub text: String,
    /// Warnings and notices.
    pub diagnostics: Vec<Diagnostic>,
}

/// Runs the passes and prints the IR. Its triple and layout stay as they are unless the options name a target.
pub fn optimize(ir: &str, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    translate(ir, options, Goal::Ir, |backend, _| Ok(passlens_ir::print::module(backend.module).text))
}

/// Runs the passes and prints assembly, with a line table if the IR has debug info.
pub fn compile(ir: &str, options: &Options) -> Result<Output, Vec<Diagnostic>> {
    translate(ir, options, Goal::Assembly, |backend, positions| backend.module_assembly(positions))
}

pub(crate) fn translate(
    ir: &str,
    options: &Options,
    goal: Goal,
    print: impl FnOnce(Backend, &SourcePositions) -> Result<String, Vec<Diagnostic>>,
) -> Result<Output, Vec<Diagnostic>> {
    let Program { module, pipeline, choice, remarks, .. } =
        Program::read(ir, options, goal).map_err(|error| vec![error])?;
    let positions = SourcePositions::of(&module);
    let printed = match Optimizer::new(module, pipeline).finish(&choice, options) {
        Ok(module) => print(Backend { module: &module, choice: &choice, options }, &positions),
        Err(error) => Err(vec![error]),
    };
    match printed {
        Ok(text) => Ok(Output { text, diagnostics: remarks }),
        Err(errors) => Err([remarks, errors].concat()),
    }
}
