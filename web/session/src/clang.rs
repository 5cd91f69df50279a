//! The runs of clang that a session has asked its host for. Reading an input starts again after each answer.

use std::rc::Rc;

use passlens_protocol::{Diagnostic, Job, JobOutcome};

/// Each of two configurations may need the front end and LLVM's passes.
const KEPT_OUTCOMES: usize = 4;

/// Why an input has no trace yet.
pub enum Halt {
    Refused(Vec<Diagnostic>),
    Awaiting(Job),
}

impl From<Vec<Diagnostic>> for Halt {
    fn from(diagnostics: Vec<Diagnostic>) -> Halt {
        Halt::Refused(diagnostics)
    }
}

#[derive(Default)]
pub struct Clang {
    /// The one that was used last is last.
    outcomes: Vec<(Job, Rc<JobOutcome>)>,
    /// With its number, from 1.
    awaited: Option<(u32, Job)>,
    job_count: u32,
}

impl Clang {
    pub fn outcome(&mut self, job: Job) -> Result<Rc<JobOutcome>, Halt> {
        let Some(index) = self.outcomes.iter().position(|(done, _)| *done == job) else {
            return Err(Halt::Awaiting(job));
        };
        let (job, outcome) = self.outcomes.remove(index);
        self.outcomes.push((job, outcome.clone()));
        Ok(outcome)
    }

    pub fn awaited(&self) -> Option<&(u32, Job)> {
        self.awaited.as_ref()
    }

    /// A job that is awaited already keeps its number, so that the host does not start it again.
    pub fn wait_for(&mut self, job: Option<Job>) {
        if self.awaited.as_ref().map(|(_, awaited)| awaited) != job.as_ref() {
            self.job_count += 1;
            self.awaited = job.map(|job| (self.job_count, job));
        }
    }

    /// Says whether it was still awaited.
    pub fn receive(&mut self, number: u32, outcome: JobOutcome) -> bool {
        let Some((_, job)) = self.awaited.take_if(|(awaited, _)| *awaited == number) else { return false };
        if self.outcomes.len() == KEPT_OUTCOMES {
            self.outcomes.remove(0);
        }
        self.outcomes.push((job, Rc::new(outcome)));
        true
    }
}
