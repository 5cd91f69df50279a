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
    /// The short name of the chosen target.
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
        diagnostics.extend(choice.notices.iter().filter(|notice| notice.code == Some("foreign-target")).cloned());
        let mut pipeline = Pipeline::default();
        pipeline.push(&retarget::PASS, retarget::settings(&choice), false);
        if options.ignore_optnone {
            pipeline.push(&IGNORE_OPTNONE, Settings::default(), false);
        } else if !options.plain_code {
            diagnostics.extend(optnone_notice(&module));
        }
        let module = Optimizer::new(module, Rc::new(pipeline)).finish(choice.target.cost_model(), options)?;
        Ok(Self { module, target: choice.name, cpu: choice.target.cpu().to_owned(), diagnostics })
    }
}
