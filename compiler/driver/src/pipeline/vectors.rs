//! How the options bear on the vectorisers.

use passlens_ir::Diagnostic;
use passlens_opt::Parameter;

use super::syntax::Element;
use crate::Options;

pub const LOOP_VECTORIZER: &str = "loop-vectorize";
const SLP_VECTORIZER: &str = "slp-vectorizer";
const MAX_WIDTH: u32 = 64;
const MAX_INTERLEAVE: u32 = 16;

#[derive(Default)]
pub struct Tuning {
    width: Option<u32>,
    interleave: Option<u32>,
    loops: Option<bool>,
    slp: Option<bool>,
}

impl Tuning {
    /// As in LLVM, 0 forces nothing. A number that cannot be followed gets a warning.
    pub fn new(options: &Options, warnings: &mut Vec<Diagnostic>) -> Self {
        let mut checked = |number: Option<u32>, what: &str, most: u32| {
            let number = number.filter(|&number| number != 0)?;
            let is_valid = number.is_power_of_two() && number <= most;
            if !is_valid {
                let warning = Diagnostic::warning(format!("{what} of {number} cannot be forced, so none is"));
                warnings.push(warning.with_help(format!("give a power of two up to {most}")));
            }
            is_valid.then_some(number)
        };
        Self {
            width: checked(options.vector_width, "a vector width", MAX_WIDTH),
            interleave: checked(options.vector_interleave, "an interleave count", MAX_INTERLEAVE),
            loops: options.vectorize_loops,
            slp: options.vectorize_slp,
        }
    }

    /// Gives a level that lacks it the vectoriser of straight-line code, if that is asked for.
    pub(super) fn complete(&self, level: &mut Vec<Element>) {
        let position = |name| level.iter().position(|element| element.name == name);
        if let (Some(true), None, Some(index)) = (self.slp, position(SLP_VECTORIZER), position(LOOP_VECTORIZER)) {
            level.insert(index + 1, Element { name: SLP_VECTORIZER, parameters: Vec::new(), inner: None });
        }
    }

    pub fn skips(&self, pass: &str) -> bool {
        pass == SLP_VECTORIZER && self.slp == Some(false)
    }

    /// A width or a count that the pipeline spells out comes first, and so counts.
    pub fn adjust(&self, pass: &str, parameters: &mut Vec<String>) {
        if pass != LOOP_VECTORIZER {
            return;
        }
        if let Some(vectorizes) = self.loops {
            let forced_only = Parameter::VectorizeForcedOnly.name();
            parameters.retain(|given| given != forced_only);
            parameters.extend((!vectorizes).then(|| forced_only.to_owned()));
        }
        for (parameter, number) in [(Parameter::Width, self.width), (Parameter::Interleave, self.interleave)] {
            parameters.extend(number.map(|number| format!("{}={number}", parameter.name())));
        }
    }
}
