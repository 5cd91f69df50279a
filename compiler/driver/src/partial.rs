//! Part of the code generator alone: it can start from machine IR, and stop at any stage.

use passlens_codegen::mir::{Form, MachineFunction, text, verify};
use passlens_codegen::pipeline::{self, Context, FunctionCompiler, Level};
use passlens_codegen::{Stage, emit};
use passlens_ir::{Diagnostic, Listing};

use crate::backend::Backend;
use crate::direct::{collecting, translate};
use crate::program::Goal;
use crate::{Options, Output, Report};

/// Which stages to run, by name. The default is all that suit the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stages {
    /// For machine IR. Without it, compiling starts at the first stage that takes the function's form.
    pub start_after: Option<String>,
    pub stop_after: Option<String>,
    /// For machine IR: just these, in this order.
    pub only: Vec<String>,
}

/// Like [`compile`](crate::compile), but `input` may be machine IR, and so is the output if a stage is left out at the
/// end.
pub fn compile_stages(input: &str, options: &Options, stages: &Stages) -> Result<Output, Vec<Diagnostic>> {
    collecting(|send| compile_stages_reporting(input, options, stages, send))
}

/// The same, but each report goes to `send` as soon as it is made, and so also if the run then fails.
pub fn compile_stages_reporting(
    input: &str,
    options: &Options,
    stages: &Stages,
    send: &dyn Fn(Report),
) -> Result<Output, Vec<Diagnostic>> {
    let ir = text::ir_part(input);
    translate(ir.as_deref().unwrap_or(input), options, Goal::Assembly, send, |backend, positions| match &ir {
        None if *stages == Stages::default() => backend.module_assembly(positions),
        None => from_ir(backend, stages).map_err(|error| vec![error]),
        Some(_) => from_machine_ir(backend, input, stages).map_err(|error| vec![error]),
    })
}

fn position(all: &[&Stage], name: &str) -> Result<usize, Diagnostic> {
    all.iter().position(|stage| stage.name == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|stage| stage.name).collect();
        Diagnostic::error(format!("no stage named `{name}` can run here"))
            .with_help(format!("the stages are {}", names.join(", ")))
    })
}

fn from_ir(backend: Backend, stages: &Stages) -> Result<String, Diagnostic> {
    let Some(last) = stages.stop_after.as_deref().filter(|_| stages.start_after.is_none() && stages.only.is_empty())
    else {
        let error = Diagnostic::error("only machine IR can start in the middle of the code generator");
        return Err(error.with_help("`passlens llc -stop-after=schedule` makes machine IR"));
    };
    position(&pipeline::stages(&*backend.choice.target), last)?;
    let mut listings = Vec::new();
    for function in emit::functions_to_compile(backend.module) {
        let all = pipeline::stages(backend.target_for(function));
        let wanted = &all[..=position(&all, last)?];
        let mut compiler = backend.start(function)?;
        compiler.skip_stages(&all[wanted.len()..]);
        listings.push((finish(backend, &mut compiler)?, backend.listing(&compiler, function)));
    }
    joined(backend, listings, true)
}

fn from_machine_ir(backend: Backend, input: &str, stages: &Stages) -> Result<String, Diagnostic> {
    let module = backend.module;
    let target = &*backend.choice.target;
    let options = backend.settings();
    // Hand-written code may break what a pass relies on, so every step is checked.
    let options = pipeline::Options { verify: true, ..options };
    let mut listings = Vec::new();
    for func in text::parse(input, module, target)? {
        let function = func.global;
        let log = &mut backend.options.new_log();
        let target = backend.target_for(function);
        verify(
            &func,
            &Context { module, function, body: module.body(function), target, options: &options, log },
            "as given",
        )?;
        let chosen = choose(backend, &func, stages)?;
        let mut compiler = FunctionCompiler::resume(module, func, &chosen, &options);
        listings.push((finish(backend, &mut compiler)?, backend.listing(&compiler, function)));
    }
    joined(backend, listings, false)
}

fn choose(backend: Backend, func: &MachineFunction, stages: &Stages) -> Result<Vec<&'static Stage>, Diagnostic> {
    let target = backend.target_for(func.global);
    if !stages.only.is_empty() {
        let all = pipeline::stages_for(target, Form::Ssa);
        return stages.only.iter().map(|name| Ok(all[position(&all, name)?])).collect();
    }
    let all = pipeline::stages_for(target, func.form);
    let everything = pipeline::stages(target);
    let skipped =
        stages.start_after.as_deref().map_or(Ok(0), |name| position(&everything, name).map(|last| last + 1))?;
    let rest = &all[skipped.saturating_sub(everything.len() - all.len())..];
    let end = stages.stop_after.as_deref().map_or(Ok(rest.len()), |name| position(rest, name).map(|last| last + 1))?;
    Ok(rest[..end].iter().copied().filter(|stage| backend.settings().optimizes() || !stage.is_optional).collect())
}

fn finish(backend: Backend, compiler: &mut FunctionCompiler) -> Result<Level, Diagnostic> {
    backend.run_stages(compiler)?;
    Ok(compiler.level())
}

/// Machine IR that was made from IR follows that IR, so that the output can be read back.
fn joined(backend: Backend, listings: Vec<(Level, Listing)>, is_from_ir: bool) -> Result<String, Diagnostic> {
    let module = backend.module;
    let target = &*backend.choice.target;
    let settings = backend.settings();
    let texts: Vec<&str> = listings.iter().map(|(_, listing)| listing.text.as_str()).collect();
    Ok(match listings.first().map(|&(level, _)| level) {
        Some(Level::Assembly) => {
            let header = emit::module_header(module, target, &settings);
            let footer = emit::module_footer(module, target, &settings)?;
            header.text + &texts.concat() + &footer.text
        }
        Some(Level::Machine) if is_from_ir => {
            format!("{}\n{}", passlens_ir::print::module(module).text, texts.join("\n"))
        }
        _ => texts.join("\n"),
    })
}
