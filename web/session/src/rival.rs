//! Lines up the steps of two configurations, as two sequences of passes.

use imara_diff::{Algorithm, Hunk};
use passlens_protocol::{Chunk, Configuration, Contents, Declined, Firing, Moment, Reasons, Side, Step};

use crate::code::Code;
use crate::diff::{self, Key, Kinship, hunks};
use crate::llvm::beside;
use crate::trace::Trace;

pub struct Rival {
    pub trace: Box<dyn Trace>,
    pairing: Pairing,
    /// For each aligned step, how many steps each configuration has done by its end.
    done: Vec<[u32; 2]>,
    /// The aligned steps from this one on have nothing in the other configuration to be compared with.
    compared: usize,
}

/// Whose passes the two run.
enum Pairing {
    Ours,
    Llvms,
    Mixed { ours: Configuration, pipeline: Vec<String> },
}

impl Rival {
    pub fn new(mut trace: Box<dyn Trace>, own: &Contents) -> Self {
        trace.learn_names(own);
        let other = trace.contents();
        let pairing = match (own.is_log, other.is_log) {
            (false, false) => Pairing::Ours,
            (true, true) => Pairing::Llvms,
            (false, true) => Pairing::Mixed { ours: Configuration::Own, pipeline: own.pipeline.clone() },
            (true, false) => Pairing::Mixed { ours: Configuration::Rival, pipeline: other.pipeline },
        };
        Self { trace, pairing, done: Vec::new(), compared: 0 }
    }

    fn is_mixed(&self) -> bool {
        matches!(self.pairing, Pairing::Mixed { .. })
    }

    /// The steps of both, with those that they share listed once.
    pub fn align(&mut self, own: Vec<Step>, function: &str) -> Vec<Step> {
        let other = self.trace.steps(function);
        let is_mixed = self.is_mixed();
        let ends = self.comparable([&own, &other]);
        let [own_jobs, other_jobs] = [&own[..ends[0] as usize], &other[..ends[1] as usize]].map(|steps| {
            steps.iter().map(|step| Key::Text(if is_mixed { beside::job_of(&step.pass) } else { &step.pass })).collect()
        });
        let end = Hunk { before: ends[0]..own.len() as u32, after: ends[1]..other.len() as u32 };
        let uncompared = end.before.len() + end.after.len();
        let mut aligned = Vec::new();
        self.done.clear();
        let mut add = |step, done| {
            aligned.push(step);
            self.done.push(done);
        };
        let mut done = [0, 0];
        for hunk in hunks(own_jobs, other_jobs, Algorithm::MyersMinimal).into_iter().chain([end]) {
            for (first, second) in (done[0]..hunk.before.start).zip(done[1]..) {
                let (step, partner) = (own[first as usize].clone(), &other[second as usize]);
                let alias = (partner.pass != step.pass).then(|| partner.name.clone());
                add(Step { changed: step.changed || partner.changed, alias, ..step }, [first + 1, second + 1]);
            }
            for index in hunk.before.clone() {
                let step = Step { only_in: Some(Configuration::Own), alias: None, ..own[index as usize].clone() };
                add(step, [index + 1, hunk.after.start]);
            }
            for index in hunk.after.clone() {
                let step = other[index as usize].clone();
                // The first configuration may have a step of that name elsewhere.
                let name = if own.iter().any(|own| own.name == step.name) { step.name + "-b" } else { step.name };
                add(
                    Step { name, only_in: Some(Configuration::Rival), alias: None, ..step },
                    [hunk.before.end, index + 1],
                );
            }
            done = [hunk.before.end, hunk.after.end];
        }
        self.compared = aligned.len() - uncompared;
        aligned
    }

    /// How many steps of each can be compared. LLVM has no back end, and one of the two may lack the function.
    fn comparable(&self, steps: [&[Step]; 2]) -> [u32; 2] {
        if steps.iter().any(|steps| steps.is_empty()) {
            return [0, 0];
        }
        let mut counts = steps.map(|steps| steps.len() as u32);
        if let Pairing::Mixed { ours, pipeline } = &self.pairing {
            counts[*ours as usize] = beside::optimiser_steps(steps[*ours as usize], pipeline) as u32;
        }
        counts
    }

    pub fn is_compared(&self, step: usize) -> bool {
        step < self.compared
    }

    /// Where each configuration is by the end of an aligned step.
    pub fn moments(&self, step: usize) -> [Moment; 2] {
        let moment = |configuration, done: u32| {
            let side = if done == 0 { Side::Before } else { Side::After };
            Moment { configuration, step: done.saturating_sub(1), rewrite: None, side }
        };
        [moment(Configuration::Own, self.done[step][0]), moment(Configuration::Rival, self.done[step][1])]
    }

    pub fn results(&mut self, own: &mut dyn Trace, function: &str, step: usize) -> (Code, Code) {
        let [first, second] = self.moments(step);
        let (first, second) = (code_at(own, function, first), code_at(&mut *self.trace, function, second));
        if self.is_mixed() {
            return (beside::plain(&first), beside::plain(&second));
        }
        (first, second)
    }

    /// Pairs the lines of two results in one language.
    pub fn align_results(&self, first: &Code, second: &Code) -> Vec<Chunk> {
        match self.pairing {
            Pairing::Ours => diff::align(first, second, Kinship::Unrelated),
            _ => beside::align(first, second),
        }
    }

    /// Those of the first configuration that has the step. Two compilers each give theirs, the second marked as B's.
    pub fn reasons(&mut self, own: &mut dyn Trace, function: &str, index: usize, step: &Step) -> Reasons {
        let [first, second] = self.moments(index).map(|moment| moment.step as usize);
        if step.only_in == Some(Configuration::Rival) {
            return self.trace.reasons(function, second);
        }
        let mut reasons = own.reasons(function, first);
        if self.is_mixed() && step.only_in.is_none() {
            let Reasons { fired, declined, note, .. } = self.trace.reasons(function, second);
            let marked = |words: String| format!("B: {words}");
            reasons.fired.extend(fired.into_iter().map(|it| Firing { rule: marked(it.rule), required: true, ..it }));
            reasons.declined.extend(declined.into_iter().map(|it| Declined { reason: marked(it.reason), ..it }));
            reasons.note = reasons.note.or(note);
        }
        reasons
    }

    /// The first step after which the two have different code.
    pub fn parting(&mut self, own: &mut dyn Trace, function: &str, steps: &[Step]) -> Option<String> {
        let is_mixed = self.is_mixed();
        let mut parting = None;
        for (index, step) in steps[..self.compared].iter().enumerate() {
            if step.changed {
                let (first, second) = self.results(own, function, index);
                let agree = if is_mixed { beside::have_same_instructions } else { Code::is_like };
                parting = if agree(&first, &second) { None } else { parting.or(Some(step)) };
            }
            // Two compilers do the same work in other orders, so one may catch up before the next step that they share.
            if parting.is_some() && (!is_mixed || step.only_in.is_none()) {
                break;
            }
        }
        parting.map(|step| step.name.clone())
    }
}

pub fn code_at(trace: &mut dyn Trace, function: &str, moment: Moment) -> Code {
    let (before, after) = trace.sides(function, moment.step as usize, moment.rewrite);
    if moment.side == Side::Before { before } else { after }.without_target()
}
