//! Decides whether one function refines another: whether all that the target may do, the source may do too.
//!
//! Both are run on symbolic inputs, and the solver looks for inputs and choices of the target that no choices of the
//! source can match. Where the model is not exact it errs in a known direction: a cut or a reservation forbids a proof,
//! and a doubt forbids a refutation. A refutation must also happen again in the interpreter.

mod access;
mod annotations;
mod attributes;
mod calls;
mod compare;
mod conduct;
mod constants;
mod execute;
mod float;
mod globals;
mod integer;
mod intrinsics;
mod library;
mod memory;
mod operations;
mod promises;
mod replay;
mod softfloat;
mod value;
mod world;

use std::rc::Rc;

use compare::Comparison;
use execute::{Caveat, Run};
use passlens_ir::{FloatKind, GlobalId, Inst, Module, Op, print};
use world::World;

use crate::solver::{Budget, Exhausted, Model, Term, Terms, find_for_all_choices};

/// How often a run may take a back edge, in the first try and in later ones.
const LOOP_BOUNDS: [u32; 4] = [2, 6, 17, 65];
const WORK_PER_REQUEST: u64 = 2;
/// Building a formula cannot be cancelled, so it has a limit of its own.
const MAX_REQUESTS: u64 = 5_000_000;

/// A defined function.
#[derive(Clone, Copy)]
pub struct Side<'m> {
    pub module: &'m Module,
    pub function: GlobalId,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How much work may be done. The same budget gives the same verdict on every machine.
    pub budget: u64,
    /// Go by the LangRef alone. Otherwise a verdict that Alive2's reading of it would overturn is `unknown`.
    pub strict: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { budget: 40_000_000, strict: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    Refuted(Box<Counterexample>),
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub reason: String,
    /// The arguments, and the memory that matters, each as `name = value`.
    pub inputs: Vec<String>,
    pub source: Vec<Observation>,
    pub target: Vec<Observation>,
}

/// What one instruction did when the interpreter ran it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    pub inst: Inst,
    /// In the input, or 0.
    pub line: u32,
    /// As in `%r = poison`.
    pub text: String,
    /// Poison, undefined behaviour, or the place where the two sides part.
    pub is_alarming: bool,
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Refuted(_) => "refuted",
            Self::Unknown(_) => "unknown",
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.word())?;
        match self {
            Self::Proved => Ok(()),
            Self::Unknown(reason) => write!(f, ": {reason}"),
            Self::Refuted(example) => {
                write!(f, ": {}", example.reason)?;
                let texts = |seen: &[Observation]| seen.iter().map(|it| it.text.clone()).collect();
                let (source, target) = (texts(&example.source), texts(&example.target));
                for (title, lines) in [("inputs", &example.inputs), ("source", &source), ("target", &target)] {
                    if !lines.is_empty() {
                        write!(f, "\n{title}:\n  {}", lines.join("\n  "))?;
                    }
                }
                Ok(())
            }
        }
    }
}

/// The functions named `@src` and `@tgt`, or `@src_x` and `@tgt_x` for any ending.
pub fn pairs(module: &Module) -> Vec<(GlobalId, GlobalId)> {
    let target = |source| module.find(format!("tgt{}", module.name_of(source).strip_prefix("src")?));
    let pairs = module.definitions().filter_map(|source| Some((source, target(source)?)));
    pairs.filter(|&(_, target)| module[target].body().is_some()).collect()
}

impl Side<'_> {
    /// Its type, as text, since the two sides need not share a context.
    pub fn signature(&self) -> String {
        print::type_name(&self.module.ctx, self.module[self.function].value_type)
    }
}

/// `progress` is told the share of the budget that is spent, and answers whether to go on.
pub fn check(source: Side, target: Side, options: &Options, progress: &mut dyn FnMut(f64) -> bool) -> Verdict {
    if source.signature() != target.signature() {
        return Verdict::Unknown("the two functions have different types".into());
    }
    if source.module.layout.text != target.module.layout.text {
        return Verdict::Unknown("the two modules have different data layouts".into());
    }
    let mut budget = Budget::new(options.budget, progress);
    match decide([source, target], options.strict, &mut budget) {
        _ if budget.cancelled => Verdict::Unknown("the check was cancelled".into()),
        Verdict::Refuted(_) if !options.strict && takes_half_reciprocal(target) => Verdict::Unknown(
            "only a strict check refutes this, since Alive2's tests accept a product with a `half` reciprocal".into(),
        ),
        verdict => verdict,
    }
}

fn takes_half_reciprocal(side: Side) -> bool {
    let (ctx, body) = (&side.module.ctx, side.module.body(side.function));
    body.all_insts().map(|inst| &body[inst]).any(|inst| {
        inst.op == Op::FDiv
            && ctx.scalar_float_kind(inst.ty) == Some(FloatKind::Half)
            && ctx.as_splat_float(inst.operand(0)).is_some_and(|dividend| dividend.to_f64() == 1.0)
    })
}

fn decide(sides: [Side; 2], strict: bool, budget: &mut Budget) -> Verdict {
    let (mut checked, takes_undef) = (None, world::takes_undef(sides[0]));
    for bound in LOOP_BOUNDS {
        let scope = Scope { bound, undef_arguments: false, strict };
        let verdict =
            match budget.share(if checked.is_some() { 50 } else { 80 }, |budget| attempt(sides, scope, budget)) {
                Finding::BeyondBound => {
                    checked = Some(bound);
                    continue;
                }
                Finding::Verdict(Verdict::Unknown(_)) if checked.is_some() => break,
                Finding::Verdict(verdict) => verdict,
            };
        if !takes_undef || matches!(verdict, Verdict::Refuted(_)) {
            return verdict;
        }
        return match (verdict, attempt(sides, Scope { undef_arguments: true, ..scope }, budget)) {
            (_, Finding::Verdict(verdict @ (Verdict::Proved | Verdict::Refuted(_)))) => verdict,
            (Verdict::Proved, _) => {
                Verdict::Unknown("it holds unless an argument is undef, and that case is open".into())
            }
            (verdict, _) => verdict,
        };
    }
    Verdict::Unknown(format!("no run that repeats loops at most {} times refutes it", checked.unwrap_or(0)))
}

#[derive(Clone, Copy)]
struct Scope {
    bound: u32,
    /// Most refutations need no `undef`, and are far cheaper and clearer without.
    undef_arguments: bool,
    strict: bool,
}

enum Finding {
    Verdict(Verdict),
    /// Nothing is wrong within the bound on loops, but a run can go past it.
    BeyondBound,
}

fn attempt(sides: [Side; 2], scope: Scope, budget: &mut Budget) -> Finding {
    let terms = Terms::default();
    let requests = MAX_REQUESTS.min(budget.left() / WORK_PER_REQUEST);
    let unknown = |reason: &str| Finding::Verdict(Verdict::Unknown(reason.into()));
    let world = match World::new(&terms, sides, scope, requests) {
        Ok(world) => Rc::new(world),
        Err(unsupported) => return unknown(&unsupported.reason()),
    };
    let comparison = match Comparison::new([true, false].map(|is_source| Run::new(world.clone(), is_source))) {
        Ok(comparison) => comparison,
        Err(unsupported) => return unknown(&unsupported.reason()),
    };
    let finding =
        budget.spend((WORK_PER_REQUEST * terms.requests()) as usize).and_then(|()| search(&comparison, budget));
    finding.unwrap_or_else(|Exhausted| unknown("the solver reached its limit of work"))
}

fn search<'t>(comparison: &Comparison<'t>, budget: &mut Budget) -> Result<Finding, Exhausted> {
    let find = |formula: Term<'t>, budget: &mut Budget| find_for_all_choices(formula, &comparison.hints, budget);
    let Some(mut suspect) = find(comparison.may_fail, budget)? else { return Ok(Finding::Verdict(Verdict::Proved)) };
    let caveat = |model: &mut Model| {
        let caveats = comparison.runs.iter().flat_map(|run| &run.caveats);
        let met = caveats.filter(|caveat| model.holds(caveat.condition));
        met.min_by_key(|it| !matches!(it.caveat, Caveat::Reservation | Caveat::Cut))
            .map(|it| (it.caveat, it.reason.clone()))
    };
    let is_settled = comparison.may_fail == comparison.fails;
    let failure = if is_settled { Some(suspect.clone()) } else { find(comparison.fails, budget)? };
    let Some(failure) = failure else {
        return Ok(match caveat(&mut suspect) {
            Some((Caveat::LoopBound, _)) => Finding::BeyondBound,
            Some((_, reason)) => Finding::Verdict(Verdict::Unknown(reason)),
            None => Finding::Verdict(Verdict::Unknown(comparison.runs[0].world.disputes())),
        });
    };
    // The plainest counterexample that the interpreter confirms.
    for wish in comparison.wishes() {
        let model = match failure.clone().holds(wish) {
            true => Some(failure.clone()),
            false => budget.share(30, |budget| find(comparison.fails & wish, budget)).ok().flatten(),
        };
        if let Some(example) = model.and_then(|model| replay::confirm(&comparison.runs, model)) {
            return Ok(Finding::Verdict(Verdict::Refuted(Box::new(example))));
        }
    }
    Ok(Finding::Verdict(Verdict::Unknown("the solver found a difference that the interpreter cannot show".into())))
}

/// What the checker has no model of.
#[derive(Clone, Debug)]
struct Unsupported(String);

impl Unsupported {
    fn reason(&self) -> String {
        format!("the checker does not model {}", self.0)
    }
}

type Modelled<T> = Result<T, Unsupported>;

fn unsupported<T>(what: impl ToString) -> Modelled<T> {
    Err(Unsupported(what.to_string()))
}
