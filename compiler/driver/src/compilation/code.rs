//! Runs the code generator on one function after another, and keeps a record of each stage.

use std::rc::Rc;

use passlens_codegen::pipeline::FunctionCompiler;
use passlens_ir::{Context, Diagnostic, GlobalId, IdMap, Module, Origin};

use crate::backend::{Backend, level_of};
use crate::choice::Choice;
use crate::trace::Record;
use crate::{Listing, Options};

pub struct Generated {
    /// Its labels hold this number.
    place: u32,
    records: Vec<Record>,
    pub assembly: Result<Assembly, Diagnostic>,
}

/// A listing without its structure, which takes more room than the text does.
pub struct Assembly {
    text: Box<str>,
    /// For each line.
    origins: Vec<Origin>,
}

impl Assembly {
    fn new(listing: &passlens_ir::Listing) -> Self {
        let origins = listing.structure().lines.iter().map(|line| line.subject.origin).collect();
        Self { text: listing.text.as_str().into(), origins }
    }

    pub fn listing(&self, ctx: &Context) -> Listing {
        let origins = self.origins.iter().map(|&origin| ctx.origin_lines(origin).to_vec()).collect();
        Listing { text: self.text.to_string(), origins, ..Listing::default() }
    }
}

pub type Results = IdMap<GlobalId, Option<Rc<Generated>>>;

pub struct Code {
    /// A copy, since stages declare what they call. The functions that have code are optimised in it.
    pub module: Module,
    pub generated: Results,
    /// Code that was made for the same function, and serves if its labels are right.
    pub spare: Results,
    underway: Option<(FunctionCompiler, Vec<Record>)>,
    /// The function that was last looked at, as it was before each stage.
    replayed: Vec<FunctionCompiler>,
}

impl Code {
    pub fn new(module: Module) -> Self {
        Self { module, generated: IdMap::default(), spare: IdMap::default(), underway: None, replayed: Vec::new() }
    }

    /// Moves on to a module in which more is optimised.
    pub fn use_module(&mut self, module: &Module) {
        self.module = module.clone();
        self.underway = None;
        self.replayed.clear();
    }

    /// Drops the function's code if it has been removed since, or its labels have another number.
    pub fn check(&mut self, function: GlobalId) {
        let module = &self.module;
        self.generated[function]
            .take_if(|code| module[function].is_removed() || code.place != module.place_of_definition(function));
    }

    pub(crate) fn backend<'a>(&'a self, choice: &'a Choice, options: &'a Options) -> Backend<'a> {
        Backend { module: &self.module, choice, options, reporter: None }
    }

    fn underway(&self, function: GlobalId) -> Option<&(FunctionCompiler, Vec<Record>)> {
        self.underway.as_ref().filter(|(compiler, _)| compiler.function() == function)
    }

    pub fn records(&self, function: GlobalId) -> &[Record] {
        let finished = self.generated[function].as_ref().map(|code| &code.records);
        finished.or(self.underway(function).map(|(_, records)| records)).map_or(&[], Vec::as_slice)
    }

    pub fn next_stage(&self, function: GlobalId) -> Option<&'static str> {
        Some(self.underway(function)?.0.next_stage()?.name)
    }

    /// Takes one step towards the function's assembly. Another function that was under way starts afresh later.
    pub fn advance(&mut self, function: GlobalId, choice: &Choice, options: &Options) {
        let underway = self.underway.take().filter(|(compiler, _)| compiler.function() == function);
        let backend = Backend { module: &self.module, choice, options, reporter: None };
        let place = self.module.place_of_definition(function);
        let Some((mut compiler, mut records)) = underway else {
            let spare = self.spare[function].take().filter(|code| code.place == place && code.assembly.is_ok());
            if spare.is_some() && backend.stands_alone(function) {
                self.generated[function] = spare;
                return;
            }
            match backend.start(function) {
                Ok(compiler) => self.underway = Some((compiler, Vec::new())),
                Err(refusal) => self.finish(function, Generated { place, records: Vec::new(), assembly: Err(refusal) }),
            }
            return;
        };
        let Some(stage) = compiler.next_stage() else {
            let assembly = Ok(Assembly::new(&backend.listing(&compiler, function)));
            return self.finish(function, Generated { place, records, assembly });
        };
        let record = Record::unchanged(stage.name, records.len() as u32, compiler.size() as u32);
        match backend.advance(&mut compiler, &mut options.new_log()) {
            Ok(changed) => {
                records.push(Record {
                    level: level_of(&compiler),
                    changed,
                    size_after: compiler.size() as u32,
                    ..record
                });
                self.underway = Some((compiler, records));
            }
            Err(refusal) => self.finish(function, Generated { place, records, assembly: Err(refusal) }),
        }
    }

    fn finish(&mut self, function: GlobalId, code: Generated) {
        self.generated[function] = Some(Rc::new(code));
    }

    pub fn before_stage(
        &mut self,
        function: GlobalId,
        stage: usize,
        choice: &Choice,
        options: &Options,
    ) -> Option<FunctionCompiler> {
        let backend = Backend { module: &self.module, choice, options, reporter: None };
        if self.replayed.first().is_none_or(|first| first.function() != function) {
            self.replayed = vec![backend.start(function).ok()?];
        }
        while self.replayed.len() <= stage {
            let mut compiler = self.replayed.last()?.clone();
            backend.advance(&mut compiler, &mut options.new_log()).ok()?;
            compiler.number_instructions();
            self.replayed.push(compiler);
        }
        Some(self.replayed[stage].clone())
    }
}
