//! The user's IR in the form in which LLVM gets it: whole, in today's syntax, and for the chosen target.

use passlens::{Options, Prepared};
use passlens_ir::{Module, Name, print};
use passlens_protocol::{Contents, Diagnostic, FunctionInfo, Settings};

use super::locations::{self, Places};
use crate::compiled;

pub struct Input {
    pub module: Module,
    pub contents: Contents,
    pub diagnostics: Vec<Diagnostic>,
    /// Of its own. Otherwise it gets locations that name its lines.
    pub has_debug_info: bool,
    /// The size of its text.
    pub bytes: usize,
}

impl Input {
    pub fn read(ir: &str, settings: &Settings) -> Result<Self, Diagnostic> {
        let mut options = Options::default();
        (options.target, options.cpu) = (settings.target.clone(), settings.cpu.clone());
        (options.ignore_optnone, options.plain_code) = (settings.ignore_optnone, settings.level() == Some("O0"));
        let prepared = Prepared::new(ir, &options).map_err(|error| compiled::diagnostic(&error))?;
        let Prepared { mut module, target, cpu, diagnostics } = prepared;
        name_functions(&mut module);
        let function = |id| FunctionInfo {
            name: module.name_of(id).into_owned(),
            lines: Some([module[id].origin, module.function(id).end].map(|at| module.ctx.origin_line(at)).into()),
            ..FunctionInfo::default()
        };
        let contents = Contents {
            functions: module.definitions().map(function).collect(),
            target: target.to_owned(),
            cpu,
            is_log: true,
            is_log_of_input: true,
            ..Contents::default()
        };
        let text = print::module(&module).text;
        Ok(Input {
            module,
            contents,
            diagnostics: diagnostics.iter().map(compiled::diagnostic).collect(),
            has_debug_info: text.lines().any(locations::defines_debug_info),
            bytes: text.len(),
        })
    }

    pub fn text(&mut self) -> String {
        if !self.has_debug_info {
            locations::add(&mut self.module);
        }
        print::module(&self.module).text
    }

    pub fn places(&self) -> Places {
        Places::new(&self.module, self.has_debug_info)
    }
}

/// The log's headings would leave a blank for a function such as `@0`.
fn name_functions(module: &mut Module) {
    let unnamed: Vec<_> = module.definitions().filter(|&id| !matches!(module[id].name, Name::Text(_))).collect();
    for id in unnamed {
        let name = module.ctx.symbol(&*module.name_of(id));
        module.global_mut(id).name = Name::Text(name);
    }
}
