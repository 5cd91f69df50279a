//! The command in a shell: its files, its streams and its exit status.

use std::fs;

use anyhow::{Result, anyhow, ensure};
use passlens::{Options, Severity};
use passlens_harness::process::{Run, limited};
use passlens_harness::{check_all, passlens, tempdir};

const CHATTY: &str = r#"@text = constant [3 x i8] c"hi\00"
declare i32 @puts(ptr)
define i32 @main() {
  call i32 @puts(ptr @text)
  br label %spin
spin:
  br label %spin
}
"#;

fn expect(scripts: &[(&str, &str)]) -> Result<()> {
    expect_beside(&[("in.ll", CHATTY)], scripts)
}

/// Each script runs in a folder that holds the files, and must print what stands beside it.
pub fn expect_beside(files: &[(&str, &str)], scripts: &[(&str, &str)]) -> Result<()> {
    check_all(scripts, |&(script, expected)| {
        let folder = tempdir()?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        let mut shell = limited(60, "bash");
        shell.env("CLANG", "clang-22");
        let outcome = shell.args(["-c", script]).env("P", passlens()).current_dir(folder.path()).outcome()?;
        let printed = outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        ensure!(printed == expected, "`{script}` printed `{printed}`\n{}", outcome.stderr);
        Ok(())
    })
}

#[test]
fn an_output_file_is_replaced_whole_or_not_at_all() -> Result<()> {
    expect(&[
        ("echo old >o; (ulimit -f 0; trap '' XFSZ; $P opt in.ll -o o); echo $?; cat o; ls -A", "1 old in.ll o"),
        ("echo old >o; chmod 750 o; $P opt in.ll -o o; stat -c %a o; grep -c define o", "750 1"),
        ("ln -s o link; $P opt in.ll -o link; readlink link; grep -c define o", "o 1"),
        ("echo old >o; ln o twin; $P opt in.ll -o o; grep -c define twin", "1"),
        ("touch o; exec 3<o; $P opt in.ll -o /dev/stdout >o; grep -c define <&3", "1"),
        ("mkfifo o; $P opt in.ll -o o & grep -c define o", "1"),
        ("$P opt in.ll -o /dev/full; echo $?", "1"),
    ])
}

#[test]
fn a_full_or_closed_stream_gives_the_right_status() -> Result<()> {
    expect(&[
        ("$P opt in.ll >/dev/full; echo $?", "1"),
        ("$P --help >/dev/full; echo $?", "1"),
        ("$P check in.ll in.ll >/dev/full; echo $?", "1"),
        ("$P run in.ll >/dev/full; echo $?", "125"),
        ("$P opt missing.ll 2>/dev/full; echo $?", "1"),
        ("$P opt in.ll >&- 2>&-; echo $?", "0"),
        ("exec 3> >(:); wait $!; $P opt in.ll >&3; echo $?; $P run in.ll 2>&1 >&3; echo $?", "0 125"),
    ])
}

#[test]
fn a_run_prints_before_it_ends() -> Result<()> {
    expect(&[("mkfifo o; $P run --max-steps=100000000000 in.ll >o & head -1 o; kill $!", "hi")])
}

#[test]
fn the_library_only_remarks_on_a_name_that_it_does_not_know() -> Result<()> {
    let mut options = Options::default();
    options.disabled_passes = vec!["gnv".into(), "gvn".into()];
    options.disabled_rules = vec!["no-such-rule".into(), "fsub-self".into()];
    let remarks = passlens::optimize(CHATTY, &options).map_err(|errors| anyhow!("{errors:?}"))?.diagnostics;
    let [pass, rule] = &remarks[..] else { return Err(anyhow!("{remarks:?}")) };
    ensure!(pass.severity == Severity::Notice && pass.message.contains("`gnv`"), "{pass:?}");
    ensure!(rule.severity == Severity::Notice && rule.message.contains("`no-such-rule`"), "{rule:?}");
    Ok(())
}

/// A rule that its pass or stage does not list could fire, and yet be refused by `--disable-rule`.
#[test]
fn every_rule_in_the_sources_can_be_named() -> Result<()> {
    let mut search = limited(60, "grep");
    search.args(["-rhoPz", r#"(Rule|Combine)::new\(\s*"\K[a-z0-9-]+"#]).arg(passlens_harness::root().join("compiler"));
    let found = search.succeed()?;
    let mut options = Options::default();
    options.disabled_rules = found.split('\0').map(str::to_owned).collect();
    ensure!(options.disabled_rules.len() > 200, "only {} rules", options.disabled_rules.len());
    let remarks = passlens::optimize(CHATTY, &options).map_err(|errors| anyhow!("{errors:?}"))?.diagnostics;
    ensure!(remarks.is_empty(), "{:#?}", remarks.iter().map(|remark| &remark.message).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn remarks_and_dumps_go_to_standard_error() -> Result<()> {
    let files = [
        ("in.ll", include_str!("../../www/public/examples/vectors.ll")),
        ("in.c", include_str!("../../www/public/examples/vectors.c")),
    ];
    let places = "2>&1 >/dev/null | cut -d' ' -f1,2 | uniq";
    expect_beside(
        &files,
        &[
            (
                &format!("$P opt -loop-vectorize -pass-remarks-missed=vec in.ll {places}"),
                "remark: in.ll:28:3: note: in.ll:25:3: note: in.ll:28:3:",
            ),
            (
                "$P opt -O2 -pass-remarks=loop-vec in.c 2>&1 | grep -o '^remark.*loop:'",
                "remark: in.c:8:3: vectorized loop:",
            ),
            ("$P opt -O2 --flags -Rpass-missed=loop-vec in.c 2>&1 | grep -c '^note: in.c.*-ffast-math'", "1"),
            ("$P opt -O2 -pass-remarks-analysis=loop-vec in.ll 2>&1 | grep -c 'at width 4 (chosen)'", "1"),
            ("$P opt -O2 '-pass-remarks=(' in.ll; echo $?", "1"),
            ("$P opt -O2 -print-after-all -pass-remarks=. in.ll | cmp - <($P opt -O2 in.ll); echo $?", "0"),
            ("$P llc -print-changed -pass-remarks=. in.ll | cmp - <($P llc in.ll); echo $?", "0"),
            (
                "$P llc -print-before=isel -print-after=greedy in.ll 2>&1 | grep -o 'IR Dump.* on'",
                "IR Dump Before isel on IR Dump After greedy on",
            ),
            ("$P opt -O2 -print-after-all -filter-print-funcs=other in.ll 2>&1 >/dev/null", ""),
            ("$P opt -O2 -force-vector-width=16 in.ll | grep -om1 '<16 x float>' | uniq", "<16 x float>"),
            ("$P opt -O2 -vectorize-loops=false -vectorize-slp=false in.ll | grep -c ' x float>'", "0"),
            ("$P opt -O2 -force-vector-width=3 in.ll 2>&1 | grep -c 'cannot be forced'", "1"),
        ],
    )
}
