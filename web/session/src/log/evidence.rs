//! What the checker may be given: two sides that the log shows, with all that a proof would rest on.

use super::adapter;
use super::assemble::{Assembled, Fidelity, Moment, Purpose, REMEDY};

/// `is_sure` says that nothing but the steps in question ran between the two moments.
pub fn for_checker(before: &Moment, after: &Moment, is_sure: bool) -> Result<(String, String), String> {
    let old = before.assemble(Purpose::Check)?;
    let new = after.assemble(Purpose::Check)?;
    // What is missing from the result may be the very promise that is wrong.
    if let Some(loss) = &new.loss {
        return Err(format!("The verdict may depend on {loss}, which the log does not define. {REMEDY}"));
    }
    let has_unseen_attributes = new.fidelity == Fidelity::Alone && adapter::attribute_group(after.code()).is_some();
    if has_unseen_attributes && [before, after].iter().any(|side| adapter::has_floats(side.code())) {
        return Err(format!("The log does not give the attributes that say how floats behave here. {REMEDY}"));
    }
    let is_complete = shows_all_grounds(before, &old, is_sure) && shows_all_grounds(after, &new, is_sure);
    Ok((if is_complete { old.text } else { mark_incomplete(old.text) }, new.text))
}

/// Whether the pass can have relied on nothing that is missing or out of date.
fn shows_all_grounds(side: &Moment, assembled: &Assembled, is_sure: bool) -> bool {
    let uses = adapter::global_uses(side.code());
    let is_current = match assembled.fidelity {
        _ if !is_sure => !uses.data && !uses.calls,
        Fidelity::Exact => true,
        // A pass over any function may raise the alignment of a variable.
        Fidelity::Updated => !uses.data,
        Fidelity::Outline | Fidelity::Alone => !uses.data && !uses.calls,
    };
    is_current && assembled.loss.is_none()
}

/// The checker refutes nothing in a text that refers to something which it does not define.
fn mark_incomplete(module: String) -> String {
    format!("{module}declare void @\"not in the log\"() #{}\n", adapter::UNDEFINED_NUMBER)
}
