//! The refinement checker's answers, in the protocol's terms.

use passlens_check::refine::{self, Observation, Options, Side};
use passlens_protocol::{Counterexample, Remark, Verdict};

use crate::program::{MADE_ON_LINE, Program, sentence};

/// A program, and the name of a function in it.
type Named<'a> = (&'a Program<'a>, &'a str);

/// A pass may have relied on what a dump leaves out, so then a difference proves nothing.
pub fn of_step(
    before: &Program,
    after: &Program,
    function: &str,
    keep_going: &dyn Fn() -> bool,
) -> Result<Verdict, String> {
    Ok(match of((before, function), (after, function), keep_going)? {
        Verdict::Refuted(_) if before.is_incomplete || after.is_incomplete => Verdict::Unknown(
            "The two differ, but the IR lacks attributes or declarations that the pass may have relied on. \
             Make the log with -print-module-scope."
                .to_owned(),
        ),
        verdict => verdict,
    })
}

pub fn of(source: Named, target: Named, keep_going: &dyn Fn() -> bool) -> Result<Verdict, String> {
    let options = Options { strict: true, ..Options::default() };
    Ok(match refine::check(side(source)?, side(target)?, &options, &mut |_| keep_going()) {
        refine::Verdict::Proved => Verdict::Proved,
        refine::Verdict::Unknown(_) if !keep_going() => Verdict::Unknown("The solver ran out of time.".to_owned()),
        refine::Verdict::Unknown(reason) if reason.contains("!tbaa") => {
            Verdict::Unknown(sentence(&reason) + " clang leaves that out under -fno-strict-aliasing.")
        }
        refine::Verdict::Unknown(reason) => Verdict::Unknown(sentence(&reason)),
        refine::Verdict::Refuted(example) => Verdict::Refuted(Counterexample {
            reason: sentence(example.reason.split(MADE_ON_LINE).next().unwrap_or_default()),
            before: remarks(source.0, &example.source),
            after: remarks(target.0, &example.target),
            inputs: example.inputs,
        }),
    })
}

fn side<'a>((program, name): Named<'a>) -> Result<Side<'a>, String> {
    Ok(Side { module: &program.module, function: program.function(name)? })
}

fn remarks(program: &Program, observations: &[Observation]) -> Vec<Remark> {
    let remark = |Observation { line, text, is_alarming, .. }: &Observation| {
        // The line itself names the value.
        let note = text.split_once(" = ").filter(|_| text.starts_with('%')).map_or(text.as_str(), |(_, value)| value);
        program.remark(*line, note.to_owned(), *is_alarming)
    };
    observations.iter().filter_map(remark).collect()
}
