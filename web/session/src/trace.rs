//! What a session browses: our own compilation, or a log of LLVM's.

use passlens_protocol::{Contents, Diagnostic, Level, Listing, Reasons, Side, Step, Word};

/// Functions are named; steps are indices into `steps(function)`.
pub trait Trace {
    /// Does one step, and tells whether any are left.
    fn advance(&mut self) -> bool {
        false
    }
    fn next_pass(&self) -> Option<&str> {
        None
    }
    /// Asks for this function to be finished first, and tells whether it is.
    fn hurry(&mut self, _function: &str) -> bool {
        true
    }
    fn progress(&self) -> f64 {
        1.0
    }
    fn contents(&self) -> Contents;
    fn diagnostics(&self) -> Vec<Diagnostic>;
    fn steps(&mut self, function: &str) -> Vec<Step>;
    /// Before and after the step, or before and after one of its rewrites.
    fn sides(&mut self, function: &str, step: usize, rewrite: Option<u32>) -> (Listing, Listing);
    fn reasons(&mut self, function: &str, step: usize) -> Reasons;
    fn assembly(&mut self, _function: &str) -> Listing {
        Listing::default()
    }
    /// IR that can be read back, or why there is none.
    fn module(&mut self, function: &str, step: usize, rewrite: Option<u32>, side: Side) -> Result<String, String>;
    /// The steps that changed the module, each as a function and a step of it, as far as their order is known.
    fn timeline(&mut self, function: &str) -> Vec<(String, usize)> {
        let steps = self.steps(function).into_iter().enumerate();
        let changed = steps.filter(|(_, step)| step.changed && step.level == Level::Ir);
        changed.map(|(index, _)| (function.to_owned(), index)).collect()
    }
    /// What the compiler knew about a word of a line at that moment.
    fn facts(&mut self, _function: &str, _step: usize, _side: Side, _word: &Word) -> Vec<String> {
        Vec::new()
    }
}

/// A pass's first run has the pass's name, and later ones a number too.
pub fn step_name(pass: &str, run: u32) -> String {
    if run <= 1 { pass.to_owned() } else { format!("{pass}.{run}") }
}

/// The step with this name. Failing that, the same pass's last run, so that a link outlives a shorter pipeline.
pub fn find_step(steps: &[Step], name: &str) -> Option<usize> {
    let name = name.strip_suffix(".1").unwrap_or(name);
    steps.iter().position(|step| step.name == name).or_else(|| {
        let (pass, _) = name.rsplit_once('.')?;
        steps.iter().rposition(|step| step.pass == pass)
    })
}
