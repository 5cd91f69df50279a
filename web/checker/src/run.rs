//! One call in the interpreter.

use passlens_check::interpret::{Limits, StopKind, run_main, run_with_text};
use passlens_protocol::{Behaviour, Ending, words};

use crate::program::{Program, describe};

const MAX_OUTPUT_BYTES: usize = 64 << 10;

pub fn call(program: &Program, function: &str, arguments: &str) -> Result<Behaviour, String> {
    let (module, id, arguments) = (&program.module, program.function(function)?, split_arguments(arguments));
    let outcome = if function == "main" && arguments.is_empty() {
        run_main(module, Limits::default())
    } else {
        run_with_text(module, id, &arguments, Limits::default()).map_err(|error| describe(&error))?
    };
    let stop = outcome.result.as_ref().err();
    let ending = stop.map_or(Ending::Returned, |stop| match stop.kind {
        StopKind::Undefined => Ending::Undefined,
        StopKind::Unsupported | StopKind::Limit => Ending::Inconclusive,
        StopKind::Aborted | StopKind::Unwound | StopKind::Exited(_) => Ending::Left,
    });
    let result = stop.map_or_else(|| outcome.describe(module), |stop| stop.reason.clone());
    let place = stop.and_then(|stop| {
        let note = if ending == Ending::Undefined { "undefined behaviour" } else { "stopped here" };
        Some((stop.function.clone(), program.remark(stop.line, note.to_owned(), ending == Ending::Undefined)?))
    });
    let mut output = String::from_utf8_lossy(&[outcome.stdout, outcome.stderr].concat()).into_owned();
    if output.len() > MAX_OUTPUT_BYTES {
        output =
            format!("{}\n… {} bytes in all", &output[..output.floor_char_boundary(MAX_OUTPUT_BYTES)], output.len());
    }
    let is_open = ending == Ending::Returned && (result.contains("poison") || result.contains("undef"));
    Ok(Behaviour {
        unbinding: ending == Ending::Undefined || is_open || outcome.made_choices,
        ending,
        result,
        output,
        place,
    })
}

/// Splits at the commas that are in no bracket or string.
fn split_arguments(text: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for range in words::ranges(text) {
        match &text[range.clone()] {
            "<" | "[" | "{" => depth += 1,
            ">" | "]" | "}" => depth -= 1,
            "," if depth == 0 => arguments.push(text[std::mem::replace(&mut start, range.end)..range.start].trim()),
            _ => {}
        }
    }
    arguments.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    arguments
}

#[test]
fn only_outer_commas_separate_arguments() {
    assert_eq!(split_arguments("-1, [i8 1, 2],\"a,[b\", <1, 2>"), ["-1", "[i8 1, 2]", "\"a,[b\"", "<1, 2>"]);
    assert!(split_arguments(" ").is_empty());
}
