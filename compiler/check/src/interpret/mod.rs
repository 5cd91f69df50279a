//! Runs IR by the letter of the LangRef, and stops at the first undefined behaviour with its line and its reason.
//!
//! Poison is tracked for each lane and `undef` for each bit, in registers and in memory. A pointer carries the object
//! that it was derived from. Calls use a stack of our own, never the host's.

mod access;
mod attributes;
mod calls;
mod changes;
mod constants;
mod denormals;
mod float;
mod format;
mod integer;
mod intrinsics;
mod lanes;
mod libc;
mod machine;
mod memory;
mod operations;
mod promises;
mod regions;
mod text;
mod unwind;
mod value;
mod varargs;

use std::fmt;

pub use machine::Machine;
pub use memory::{Byte, Memory, ObjectKind, Provenance};
use passlens_ir::{Diagnostic, GlobalId, HashMap, Inst, Module, Type};
pub use regions::Region;
pub use text::show;
pub use value::{Scalar, State, Val};
#[cfg(feature = "refine")]
pub(crate) use {attributes::metadata_demands, integer::arithmetic_of, value::member_types};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Instructions, where copying or printing 16 bytes counts as one.
    pub steps: u64,
    /// Bytes of the program's memory, stack and output.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 200_000_000, memory: 128 << 20 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    Undefined,
    /// Something that the interpreter has no model of.
    Unsupported,
    Limit,
    /// `abort`, a trap or a failed assertion.
    Aborted,
    /// An exception that nothing caught.
    Unwound,
    Exited(u8),
}

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub kind: StopKind,
    pub reason: String,
    /// In the input, or 0.
    pub line: u32,
    pub function: String,
}

pub type Result<T> = std::result::Result<T, Box<Stop>>;

/// The machine adds the place.
pub fn stop<T>(kind: StopKind, reason: impl Into<String>) -> Result<T> {
    Err(Box::new(Stop { kind, reason: reason.into(), line: 0, function: String::new() }))
}

fn undefined<T>(reason: impl Into<String>) -> Result<T> {
    stop(StopKind::Undefined, reason)
}

fn unsupported<T>(what: impl fmt::Display) -> Result<T> {
    stop(StopKind::Unsupported, format!("the interpreter cannot run {what}"))
}

impl Stop {
    /// What happened, without the line.
    pub fn message(&self) -> String {
        let place = if self.function.is_empty() { String::new() } else { format!(" in @{}", self.function) };
        let what = if self.kind == StopKind::Undefined { "undefined behaviour" } else { "stopped" };
        format!("{what}{place}: {}", self.reason)
    }

    pub fn to_diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.message()).at(self.line, 0, 0)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line != 0 {
            write!(f, "line {}: ", self.line)?;
        }
        f.write_str(&self.message())
    }
}

impl std::error::Error for Stop {}

/// What lies outside the program.
pub trait Environment {
    /// Picks the result of an instruction that may give several, such as `freeze poison`.
    fn choose(&mut self, _inst: Inst, _usual: &Val) -> Option<Val> {
        None
    }

    /// Stands in for the callee, or leaves the call to the interpreter. Intrinsics are not offered.
    fn call(&mut self, _inst: Inst, _args: &[Val], _memory: &mut Memory) -> Option<Result<Val>> {
        None
    }

    /// Sees each value that the outermost function computes.
    fn observe(&mut self, _inst: Inst, _value: &Val) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// Takes what a program prints, as it prints it. An error stops the run.
pub type Console = fn(Stream, &[u8]) -> Result<()>;

#[derive(Clone, Debug)]
pub struct Outcome {
    pub result: Result<Val>,
    pub result_type: Type,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Empty unless a call with typed arguments returned.
    pub memory: Vec<Region>,
    /// In such a call, what each scalar of the result points to, as in `argument 1 + 4`, if no pass can rename that.
    pub pointees: Vec<Option<String>>,
    pub steps: u64,
    /// The run was one of several that the program allows, so a correct rewrite of it may behave otherwise.
    pub made_choices: bool,
}

impl Outcome {
    /// The status of a process that ends like this, or why it has none.
    pub fn exit_status(&self) -> std::result::Result<u8, &Stop> {
        match &self.result {
            Ok(Val::Scalar(status)) => Ok(status.bits.low_u64() as u8),
            Ok(_) => Ok(0),
            Err(stop) => match stop.kind {
                StopKind::Exited(status) => Ok(status),
                _ => Err(stop),
            },
        }
    }

    /// The returned value as IR writes it, or why there is none.
    pub fn describe(&self, module: &Module) -> String {
        match &self.result {
            Ok(value) => show(&module.ctx, self.result_type, value),
            Err(stop) => stop.to_string(),
        }
    }

    /// Whether a program that ran like `source` may be turned into one that runs like this. `None` when these two runs
    /// cannot tell: one of them hit a limit, or they differ after `source` took one of several paths open to it.
    pub fn refines(&self, source: &Self, module: &Module) -> Option<bool> {
        let inconclusive = |stop: &Stop| matches!(stop.kind, StopKind::Limit | StopKind::Unsupported);
        let same_ending = match (&source.result, &self.result) {
            (Err(stop), _) if stop.kind == StopKind::Undefined => return Some(true),
            (Err(stop), _) | (_, Err(stop)) if inconclusive(stop) => return None,
            (Ok(before), Ok(after)) => {
                after.refines(before, &module.ctx, source.result_type) && self.points_like(source)
            }
            (Err(before), Err(after)) => before.kind == after.kind,
            _ => false,
        };
        let same_output = self.stdout == source.stdout && self.stderr == source.stderr;
        let same = same_ending && same_output && self.memory_fault(source).is_none();
        (same || !source.made_choices).then_some(same)
    }

    /// Whether no pointer in the result is known to lead elsewhere than the other's.
    pub fn points_like(&self, other: &Self) -> bool {
        self.pointees.iter().zip(&other.pointees).all(|(one, other)| one.is_none() || other.is_none() || one == other)
    }

    /// Where the caller finds something in memory that a run like `source` could not have left there.
    pub fn memory_fault(&self, source: &Self) -> Option<String> {
        let earlier: HashMap<_, _> = source.memory.iter().map(|region| (&region.name, region)).collect();
        self.memory.iter().find_map(|after| {
            let before = earlier.get(&after.name).filter(|before| after.is_comparable_with(before))?;
            // Passes do the work of constructors ahead of time, which changes what a global starts with.
            let is_written = !before.changes.is_empty() || !after.changes.is_empty();
            let offset = is_written.then(|| after.first_fault(before))??;
            Some(format!("byte {offset} of {}", after.name))
        })
    }
}

/// Runs the module as a program: its constructors, `main`, and what it registered to run at exit.
pub fn run_main(module: &Module, limits: Limits) -> Outcome {
    let mut machine = Machine::new(module, limits);
    let result = machine.run_program();
    machine.finish(result, Type::I32)
}

/// Calls one function of a module whose globals have their initial values.
pub fn run_function(module: &Module, function: GlobalId, args: &[Val], limits: Limits) -> Outcome {
    let mut machine = Machine::new(module, limits);
    let result = machine.call(function, args);
    machine.finish(result, return_type(module, function))
}

/// Like [`run_function`], with arguments as a person types them: `-3`, `0xff`, `true`, `1.5`, `poison`, `undef`,
/// `<1, 2>` or `{1, 2}`; for a pointer `null`, `@global`, a `"string"` or an array such as `[i32 1, 2, 3]`. Each may
/// have its type in front.
pub fn run_with_text(
    module: &Module,
    function: GlobalId,
    args: &[impl AsRef<str>],
    limits: Limits,
) -> std::result::Result<Outcome, Diagnostic> {
    Machine::new(module, limits).call_with_text(function, args)
}

/// Like [`run_with_text`], with commas between the arguments. `main` without any runs as a program.
pub fn run_as_typed(
    module: &Module,
    function: GlobalId,
    args: &str,
    limits: Limits,
) -> std::result::Result<Outcome, Diagnostic> {
    let (mut machine, args) = (Machine::new(module, limits), text::split_list(args));
    if module.name_of(function) != "main" || !args.is_empty() {
        return machine.call_with_text(function, &args);
    }
    let result = machine.run_program();
    Ok(machine.finish_with_memory(function, result))
}

/// Runs `main`, or a whole call such as `f(1, <2, 3>)`. With a console, the outcome holds no output.
pub fn run_call(
    module: &Module,
    call: Option<&str>,
    limits: Limits,
    console: Option<Console>,
) -> std::result::Result<Outcome, Diagnostic> {
    let mut machine = Machine::new(module, limits);
    machine.console = console;
    let Some(call) = call else {
        let result = machine.run_program();
        return Ok(machine.finish(result, Type::I32));
    };
    let (name, rest) = call.split_once('(').unwrap_or((call, ")"));
    let name = name.trim().trim_start_matches('@');
    let function = module.find(name).ok_or_else(|| Diagnostic::error(format!("there is no function @{name}")))?;
    let args = rest.trim_end().strip_suffix(')').ok_or_else(|| Diagnostic::error(format!("`{call}` lacks its `)`")))?;
    machine.call_with_text(function, &text::split_list(args))
}

impl Machine<'_> {
    fn call_with_text(
        mut self,
        function: GlobalId,
        args: &[impl AsRef<str>],
    ) -> std::result::Result<Outcome, Diagnostic> {
        let args = self.parse_arguments(function, args)?;
        let result = self.call(function, &args);
        Ok(self.finish_with_memory(function, result))
    }

    fn finish_with_memory(mut self, function: GlobalId, result: Result<Val>) -> Outcome {
        let (steps, result_type) = (self.steps, return_type(self.module, function));
        let memory = if result.is_ok() { self.take_regions(function) } else { Vec::new() };
        let pointees = result.iter().flat_map(Val::scalars).map(|scalar| self.lasting_pointee(scalar)).collect();
        Outcome { memory, pointees, steps, ..self.finish(result, result_type) }
    }
}

fn return_type(module: &Module, function: GlobalId) -> Type {
    module.ctx.signature(module[function].value_type).map_or(Type::VOID, |signature| signature.ret)
}
