//! Chooses what makes the steps of an input: the front end or none, and then our compiler or LLVM's.

use std::rc::Rc;

use passlens_protocol::{Compiler, Settings};

use crate::clang::{Clang, Halt};
use crate::source::{self, Source};
use crate::trace::Trace;
use crate::{compiled, llvm};

pub struct Input<'a> {
    pub text: &'a Rc<String>,
    pub carried_ir: &'a str,
}

impl Input<'_> {
    /// What can be had from the trace of an earlier text. After a success that one must be dropped.
    pub fn edited(&self, last: Option<&mut dyn Trace>, settings: &Settings) -> Option<Result<Box<dyn Trace>, Halt>> {
        let is_direct = settings.lang.is_none() && settings.compiler == Compiler::Passlens;
        Some(last.filter(|_| is_direct)?.edited(self.text, settings)?.map_err(Halt::from))
    }

    pub fn open(&self, settings: &Settings, clang: &mut Clang) -> Result<Box<dyn Trace>, Halt> {
        let Some(language) = settings.lang else { return open_ir(self.text, settings, clang) };
        source::open(&Source { text: self.text, language, carried_ir: self.carried_ir }, settings, clang, open_ir)
    }
}

fn open_ir(ir: &Rc<String>, settings: &Settings, clang: &mut Clang) -> Result<Box<dyn Trace>, Halt> {
    Ok(match settings.compiler {
        Compiler::Passlens => compiled::open(ir, settings)?,
        Compiler::Llvm => llvm::open(ir, settings, &*clang.outcome(llvm::job(ir, settings)?)?)?,
    })
}
