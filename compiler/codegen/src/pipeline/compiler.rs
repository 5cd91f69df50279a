//! Takes one function through the stages, one a call. It holds no text until the last, and gives the same result
//! every time, so a step is shown by replaying up to it.

use std::cell::OnceCell;
use std::rc::Rc;

use passlens_ir::listing::{EVERYTHING, Wanted};
use passlens_ir::{Attr, Body, Diagnostic, GlobalId, Listing, Module, print};
use passlens_opt::analysis::Analyses;
use passlens_opt::{Log, ModuleContext, OptLevel, PassContext, Settings};

use super::{Context, Level, Options, Outcome, Run, Stage, stages};
use crate::dag::FunctionDag;
use crate::mir::{MachineFunction, Properties, text, verify, verify_features};
use crate::{Target, emit};

#[derive(Clone)]
enum Code {
    Ir,
    Dag(Box<FunctionDag>),
    Machine(Box<MachineFunction>),
    /// With the number of instructions.
    Assembly(Listing, usize),
}

/// Every method takes the module and the target that the compiler was made with.
#[derive(Clone)]
pub struct FunctionCompiler {
    function: GlobalId,
    options: Options,
    /// In reverse order.
    remaining: Vec<&'static Stage>,
    body: Rc<Body>,
    code: Code,
    /// Of the code as it is, once someone has asked.
    size: OnceCell<usize>,
    last_serial: u32,
    /// What the assembly is written to.
    new_listing: fn() -> Listing,
}

impl FunctionCompiler {
    /// Panics if `function` has no body.
    pub fn new(module: &Module, function: GlobalId, target: &dyn Target, options: &Options) -> Self {
        let definition = module.function(function);
        let level = if definition.attrs.function.has(Attr::OptNone) { OptLevel::O0 } else { options.level };
        let options = Options { level, ..*options };
        let remaining = stages(target).into_iter().rev().filter(|stage| options.optimizes() || !stage.is_optional);
        let body = definition.body.clone().expect("a defined function");
        Self {
            function,
            options,
            remaining: remaining.collect(),
            body,
            code: Code::Ir,
            size: OnceCell::new(),
            last_serial: 0,
            new_listing: Listing::default,
        }
    }

    /// Starts from machine IR and runs the given stages.
    pub fn resume(module: &Module, func: MachineFunction, stages: &[&'static Stage], options: &Options) -> Self {
        Self {
            function: func.global,
            options: *options,
            remaining: stages.iter().rev().copied().collect(),
            body: module.function(func.global).body.clone().expect("a defined function"),
            code: Code::Machine(Box::new(func)),
            size: OnceCell::new(),
            last_serial: 0,
            new_listing: Listing::default,
        }
    }

    /// Leaves out the last stages, which are `stages` less any that this function skips anyway.
    pub fn skip_stages(&mut self, stages: &[&Stage]) {
        self.remaining.drain(..stages.iter().filter(|stage| self.options.optimizes() || !stage.is_optional).count());
    }

    pub fn function(&self) -> GlobalId {
        self.function
    }

    /// The stage that `advance` would run. `None` when the function is finished, or has failed.
    pub fn next_stage(&self) -> Option<&'static Stage> {
        self.remaining.last().copied()
    }

    /// Runs one stage, and says whether it changed anything.
    pub fn advance(&mut self, module: &Module, target: &dyn Target, log: &mut Log) -> Outcome {
        let Some(stage) = self.remaining.pop() else { return Ok(false) };
        let outcome = match stage.run {
            Run::Pass(pass) => self.edit_ir(module, target, log, |body, cx| {
                if let passlens_opt::Run::Function(run) = pass.run {
                    run(body, cx);
                }
                Ok(())
            }),
            Run::Prepare(run) => self.edit_ir(module, target, log, |body, cx| {
                run(body, cx, target.lowering());
                Ok(())
            }),
            Run::Ir(run) => self.edit_ir(module, target, log, run),
            _ => self.run_below_ir(stage, module, target, log),
        };
        if outcome != Ok(false) {
            self.size.take();
        }
        outcome.inspect_err(|_| self.remaining.clear())
    }

    /// Runs all the remaining stages, and gives the text of the last listing.
    pub fn finish(mut self, module: &Module, target: &dyn Target, log: &mut Log) -> Result<String, Diagnostic> {
        self.new_listing = Listing::text_only;
        while self.next_stage().is_some() {
            self.advance(module, target, log)?;
        }
        Ok(match self.code {
            Code::Assembly(listing, _) => listing.text,
            _ => self.listing(module, target, EVERYTHING).text,
        })
    }

    fn edit_ir(
        &mut self,
        module: &Module,
        target: &dyn Target,
        log: &mut Log,
        run: impl FnOnce(&mut Body, &mut PassContext) -> Result<(), Diagnostic>,
    ) -> Outcome {
        let settings = Settings { level: self.options.level, parameters: Vec::new() };
        let mut cx = ModuleContext { costs: target.cost_model(), settings: &settings, log };
        let before = self.body.revision();
        run(Rc::make_mut(&mut self.body), &mut cx.for_function(module, self.function, &Analyses::default()))?;
        Ok(self.body.revision() != before)
    }

    fn run_below_ir(&mut self, stage: &Stage, module: &Module, target: &dyn Target, log: &mut Log) -> Outcome {
        let mut cx = Context { module, function: self.function, body: &self.body, target, options: &self.options, log };
        if matches!((&self.code, stage.run), (Code::Ir, Run::Dag(_))) {
            self.code = Code::Dag(Box::new(FunctionDag::new(self.function, self.body.size())));
        }
        let changed = match (&mut self.code, stage.run) {
            (Code::Dag(dag), Run::Dag(run)) => {
                let changed = run(dag, &mut cx)?;
                if let Some(func) = dag.take_machine_function() {
                    self.code = Code::Machine(Box::new(func));
                }
                changed
            }
            (Code::Machine(func), _) if stage.form.is_some_and(|form| form != func.form) => {
                let message = format!("`{}` cannot run on machine IR in `{}` form", stage.name, func.form.name());
                return Err(cx.error(func.origin, message));
            }
            (Code::Machine(func), Run::Machine(run)) => {
                let form = func.form;
                run(func, &mut cx)? || func.form != form
            }
            (Code::Machine(func), Run::Print) => {
                verify_features(func, &cx)?;
                let size = *self.size.get_or_init(|| machine_size(func));
                self.code = Code::Assembly(emit::function_assembly(func, &cx, (self.new_listing)())?, size);
                true
            }
            _ => return Err(Diagnostic::error(format!("`{}` cannot run on the code in this form", stage.name))),
        };
        if let Code::Machine(func) = &self.code
            && changed
            && self.options.verify
        {
            verify(func, &cx, &format!("after `{}`", stage.name))?;
        }
        Ok(changed)
    }

    pub fn level(&self) -> Level {
        match self.code {
            Code::Ir => Level::Ir,
            Code::Dag(_) => Level::Dag,
            Code::Machine(_) => Level::Machine,
            Code::Assembly(..) => Level::Assembly,
        }
    }

    /// The number of instructions or nodes.
    pub fn size(&self) -> usize {
        *self.size.get_or_init(|| match &self.code {
            Code::Ir => self.body.size(),
            Code::Dag(dag) => dag.size(),
            Code::Machine(func) => machine_size(func),
            Code::Assembly(_, size) => *size,
        })
    }

    pub fn machine_function(&self) -> Option<&MachineFunction> {
        if let Code::Machine(func) = &self.code { Some(func) } else { None }
    }

    /// A copy of `module` in which the function has the body that the IR stages have made so far.
    pub fn current_module(&self, module: &Module) -> Module {
        let mut module = module.clone();
        if let Some(function) = module.global_mut(self.function).function_mut() {
            function.body = Some(self.body.clone());
        }
        module
    }

    /// Lets listings tell which instructions the next stages keep.
    pub fn number_instructions(&mut self) {
        if let Code::Machine(func) = &mut self.code {
            func.number_instructions(&mut self.last_serial);
        }
    }

    /// The code as it is now. Assembly is always whole.
    pub fn listing(&self, module: &Module, target: &dyn Target, wanted: Wanted) -> Listing {
        match &self.code {
            Code::Ir => print::part_of_function(&self.current_module(module), self.function, wanted),
            Code::Dag(dag) => dag.listing(module, target, wanted),
            Code::Machine(func) => text::print(func, module, target.machine(), wanted),
            Code::Assembly(listing, _) => listing.clone(),
        }
    }
}

fn machine_size(func: &MachineFunction) -> usize {
    func.insts().filter(|inst| !inst.has(Properties::META)).count()
}
