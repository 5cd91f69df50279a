//! An input as our pipeline's first optimisation would get it, for another optimiser to work on.

use std::rc::Rc;

use passlens_ir::{Diagnostic, Module, Parsed};
use passlens_opt::Settings;

use crate::optimizer::Optimizer;
use crate::pipeline::Pipeline;
use crate::program::{IGNORE_OPTNONE, optnone_notice};
use crate::{Options, choice, retarget};

pub struct Prepared {
    pub module: Module,
    /// The short name of the chosen target. It is empty for IR that stays with a machine that we lack.
    pub target: &'static str,
    pub cpu: String,
    /// Warnings and notices.
    pub diagnostics: Vec<Diagnostic>,
}

impl Prepared {
    pub fn new(ir: &str, options: &Options) -> Result<Self, Diagnostic> {
        let Parsed { module, warnings: mut diagnostics } = passlens_ir::parse_for(ir, options.target.as_deref())?;
        let choice = choice::choose(&module, options)?;
        // The other notices are about what our code generator can do.
        let foreign = choice.notices.iter().find(|notice| notice.code == Some("foreign-target"));
        let keeps_machine =
            foreign.is_some() && !module.triple.is_empty() && options.target.is_none() && options.cpu.is_none();
        let mut pipeline = Pipeline::default();
        if !keeps_machine {
            diagnostics.extend(foreign.map(|notice| changed_layout(notice, &module)).transpose()?);
            pipeline.push(&retarget::PASS, retarget::settings(&choice), false);
        }
        if options.ignore_optnone {
            pipeline.push(&IGNORE_OPTNONE, Settings::default(), false);
        } else if !options.plain_code {
            diagnostics.extend(optnone_notice(&module));
        }
        let module = Optimizer::new(module, Rc::new(pipeline)).finish(&choice, options)?;
        let (target, cpu) = if keeps_machine { ("", "") } else { (choice.name, choice.target.cpu()) };
        Ok(Self { module, target, cpu: cpu.to_owned(), diagnostics })
    }
}

/// With the other byte order, loads would fold to other values.
fn changed_layout(notice: &Diagnostic, module: &Module) -> Result<Diagnostic, Diagnostic> {
    let help = "LLVM gets the data layout of that triple; to keep the input's, give it a `target triple` that has it, \
                and pick no target";
    if module.layout.big_endian {
        return Err(Diagnostic::error("this IR is big-endian, and the target is not").with_help(help));
    }
    Ok(Diagnostic::warning(notice.message.clone()).with_help(help))
}
