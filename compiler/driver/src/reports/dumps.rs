//! The code before and after passes, under the headings that LLVM gives it.

use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::{GlobalId, Module, print};
use passlens_opt::{Pass, Run};

use super::{Report, Reporter};
use crate::Level;
use crate::backend::{Backend, level_of};

/// When to print the code. Passes and functions go by their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dumps {
    pub before_all: bool,
    pub after_all: bool,
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// At the start, and after each pass that changes something. The other passes get a heading alone.
    pub changed: bool,
    /// With `changed`: neither the start nor those headings.
    pub quiet: bool,
    /// Only these functions, unless it is empty.
    pub functions: Vec<String>,
    /// The whole module each time.
    pub module_scope: bool,
}

/// What a pass runs on.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Module(&'a Module),
    Cycle(&'a Module, &'a [GlobalId]),
    Function(&'a Module, GlobalId),
    Code(Backend<'a>, &'a FunctionCompiler),
}

impl<'a> Subject<'a> {
    pub fn of_job(module: &'a Module, pass: &Pass, functions: &'a [GlobalId]) -> Self {
        match pass.run {
            Run::Module(_) => Self::Module(module),
            Run::Scc(_) => Self::Cycle(module, functions),
            Run::Function(_) => Self::Function(module, functions[0]),
        }
    }

    fn functions(self) -> (&'a Module, Vec<GlobalId>) {
        match self {
            Self::Module(module) => (module, module.definitions().collect()),
            Self::Cycle(module, functions) => (module, functions.to_vec()),
            Self::Function(module, id) => (module, vec![id]),
            Self::Code(backend, compiler) => (backend.module, vec![compiler.function()]),
        }
    }

    fn name(self) -> String {
        if let Self::Module(_) = self {
            return "[module]".into();
        }
        let (module, functions) = self.functions();
        let names = functions.iter().map(|&id| module.name_of(id)).collect::<Vec<_>>().join(", ");
        // A line break would end the heading.
        let names = names.replace(['\n', '\r'], " ");
        if let Self::Cycle(..) = self { format!("({names})") } else { names }
    }

    fn level(self) -> Level {
        if let Self::Code(_, compiler) = self { level_of(compiler) } else { Level::Ir }
    }
}

impl Dumps {
    fn shows(&self, module: &Module, function: GlobalId) -> bool {
        self.functions.is_empty() || self.functions.iter().any(|name| *name == module.name_of(function))
    }

    /// `None` if the filter leaves nothing of it.
    fn text(&self, subject: Subject) -> Option<String> {
        let (module, mut functions) = subject.functions();
        functions.retain(|&id| self.shows(module, id));
        let as_ir = |module: &Module, is_whole: bool| match is_whole || self.module_scope {
            true => whole(module),
            false => functions.iter().map(|&id| print::function(module, id).text).collect::<Vec<_>>().join("\n"),
        };
        Some(match subject {
            _ if functions.is_empty() && !self.functions.is_empty() => return None,
            Subject::Module(_) => as_ir(module, self.functions.is_empty()),
            Subject::Cycle(..) | Subject::Function(..) => as_ir(module, false),
            Subject::Code(_, compiler) if level_of(compiler) == Level::Ir => {
                as_ir(&compiler.current_module(module), false)
            }
            Subject::Code(backend, compiler) => {
                let name = subject.name();
                let code = backend.listing(compiler, compiler.function()).text;
                format!("# Machine code for function {name}:\n{code}\n# End machine code for function {name}.\n\n")
            }
        })
    }
}

fn whole(module: &Module) -> String {
    format!("; ModuleID = 'passlens'\n{}", print::module_stable(module).text)
}

impl Reporter<'_> {
    pub(super) fn dump_start(&self, module: &Module) {
        let dumps = &self.options.reports.dumps;
        if dumps.changed && !dumps.quiet {
            (self.send)(Report::Dump(format!("*** IR Dump At Start ***\n{}", whole(module))));
        }
    }

    pub(super) fn dump_before(&self, pass: &str, subject: Subject) {
        let dumps = &self.options.reports.dumps;
        if dumps.before_all || dumps.before.iter().any(|name| name == pass) {
            self.dump("Before", pass, subject);
        }
    }

    pub(super) fn dump_after(&self, pass: &str, subject: Subject, changed: bool) {
        let dumps = &self.options.reports.dumps;
        if dumps.after_all || dumps.after.iter().any(|name| name == pass) {
            self.dump("After", pass, subject);
        }
        if !dumps.changed {
            return;
        }
        let (module, functions) = subject.functions();
        let is_filtered = !dumps.functions.is_empty() && !functions.iter().any(|&id| dumps.shows(module, id));
        let rest = match changed.then(|| dumps.text(subject)).flatten() {
            Some(text) => format!("***\n{text}"),
            None if dumps.quiet => return,
            None if is_filtered => "filtered out ***\n".into(),
            None => "omitted because no change ***\n".into(),
        };
        (self.send)(Report::Dump(format!("*** IR Dump After {pass} on {} {rest}", subject.name())));
    }

    fn dump(&self, when: &str, pass: &str, subject: Subject) {
        let Some(text) = self.options.reports.dumps.text(subject) else { return };
        let comment = if subject.level() == Level::Ir { ';' } else { '#' };
        (self.send)(Report::Dump(format!("{comment} *** IR Dump {when} {pass} on {} ***\n{text}", subject.name())));
    }
}
