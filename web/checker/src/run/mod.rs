//! One call in the interpreter, and how it compares with the same call at another step.

use passlens_check::interpret::{Limits, Outcome, StopKind, run_as_typed};
use passlens_ir::{GlobalId, Module, print};
use passlens_protocol::{Behaviour, Call, Difference, Ending};

use crate::program::{Program, describe, sentence};

const MAX_OUTPUT_BYTES: usize = 64 << 10;

pub struct Run {
    module: Module,
    callee: GlobalId,
    outcome: Outcome,
    pub behaviour: Behaviour,
}

impl Run {
    pub fn of(text: &str, call: &Call) -> Result<Self, String> {
        let program = Program::read(text)?;
        let callee = program.function(&call.callee)?;
        let outcome = run_as_typed(&program.module, callee, &call.arguments, Limits::default())
            .map_err(|error| describe(&error))?;
        let behaviour = behaviour(&program, &outcome);
        Ok(Self { module: program.module, callee, outcome, behaviour })
    }

    /// How this run differs from an earlier one, or why the two cannot be compared.
    pub fn difference_from(&self, earlier: &Run) -> Result<Option<Difference>, String> {
        if self.signature() != earlier.signature() {
            return Err(format!("A pass has changed the type of @{}.", self.module.name_of(self.callee)));
        }
        if let Some(stop) = self.outcome.result.as_ref().err().filter(|stop| stop.kind == StopKind::Unsupported) {
            return Err(sentence(&stop.reason));
        }
        let memory = self.outcome.memory_fault(&earlier.outcome);
        if memory.is_none() && self.ends_like(earlier) {
            return Ok(None);
        }
        let excuse = self.excuse(earlier).map(str::to_owned);
        Ok(Some(Difference { behaviour: self.behaviour.clone(), memory, excuse }))
    }

    pub fn has_layout_of(&self, other: &Run) -> bool {
        self.module.layout.text == other.module.layout.text
    }

    fn signature(&self) -> String {
        print::type_name(&self.module.ctx, self.module[self.callee].value_type)
    }

    fn ends_like(&self, earlier: &Run) -> bool {
        let (new, old) = (&self.outcome, &earlier.outcome);
        let is_same_result = match (&new.result, &old.result) {
            (Ok(after), Ok(before)) => {
                let (ctx, ty) = (&self.module.ctx, new.result_type);
                after.refines(before, ctx, ty) && before.refines(after, ctx, ty) && new.points_like(old)
            }
            // Where a program goes wrong moves with the code, so only that it does is compared.
            (Err(after), Err(before)) => after.kind == before.kind,
            _ => false,
        };
        is_same_result && new.stdout == old.stdout && new.stderr == old.stderr
    }

    /// Why a right pass may have made the difference.
    fn excuse(&self, earlier: &Run) -> Option<&'static str> {
        match self.outcome.refines(&earlier.outcome, &earlier.module) {
            Some(true) => Some("A pass may do that, since the input meets undefined behaviour, poison or undef."),
            None if self.behaviour.ending == Ending::Inconclusive => {
                Some("The interpreter gave up, so the code may only have become slower.")
            }
            None => Some("That may be right, since the input leaves a choice open, as with `freeze` or a NaN."),
            Some(false) if earlier.module[earlier.callee].linkage.is_local() => {
                Some("That may be right, since passes assume that only this module calls an internal function.")
            }
            Some(false) => None,
        }
    }
}

fn behaviour(program: &Program, outcome: &Outcome) -> Behaviour {
    let stop = outcome.result.as_ref().err();
    let ending = stop.map_or(Ending::Returned, |stop| match stop.kind {
        StopKind::Undefined => Ending::Undefined,
        StopKind::Unsupported | StopKind::Limit => Ending::Inconclusive,
        StopKind::Aborted | StopKind::Unwound | StopKind::Exited(_) => Ending::Left,
    });
    let result = match (stop, &outcome.pointees[..]) {
        (Some(stop), _) => program.quoting(&stop.reason),
        (None, [Some(pointee)]) if program.module.ctx.is_ptr(outcome.result_type) => pointee.clone(),
        (None, _) => outcome.describe(&program.module),
    };
    let place = stop.and_then(|stop| {
        let note = if ending == Ending::Undefined { "undefined behaviour" } else { "stopped here" };
        Some((stop.function.clone(), program.remark(stop.line, note.to_owned(), ending == Ending::Undefined)?))
    });
    let mut output = String::from_utf8_lossy(&[&outcome.stdout[..], &outcome.stderr].concat()).into_owned();
    if output.len() > MAX_OUTPUT_BYTES {
        output =
            format!("{}\n… {} bytes in all", &output[..output.floor_char_boundary(MAX_OUTPUT_BYTES)], output.len());
    }
    let memory = outcome.memory.iter().flat_map(|region| region.changes.clone()).collect();
    Behaviour { ending, result, output, memory, place }
}

#[cfg(test)]
mod tests;
