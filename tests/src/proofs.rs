//! Turns the refinement checker on each step of our own passes.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use passlens_harness::process::{Run, limited};
use passlens_harness::{check_all, passlens};

/// How many steps got each verdict, and each reason for `unknown`.
#[derive(Default)]
pub struct Tally {
    verdicts: BTreeMap<String, usize>,
    reasons: BTreeMap<String, usize>,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reasons: Vec<_> = self.reasons.iter().map(|(reason, count)| (count, reason)).collect();
        reasons.sort();
        reasons.iter().rev().take(12).try_for_each(|(count, reason)| writeln!(f, "{count:6} unknown: {reason}"))?;
        let count = |word| self.verdicts.get(word).copied().unwrap_or(0);
        write!(f, "{} proved, {} unknown, {} refuted", count("proved"), count("unknown"), count("refuted"))
    }
}

pub fn pass_names() -> Result<Vec<String>> {
    let help = limited(10, passlens()).args(["opt", "--help"]).succeed()?;
    let lines = help.lines().skip_while(|line| *line != "Passes:").skip(1);
    Ok(lines.filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect())
}

/// Fails with the first step that is refuted. `budget` is in millions, as `passlens check` takes it.
pub fn check_file(path: &Path, passes: &str, budget: u32, tally: &Mutex<Tally>) -> Result<()> {
    let flags = [format!("-passes={passes}"), format!("--budget={budget}")];
    let outcome = limited(1800, passlens()).arg("check").args(flags).arg(path).outcome()?;
    ensure!(
        matches!(outcome.status, 0 | 2 | 3),
        "{}: exits with {}\n{}",
        path.display(),
        outcome.status,
        outcome.stderr
    );
    let mut tally = tally.lock().expect("no panic under the lock");
    let (mut refutations, mut is_refuted) = (String::new(), false);
    for line in outcome.stdout.lines().skip(1) {
        let mut parts = line.splitn(3, ": ");
        if let (Some(step), Some(word @ ("proved" | "unknown" | "refuted"))) = (parts.next(), parts.next())
            && step.contains(" on @")
        {
            *tally.verdicts.entry(word.into()).or_default() += 1;
            parts
                .next()
                .filter(|_| word == "unknown")
                .into_iter()
                .for_each(|it| *tally.reasons.entry(it.into()).or_default() += 1);
            is_refuted = word == "refuted";
        }
        if is_refuted {
            refutations += &format!("{line}\n");
        }
    }
    ensure!(refutations.is_empty(), "{} with -passes={passes}\n{refutations}", path.display());
    Ok(())
}

fn files_under(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if path.is_dir() {
        path.read_dir()?.try_for_each(|entry| files_under(&entry?.path(), files))?;
    } else if path.extension().is_some_and(|extension| extension == "ll") {
        files.push(path.to_owned());
    }
    Ok(())
}

/// Checks every `every`-th file. Unless `passes` says otherwise, one in a folder that is named after a pass goes
/// through that pass and then `-O2`, and any other through `-O2`.
pub fn check_folder(folder: &Path, passes: Option<&str>, budget: u32, every: usize) -> Result<(Tally, Result<()>)> {
    let (names, tally, mut files) = (pass_names()?, Mutex::default(), Vec::new());
    files_under(folder, &mut files)?;
    ensure!(!files.is_empty(), "{} holds no IR", folder.display());
    files.sort();
    let result = check_all(files.into_iter().step_by(every), |file| {
        let own = names.iter().find(|name| file.parent().is_some_and(|parent| parent.ends_with(name)));
        let usual = own.map_or("default<O2>".into(), |name| format!("{name},default<O2>"));
        check_file(&file, passes.unwrap_or(&usual), budget, &tally)
    });
    Ok((tally.into_inner()?, result))
}
