//! What stops a loop from being vectorised, in words for the one who wrote it.

use passlens_ir::{Flags, Inst, Intrinsic, Op};

use super::dependence::{Meeting, Overlap};
use super::draft::{Form, Kind, Node};
use super::remedies;
use super::survey::Subject;
use super::verdict::{Words, refusal};
use crate::{CostModel, Remedy, Verdict, Width};

pub enum Obstacle {
    TooLarge,
    StrictFloats,
    Endless,
    /// A branch out of the loop, which is taken in an iteration that is not known beforehand.
    Exit(Inst),
    Call(Inst),
    /// Volatile or atomic.
    Ordered(Inst),
    Type(Inst),
    Instruction(Inst),
    /// A cycle that is no induction and no reduction.
    Carried {
        phi: Inst,
        update: Inst,
    },
    RunningResult {
        update: Inst,
        user: Inst,
    },
    FloatOrder(Vec<Inst>),
    Flushes(Vec<Inst>),
    Meeting(Meeting),
    /// They go through the same memory at different speeds.
    Crossing([Inst; 2]),
    /// They may overlap, and at least one has no range that could be checked.
    Unbounded([Inst; 2]),
    Checks {
        overlaps: Vec<Overlap>,
        checks: usize,
        saves_bytes: bool,
    },
    /// Saving bytes leaves no room for a scalar loop behind the vector one.
    Remainder,
    /// With the most iterations that the loop has.
    Short(u64),
    NoGain(Vec<Width>, Loss),
}

/// Why vectors do not pay.
pub enum Loss {
    Short,
    /// Iterations that share memory are too close together.
    Near(Meeting),
    /// With the dearest operation.
    Dear(Option<Node>),
}

const COUNT_FIRST: &str = "Find how many iterations there are first, and do the work in a second loop.";

impl Obstacle {
    pub fn explain(self, subject: Subject, costs: &dyn CostModel) -> Verdict {
        let words = Words(subject);
        let body = subject.scev.body;
        let blame = |reason: &str, inst, text: &str| refusal(reason).blaming(words.mark(inst, text));
        match self {
            Self::TooLarge => refusal("it has too many instructions, blocks or accesses to compare"),
            Self::StrictFloats => refusal("the function may look at the floating-point environment"),
            Self::Endless => refusal("no branch leaves it, so it has no count of iterations"),
            Self::Exit(branch) => exit(words, branch),
            Self::Call(call) => {
                let callee = subject.scev.module.direct_callee(&body[call]).map(|id| subject.scev.module.name_of(id));
                let verdict = blame(
                    "it makes a call that has no form for vectors",
                    call,
                    &match &callee {
                        Some(name) => format!("This calls `{name}`, once in each iteration."),
                        None => "This calls a function that is not known here.".into(),
                    },
                );
                verdict.advising(remedies::for_call(subject, call))
            }
            Self::Ordered(access) => {
                let kind = if body[access].flags.contains(Flags::VOLATILE) { "volatile" } else { "atomic" };
                let reason = format!("{kind} accesses must happen one at a time, and in order");
                blame(&reason, access, &format!("This {} is {kind}.", words.noun(access)))
            }
            Self::Type(inst) => blame(
                "it works on values that cannot be the lanes of a vector",
                inst,
                "This works on a vector, a structure or an unusual float.",
            ),
            Self::Instruction(inst) => blame(
                "it has an instruction with no form for vectors",
                inst,
                &format!("This is `{}`.", body[inst].op.name()),
            ),
            Self::Carried { phi, update } => carried(words, phi, update),
            Self::RunningResult { update, user } => {
                let reason = "each iteration uses a running result, which needs all the iterations before it";
                blame(reason, update, "This builds on what the iteration before has computed or stored.")
                    .blaming(words.mark(user, "This needs the result so far."))
            }
            Self::FloatOrder(chain) => {
                let reason = "lanes would combine the floats in another order, and that can change the result";
                let text = "This needs the float from the iteration before, and may not be reordered.";
                let picks =
                    |&inst: &Inst| matches!(body[inst].intrinsic(), Some(Intrinsic::MinNum | Intrinsic::MaxNum));
                let start =
                    Remedy::Rewrite("Start from a constant, such as an infinity, since a loaded value may be a NaN.");
                refusal(reason)
                    .blaming(words.mark_all(&chain, text))
                    .advising(chain.iter().all(picks).then_some(start))
                    .advising([Remedy::FastMath(words.origin(&chain))])
            }
            Self::Flushes(insts) => {
                let reason =
                    "this CPU's vector instructions treat very small floats as zero, and its scalar ones do not";
                let text = "This could give another result for a subnormal number.";
                refusal(reason).blaming(words.mark_all(&insts, text)).advising([Remedy::FastMath(words.origin(&insts))])
            }
            Self::Meeting(meeting) => {
                let reason = match meeting.distance {
                    0 => "a value from the iteration before is used earlier than it could be loaded",
                    _ => "each iteration needs memory that the one before it uses, so they cannot run side by side",
                };
                Verdict { culprits: words.meeting(meeting), ..refusal(reason) }
            }
            Self::Crossing(accesses) => crossing(words, accesses),
            Self::Unbounded(accesses) => unbounded(words, accesses),
            Self::Checks { overlaps, checks, saves_bytes } => {
                let reason = match saves_bytes {
                    true => "it would need run-time checks and a second copy, and the function is to be small".into(),
                    false => format!("it would need {checks} run-time checks"),
                };
                let culprits = overlaps.iter().take(3).flat_map(|overlap| words.overlap(overlap.accesses)).collect();
                let restrict = remedies::restrict(subject, overlaps.iter().map(|overlap| overlap.accesses));
                Verdict { culprits, ..refusal(&reason) }
                    .advising(restrict)
                    .advising(saves_bytes.then_some(Remedy::OptimizeForSpeed))
            }
            Self::Remainder => {
                refusal("the iterations left over would need a second loop, and the function is to be small")
                    .advising([Remedy::OptimizeForSpeed])
            }
            Self::Short(trips) => refusal(&format!("its iterations, {trips} at most, do not fill a vector")),
            Self::NoGain(widths, loss) => no_gain(words, costs, widths, loss),
        }
    }
}

fn exit(words: Words, branch: Inst) -> Verdict {
    let subject = words.0;
    let tested = subject.scev.body[branch].operands().first().copied();
    let loads = tested.map(|tested| remedies::loads_behind(subject, tested)).unwrap_or_default();
    if let Some(verdict) = loads.iter().find_map(|&load| reloaded(words, load, "its bound could change while it runs"))
    {
        return verdict;
    }
    let reason = "the number of its iterations is not known when it starts";
    match loads.first() {
        Some(&load) => refusal(reason)
            .blaming(words.mark(branch, "This leaves the loop, depending on the data."))
            .blaming(words.mark(load, "A vector could read past that point here, where there may be no memory."))
            .advising([Remedy::Rewrite(COUNT_FIRST)]),
        None => refusal(reason).blaming(words.mark(branch, "No formula says when this leaves the loop.")).advising([
            Remedy::Rewrite("Count by a constant step to a fixed bound with `<`, in a type that cannot wrap."),
        ]),
    }
}

/// For a load of one address that stays in the loop because a store may change it.
fn reloaded(words: Words, load: Inst, reason: &str) -> Option<Verdict> {
    let store = remedies::store_that_pins(words.0, load)?;
    let verdict = refusal(reason)
        .blaming(words.mark(load, "This is loaded again in each iteration."))
        .blaming(words.mark(store, "This store might change it."))
        .advising(remedies::restrict(words.0, [[store, load]].into_iter()));
    Some(verdict.advising([Remedy::Rewrite("Copy the value to a local variable before the loop.")]))
}

fn carried(words: Words, phi: Inst, update: Inst) -> Verdict {
    let body = words.0.scev.body;
    let is_address = body.ctx.is_ptr(body[phi].ty);
    let text = match body[update].op {
        Op::Load if is_address => "This follows a pointer that only the iteration before has loaded.",
        Op::Select | Op::Phi => {
            "This keeps the old value or takes a new one, in a way that lanes cannot merge afterwards."
        }
        _ => "This builds on it. Lanes can share only one sum, product, minimum or the like.",
    };
    refusal("each iteration needs the result of the one before it")
        .blaming(words.mark(phi, "This value goes from each iteration to the next."))
        .blaming(words.mark(update, text))
}

fn crossing(words: Words, [first, second]: [Inst; 2]) -> Verdict {
    let subject = words.0;
    let is_fixed = |access: Inst| remedies::has_fixed_address(subject, access);
    if is_fixed(first) && is_fixed(second) {
        let others = subject.insts().filter(|&other| subject.scev.body[other].access().is_some());
        return refusal("each iteration needs what the one before it has stored")
            .blaming(
                words.mark(first, &format!("This {} uses the same address in every iteration.", words.noun(first))),
            )
            .blaming(words.mark(second, &format!("So does this {}.", words.noun(second))))
            .advising(remedies::restrict(subject, others.map(|other| [second, other])))
            .advising([Remedy::Rewrite("Keep the value in a local variable, and store it after the loop.")]);
    }
    if let Some(fixed) = [first, second].into_iter().find(|&access| is_fixed(access)) {
        let moving = if fixed == first { second } else { first };
        return refusal("one element is used in every iteration, and another access passes over it")
            .blaming(words.mark(fixed, &format!("This {} stays at that element.", words.noun(fixed))))
            .blaming(words.mark(moving, &format!("This {} reaches it in one of the iterations.", words.noun(moving))))
            .advising([Remedy::Rewrite("Deal with that element outside the loop.")]);
    }
    refusal("two accesses go through the same array at different speeds or in opposite directions, and can meet")
        .blaming(words.mark(first, &format!("This {} is one of them.", words.noun(first))))
        .blaming(words.mark(second, &format!("This {} is the other.", words.noun(second))))
}

fn unbounded(words: Words, accesses: [Inst; 2]) -> Verdict {
    let subject = words.0;
    let pointer = |access: Inst| subject.scev.body[access].pointer().expect("an access");
    let loads = accesses.map(|access| remedies::loads_behind(subject, pointer(access))).concat();
    let reason = "the address of an array could change while it runs";
    if let Some(verdict) = loads.iter().find_map(|&load| reloaded(words, load, reason)) {
        return verdict;
    }
    let is_regular = |access: Inst| {
        let step = subject.counter(pointer(access)).and_then(|counter| subject.scev.as_const(counter.step));
        step.is_some() || remedies::has_fixed_address(subject, access)
    };
    let [wild, other] = if is_regular(accesses[0]) { [accesses[1], accesses[0]] } else { accesses };
    let how = if loads.is_empty() { "does not move by a constant step" } else { "depends on the data" };
    refusal("two accesses may touch the same memory in different iterations, and no test beforehand can tell")
        .blaming(words.mark(wild, &format!("The address of this {} {how}.", words.noun(wild))))
        .blaming(words.mark(other, &format!("This {} may touch the same memory.", words.noun(other))))
        .advising(remedies::restrict(subject, [accesses].into_iter()))
}

fn no_gain(words: Words, costs: &dyn CostModel, widths: Vec<Width>, loss: Loss) -> Verdict {
    let lanes = widths.iter().find(|width| width.is_chosen).map_or(2, |width| width.lanes);
    let widths = widths.into_iter().map(|width| Width { is_chosen: width.lanes == 1, ..width }).collect();
    let little = || refusal("vectors would gain little or nothing on this CPU");
    let verdict = match loss {
        Loss::Short => refusal("it has too few iterations to make up for the work before and after a vector loop"),
        Loss::Near(meeting) => {
            let reason = "iterations that share memory are so close together that vectors would be short, or wait for each other";
            Verdict { culprits: words.meeting(meeting), ..refusal(reason) }
        }
        Loss::Dear(None) => little(),
        Loss::Dear(Some(node)) => {
            let noun = words.noun(node.source);
            let text = match node.kind {
                _ if node.branches() => format!("This {noun} needs a mask, and here that is a branch for each lane."),
                _ if node.form == Form::Lanes => {
                    format!("This {noun} does not go through memory in order, so each lane would need its own.")
                }
                Kind::Shuffle(_) => format!("The lanes of this {noun} would have to be rearranged."),
                _ => format!("This {noun} costs most in vectors."),
            };
            let wider_cpu = costs.wider_cpu().filter(|_| could_be_cheaper(&node));
            little().blaming(words.mark(node.source, &text)).advising(wider_cpu.map(Remedy::Cpu))
        }
    };
    Verdict { widths, ..verdict }.advising([Remedy::Force(lanes)])
}

/// No CPU that we know divides integers in vectors, calls the library for all lanes at once, or gains much by gathering.
fn could_be_cheaper(node: &Node) -> bool {
    let divides = node.op().is_some_and(|op| op.is_int_division() || op == Op::FRem);
    let calls = matches!(node.kind, Kind::Call(called, _) if (Intrinsic::Sin..=Intrinsic::ModF).contains(&called));
    !divides && !calls && (node.form != Form::Lanes || node.branches())
}
