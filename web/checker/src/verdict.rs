//! The refinement checker's answers, in the protocol's terms.

use passlens_protocol::Verdict;

use crate::program::Program;

pub fn of_step(
    before: &Program,
    after: &Program,
    function: &str,
    keep_going: &dyn Fn() -> bool,
) -> Result<Verdict, String> {
    of((before, function), (after, function), keep_going)
}

pub fn of(source: (&Program, &str), target: (&Program, &str), _: &dyn Fn() -> bool) -> Result<Verdict, String> {
    source.0.function(source.1)?;
    target.0.function(target.1)?;
    Ok(Verdict::Unknown(format!(
        "This build has no solver. {}",
        if source.0.is_incomplete { "The IR is incomplete." } else { "" }
    )))
}
