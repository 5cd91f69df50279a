//! What a pass is, and what it is given. The driver sees for itself whether a pass changed anything.

use passlens_ir::{Attr, Body, Context, DataLayout, Function, GlobalId, Module};

use crate::analysis::Analyses;
use crate::analysis::call_graph::Cycle;
use crate::{CostModel, Log, Rule};

pub struct Pass {
    /// LLVM's name for the pass that does the same job.
    pub name: &'static str,
    /// A few words, with no full stop.
    pub summary: &'static str,
    /// Two or three sentences for a learner.
    pub explanation: &'static str,
    pub run: Run,
    /// Every rule that the pass can log.
    pub rules: fn() -> Vec<Rule>,
}

#[derive(Clone, Copy)]
pub enum Run {
    /// On each defined function that is not `optnone`. A loop pass is one of these, and visits the loops itself.
    Function(fn(&mut Body, &mut PassContext)),
    /// On each cycle of the call graph, callees first. It may write only the functions that it is given.
    Scc(fn(&mut Module, &Cycle, &mut ModuleContext)),
    Module(fn(&mut Module, &mut ModuleContext)),
}

/// What a pipeline asks of one run of a pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub level: OptLevel,
    /// The `a` and `b` of `pass<a;b>`. A pass ignores those that it does not know.
    pub parameters: Vec<String>,
}

impl Settings {
    pub fn has(&self, parameter: Parameter) -> bool {
        self.parameters.iter().any(|given| given == parameter.name())
    }

    /// The `4` of `width=4`.
    pub fn number(&self, parameter: Parameter) -> Option<u32> {
        self.parameters.iter().find_map(|given| given.strip_prefix(parameter.name())?.strip_prefix('=')?.parse().ok())
    }
}

passlens_ir::keywords! {
    /// The parameters that some pass knows.
    pub enum Parameter {
        ChecksOnly = "checks-only",
        HoistCommonInsts = "hoist-common-insts",
        IdleLoopsOnly = "idle-loops-only",
        Interleave = "interleave",
        InterleaveForcedOnly = "interleave-forced-only",
        NoKeepLoops = "no-keep-loops",
        NoLoadPre = "no-load-pre",
        NoNontrivial = "no-nontrivial",
        NoPre = "no-pre",
        NoSpeculateBlocks = "no-speculate-blocks",
        Nontrivial = "nontrivial",
        NotInlined = "not-inlined",
        PreserveCfg = "preserve-cfg",
        SinkCommonInsts = "sink-common-insts",
        SwitchRangeToIcmp = "switch-range-to-icmp",
        SwitchToLookup = "switch-to-lookup",
        UnsoundSelectLanes = "unsound-select-lanes",
        VectorizeForcedOnly = "vectorize-forced-only",
        Width = "width",
    }
}

passlens_ir::keywords! {
    #[derive(Default)]
    pub enum OptLevel { O0 = "O0", O1 = "O1", #[default] O2 = "O2", O3 = "O3", Os = "Os", Oz = "Oz", }
}

pub struct PassContext<'a> {
    /// The body that is being changed is empty in here.
    pub module: &'a Module,
    pub ctx: &'a Context,
    pub layout: &'a DataLayout,
    pub function_id: GlobalId,
    pub function: &'a Function,
    pub analyses: &'a Analyses,
    pub costs: &'a dyn CostModel,
    pub settings: &'a Settings,
    pub log: &'a mut Log,
}

impl PassContext<'_> {
    pub fn optimizes_for_size(&self) -> bool {
        self.settings.level == OptLevel::Os || self.function.attrs.function.has(Attr::OptSize) || self.minimizes_size()
    }

    /// Whether code must not grow, whatever that would gain.
    pub fn minimizes_size(&self) -> bool {
        self.settings.level == OptLevel::Oz || self.function.attrs.function.has(Attr::MinSize)
    }
}

pub struct ModuleContext<'a> {
    pub costs: &'a dyn CostModel,
    pub settings: &'a Settings,
    pub log: &'a mut Log,
}

impl ModuleContext<'_> {
    /// The context of a function pass. `analyses` must only ever have seen this function's body.
    pub fn for_function<'a>(&'a mut self, module: &'a Module, id: GlobalId, analyses: &'a Analyses) -> PassContext<'a> {
        self.log.subject = Some(id);
        PassContext {
            module,
            ctx: &module.ctx,
            layout: &module.layout,
            function_id: id,
            function: module.function(id),
            analyses,
            costs: self.costs,
            settings: self.settings,
            log: self.log,
        }
    }

    /// Changes one function as a function pass would.
    pub fn edit<R>(
        &mut self,
        module: &mut Module,
        id: GlobalId,
        edit: impl FnOnce(&mut Body, &mut PassContext) -> R,
    ) -> R {
        module.edit_body(id, |body, module| edit(body, &mut self.for_function(module, id, &Analyses::default())))
    }
}
