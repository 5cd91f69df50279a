//! Lines up the steps of two configurations, as two sequences of passes.

use imara_diff::{Algorithm, Hunk};
use passlens_protocol::{Configuration, Moment, Side, Step};

use crate::code::Code;
use crate::diff::{Key, hunks};
use crate::trace::Trace;

pub struct Rival {
    pub trace: Box<dyn Trace>,
    /// For each aligned step, how many steps each configuration has done by its end.
    done: Vec<[u32; 2]>,
}

impl Rival {
    pub fn new(trace: Box<dyn Trace>) -> Self {
        Self { trace, done: Vec::new() }
    }

    /// The steps of both, with those that they share listed once.
    pub fn align(&mut self, own: Vec<Step>, function: &str) -> Vec<Step> {
        let other = self.trace.steps(function);
        let [own_passes, other_passes] =
            [&own, &other].map(|steps| steps.iter().map(|step| Key::Text(&step.pass)).collect());
        let end = Hunk { before: own.len() as u32..own.len() as u32, after: other.len() as u32..other.len() as u32 };
        let mut aligned = Vec::new();
        self.done.clear();
        let mut add = |step, done| {
            aligned.push(step);
            self.done.push(done);
        };
        let mut done = [0, 0];
        for hunk in hunks(own_passes, other_passes, Algorithm::MyersMinimal).into_iter().chain([end]) {
            for (first, second) in (done[0]..hunk.before.start).zip(done[1]..) {
                let step = own[first as usize].clone();
                add(Step { changed: step.changed || other[second as usize].changed, ..step }, [first + 1, second + 1]);
            }
            for index in hunk.before.clone() {
                let step = Step { only_in: Some(Configuration::Own), ..own[index as usize].clone() };
                add(step, [index + 1, hunk.after.start]);
            }
            for index in hunk.after.clone() {
                let step = other[index as usize].clone();
                // The first configuration may have a step of that name elsewhere.
                let name = if own.iter().any(|own| own.name == step.name) { step.name + "-b" } else { step.name };
                add(Step { name, only_in: Some(Configuration::Rival), ..step }, [hunk.before.end, index + 1]);
            }
            done = [hunk.before.end, hunk.after.end];
        }
        aligned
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
        (code_at(own, function, first), code_at(&mut *self.trace, function, second))
    }

    /// The first step after which the two have different code.
    pub fn parting(&mut self, own: &mut dyn Trace, function: &str, steps: &[Step]) -> Option<String> {
        let mut changing = steps.iter().enumerate().filter(|(_, step)| step.changed);
        let parting = changing.find(|&(index, _)| {
            let (first, second) = self.results(own, function, index);
            !first.is_like(&second)
        });
        parting.map(|(_, step)| step.name.clone())
    }
}

pub fn code_at(trace: &mut dyn Trace, function: &str, moment: Moment) -> Code {
    let (before, after) = trace.sides(function, moment.step as usize, moment.rewrite);
    if moment.side == Side::Before { before } else { after }.without_target()
}
