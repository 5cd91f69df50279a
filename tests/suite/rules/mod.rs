//! The rules of instsimplify and instcombine: each fires on its example, and the checker agrees with what it does.

mod trial;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use passlens_check::refine::Verdict;
use passlens_opt::rewrite::Row;
use trial::{Trial, random_relative, rows, with_defined_arguments};

#[test]
fn names_are_unique() {
    let mut names: Vec<&str> = (passlens_opt::passes::instcombine::PASS.rules)().iter().map(|rule| rule.name).collect();
    names.sort_unstable();
    let repeated: Vec<_> = names.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert!(repeated.is_empty(), "{repeated:?}");
}

/// The checker cannot decide what it does not model, such as `sin`, `printf` and loops, and floats can be too much work.
fn is_beyond_the_checker(ir: &str, reason: &str) -> bool {
    !reason.contains("limit of work") || ["half", "float", "double"].iter().any(|ty| ir.contains(ty))
}

/// Whether the example is proved, or else beyond the checker.
fn judge_example(row: &Row) -> Result<bool> {
    let trial = Trial::of(row);
    let ir = row.example_ir().map_err(anyhow::Error::msg)?;
    // A rule that removes `freeze`, or is wrong only for poison, needs arguments that may be poison.
    let defined = if row.rule.is_unsound { None } else { trial.run(&with_defined_arguments(&ir))? };
    let Some(rewritten) = defined.or(trial.run(&ir)?) else { bail!("it does not fire on its example:\n{ir}") };
    match (rewritten.verdict(2_000_000)?, row.rule.is_unsound) {
        (Verdict::Refuted(_), true) | (Verdict::Proved, false) => Ok(true),
        (Verdict::Unknown(reason), false) if is_beyond_the_checker(&ir, &reason) => Ok(false),
        (verdict, _) => bail!("{verdict}\n{rewritten}"),
    }
}

#[test]
fn each_example_fires_its_rule_and_is_proved() -> Result<()> {
    let outcomes: Vec<_> = rows().map(|row| judge_example(row).context(row.rule.name)).collect();
    let failures: Vec<_> = outcomes.iter().filter_map(|it| Some(format!("{:#}", it.as_ref().err()?))).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    let undecided = outcomes.iter().filter(|outcome| matches!(outcome, Ok(false))).count();
    println!("{} examples are decided, and {undecided} are beyond the checker", outcomes.len() - undecided);
    ensure!(undecided * 9 < outcomes.len(), "too many examples are beyond the checker");
    Ok(())
}

/// `RULE_TRIES` and `RULE_SEED` make a campaign of this.
#[test]
fn no_relative_of_an_example_is_refuted() -> Result<()> {
    let setting = |name, usual| std::env::var(name).ok().and_then(|text| text.parse().ok()).unwrap_or(usual);
    let (tries, mut rng) = (setting("RULE_TRIES", 3), Rng::with_seed(setting("RULE_SEED", 1)));
    let (mut fired, mut failures) = (0, Vec::new());
    for row in rows().filter(|row| !row.rule.is_unsound) {
        let (trial, patterns) = (Trial::of(row), row.patterns());
        for attempt in 0..tries as usize * patterns.len().max(1) {
            let pattern = patterns.get(attempt % patterns.len().max(1)).map(String::as_str);
            // Not every mutation is valid IR.
            let relative = random_relative(&mut rng, row, pattern);
            let Some(rewritten) = relative.and_then(|ir| trial.run(&ir).ok().flatten()) else { continue };
            fired += 1;
            let verdict = rewritten.verdict(50_000).context(row.rule.name)?;
            if matches!(verdict, Verdict::Refuted(_)) {
                failures.push(format!("{}: {verdict}\n{rewritten}", row.rule.name));
                break;
            }
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    ensure!(fired > rows().count(), "only {fired} relatives fired their rule");
    Ok(())
}
