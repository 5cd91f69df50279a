//! Lines up the steps of two configurations by name.

use passlens_protocol::{Listing, Step};

use crate::trace::Trace;

/// The rival's code at the latest of `steps` that it has too; with none in common, its input.
pub fn counterpart(steps: &[Step], rival: &mut dyn Trace, function: &str) -> Listing {
    let rival_steps = rival.steps(function);
    match matching_step(steps, &rival_steps) {
        Some(index) => rival.sides(function, index, None).1,
        None if rival_steps.is_empty() => Listing::default(),
        None => rival.sides(function, 0, None).0,
    }
}

/// The first step after which the two have different code.
pub fn parting(trace: &mut dyn Trace, rival: &mut dyn Trace, function: &str) -> Option<String> {
    let (steps, rival_steps) = (trace.steps(function), rival.steps(function));
    let mut compared = 0;
    for (index, step) in steps.iter().enumerate() {
        let reached = matching_step(&steps[..=index], &rival_steps).map_or(0, |index| index + 1);
        let rival_changed = rival_steps[compared.min(reached)..reached].iter().any(|step| step.changed);
        compared = reached;
        if (step.changed || rival_changed)
            && trace.sides(function, index, None).1.text != counterpart(&steps[..=index], rival, function).text
        {
            return Some(step.name.clone());
        }
    }
    None
}

fn matching_step(steps: &[Step], rival_steps: &[Step]) -> Option<usize> {
    steps.iter().rev().find_map(|step| rival_steps.iter().position(|other| other.name == step.name))
}
