//! Puts into words what was done with a loop.

use passlens_ir::{Inst, Name, Op, Origin, Value};

use super::choice::{Check, Plan};
use super::dependence::Meeting;
use super::draft::Form;
use super::remedies;
use super::request::Request;
use super::survey::Subject;
use super::survey::accesses::Claim;
use super::survey::carried::Carried;
use crate::analysis::alias::underlying_objects;
use crate::{Mark, Remedy, Verdict};

pub fn refusal(reason: &str) -> Verdict {
    Verdict { summary: format!("The loop is not vectorised, because {reason}."), ..Verdict::default() }
}

impl Verdict {
    pub(super) fn blaming(mut self, culprit: Mark) -> Self {
        self.culprits.push(culprit);
        self
    }

    pub(super) fn advising(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.remedies.extend(remedies);
        self
    }
}

#[derive(Clone, Copy)]
pub struct Words<'a>(pub Subject<'a>);

impl Words<'_> {
    pub fn origin(self, insts: &[Inst]) -> Origin {
        let body = self.0.scev.body;
        insts.iter().fold(Origin::NONE, |origin, &inst| body.ctx.merge_origins(origin, body[inst].origin))
    }

    pub fn mark(self, inst: Inst, text: &str) -> Mark {
        self.mark_all(&[inst], text)
    }

    pub fn mark_all(self, insts: &[Inst], text: &str) -> Mark {
        Mark { text: text.into(), origin: self.origin(insts) }
    }

    /// With the array, if it has a name: one line of source can hold several accesses.
    pub fn noun(self, inst: Inst) -> String {
        let (body, module) = (self.0.scev.body, self.0.scev.module);
        let array = body[inst].pointer().and_then(|pointer| match underlying_objects(module, body, pointer)[..] {
            [Value::Arg(index)] => match body.params()[index as usize].name {
                Name::Text(name) => Some(body.ctx.text(name)),
                _ => None,
            },
            [object] => body.ctx.as_global(object).map(|id| module.name_of(id)),
            _ => None,
        });
        let preposition = if body[inst].op == Op::Store { "to" } else { "from" };
        array.map_or(self.kind(inst).into(), |array| format!("{} {preposition} `{array}`", self.kind(inst)))
    }

    fn kind(self, inst: Inst) -> &'static str {
        match self.0.scev.body[inst].op {
            Op::Load => "load",
            Op::Store => "store",
            Op::Call => "call",
            Op::Mul | Op::FMul => "multiplication",
            Op::UDiv | Op::SDiv | Op::FDiv | Op::URem | Op::SRem | Op::FRem => "division",
            Op::ICmp | Op::FCmp => "comparison",
            op if op.is_shift() => "shift",
            op if op.is_cast() => "conversion",
            _ => "operation",
        }
    }

    fn verb(self, access: Inst) -> &'static str {
        if self.0.scev.body[access].op == Op::Store { "writes" } else { "reads" }
    }

    pub fn meeting(self, Meeting { earlier, later, distance }: Meeting) -> Vec<Mark> {
        let when = match distance {
            0 => "later in the same iteration".into(),
            1 => "in the next iteration".into(),
            _ => format!("{distance} iterations later"),
        };
        vec![
            self.mark(earlier, &format!("This {} {} an element.", self.noun(earlier), self.verb(earlier))),
            self.mark(later, &format!("This {} {} the same one {when}.", self.noun(later), self.verb(later))),
        ]
    }

    pub fn overlap(self, [first, second]: [Inst; 2]) -> [Mark; 2] {
        [
            self.mark(first, &format!("This {} may overlap another access.", self.noun(first))),
            self.mark(second, &format!("It is this {}.", self.noun(second))),
        ]
    }

    fn check(self, check: Check, span: u32) -> Mark {
        match check {
            Check::Assumption(assumption) => {
                let noun = self.noun(assumption.user);
                self.mark(
                    assumption.user,
                    &match assumption.claim {
                        Claim::IsOne(_) => format!("The stride of this {noun} is one element."),
                        Claim::NeverWraps { .. } if self.0.scev.body[assumption.user].op == Op::Br => {
                            "The counter reaches its bound before it wraps around.".into()
                        }
                        Claim::NeverWraps { .. } => format!("The index of this {noun} does not wrap around."),
                    },
                )
            }
            Check::Overlap(overlap) => {
                let [first, second] = overlap.accesses.map(|access| self.noun(access));
                self.mark_all(
                    &overlap.accesses,
                    &match overlap.keeps_distance() {
                        true => {
                            format!("This {second} is not just ahead of this {first}, by fewer than {span} iterations.")
                        }
                        false => {
                            format!("This {first} and this {second} go through separate memory.")
                        }
                    },
                )
            }
        }
    }
}

pub fn of_plan(subject: Subject, costs: &dyn crate::CostModel, plan: &Plan, request: &Request) -> Verdict {
    let words = Words(subject);
    let overlaps = plan.checks.iter().filter_map(|check| match check {
        Check::Overlap(overlap) => Some(overlap.accesses),
        Check::Assumption(_) => None,
    });
    let mut verdict = Verdict {
        is_vectorized: plan.main.draft.lanes > 1,
        summary: summary(plan, request),
        culprits: plan.limit.map(|meeting| words.meeting(meeting)).unwrap_or_default(),
        remedies: remedies::restrict(subject, overlaps).into_iter().collect(),
        widths: plan.widths.clone(),
        checks: plan.checks.iter().map(|&check| words.check(check, plan.main.span())).collect(),
    };
    for carried in plan.survey.phis.values() {
        if let Carried::Reduction(reduction) = carried
            && reduction.is_ordered
        {
            let text = "These floats are still added one by one, since another order can change the sum.";
            verdict.culprits.push(words.mark_all(&reduction.chain, text));
            verdict.remedies.push(Remedy::FastMath(words.origin(&reduction.chain)));
        }
    }
    let by_lanes = plan.main.draft.nodes.values().find(|node| node.form == Form::Lanes && node.branches());
    if let Some(node) = by_lanes.filter(|_| verdict.is_vectorized) {
        let text =
            format!("This {} needs a mask, and on this CPU that is a branch for each lane.", words.noun(node.source));
        verdict.culprits.push(words.mark(node.source, &text));
    }
    let can_be_wider = verdict.is_vectorized && plan.limit.is_none() && request.lanes.is_none();
    verdict.advising(costs.wider_cpu().filter(|_| can_be_wider).map(Remedy::Cpu))
}

fn summary(plan: &Plan, request: &Request) -> String {
    let (lanes, parts, span) = (plan.main.draft.lanes, plan.main.parts, plan.main.span());
    let mut sentences = vec![match (lanes, parts) {
        (1, _) => format!("The loop is interleaved: a round does {parts} iterations, with no vectors."),
        (_, 1) => format!("The loop is vectorised: a round does {lanes} iterations, one in each lane."),
        _ => format!("The loop is vectorised: a round does {span} iterations, in {parts} vectors of {lanes} lanes."),
    }];
    let is_exact = plan.survey.constant_trips().is_some_and(|trips| trips % u64::from(span) == 0);
    sentences.extend(match &plan.epilogue {
        _ if plan.main.draft.folds_tail => Some("The last round switches off the lanes past the end.".into()),
        Some(epilogue) => Some(format!("A loop of {} lanes and then the scalar loop do the rest.", epilogue.span())),
        None if is_exact && !plan.main.draft.needs_remainder => None,
        None => Some("The scalar loop does the rest.".into()),
    });
    if !plan.checks.is_empty() {
        sentences.push("If a check fails, the scalar loop does it all.".into());
    }
    if let Some(limit) = plan.limit {
        sentences.push(format!("A round cannot be longer, since iterations {} apart share memory.", limit.distance));
    }
    if let Some(asked) = request.lanes.filter(|&asked| asked > 1) {
        sentences.push(format!("A pragma or a flag asks for {asked} lanes, whatever they cost."));
    }
    if let Some(number) = request.ignored_number {
        sentences.push(format!("The {number} that was asked for is too large or no power of two, and is ignored."));
    }
    sentences.join(" ")
}
