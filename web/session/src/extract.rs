//! Cuts the input down to one function, as far as that leaves its steps as they are.

use passlens::Reach;
use passlens_protocol::{Compiler, Configuration, Readiness, Step};

use crate::compiled;
use crate::session::Session;
use crate::trace::Trace;

#[inline(never)] // Loads on first use.
pub fn extract(session: &mut Session) -> Result<String, String> {
    let configurations: Vec<_> = session.configurations().cloned().collect();
    if configurations.iter().any(|settings| settings.lang.is_some() || settings.compiler == Compiler::Llvm) {
        return Err("Only IR that passlens alone compiles can be cut down to one function.".to_owned());
    }
    let shown = session.shown.as_mut().ok_or("There is no function to show yet.")?;
    let function = shown.function.clone();
    let partner = partner(&function).filter(|name| shown.contents.functions.iter().any(|other| other.name == *name));
    let functions: Vec<&str> = std::iter::once(&function).chain(&partner).map(String::as_str).collect();
    for reach in [Reach::Needs, Reach::NeedsAndSharers] {
        let Some(ir) = passlens::cut(&session.input, configurations[0].target.as_deref(), &functions, reach) else {
            break;
        };
        let mut each = configurations.iter().zip([Configuration::Own, Configuration::Rival]);
        let is_faithful = each.all(|(settings, configuration)| {
            let part = compiled::open(&ir.clone().into(), settings);
            part.is_ok_and(|mut part| have_same_steps(shown.trace_of(configuration), &mut *part, &function))
        });
        if is_faithful {
            return Ok(ir);
        }
    }
    Err(format!("Without the rest of the module, @{function} would go through other steps. Share the whole of it."))
}

/// `@src` and `@tgt` are checked as a pair.
fn partner(function: &str) -> Option<String> {
    let swapped = |from, to| Some(format!("{to}{}", function.strip_prefix(from)?));
    swapped("src", "tgt").or_else(|| swapped("tgt", "src"))
}

fn have_same_steps(whole: &mut dyn Trace, part: &mut dyn Trace, function: &str) -> bool {
    finish(whole, function);
    finish(part, function);
    let steps = whole.steps(function);
    let mut changed = (0..steps.len()).filter(|&step| steps[step].changed);
    Step::are_alike(&steps, &part.steps(function))
        && changed.all(|step| whole.sides(function, step, None).1.is_like(&part.sides(function, step, None).1))
}

fn finish(trace: &mut dyn Trace, function: &str) {
    trace.hurry(function);
    while trace.readiness(function) != Readiness::Final && trace.advance() {}
}
