//! The list of steps, where LLVM prints less than the whole function.

use passlens_protocol::Level;

use crate::reader::Reader;
use crate::tools::{SAMPLE, opt, run, unoptimised};

fn log(flags: &str) -> String {
    opt(&unoptimised(SAMPLE, "--target=x86_64-linux-gnu"), &format!("-O2 {flags}"))
}

#[test]
fn a_pass_that_deletes_its_loop_shows_its_work() {
    for flags in ["-print-after-all", "-print-before-all"] {
        let mut reader = Reader::at(&log(flags), "four");
        let unrolling = reader.show("LoopFullUnrollPass");
        assert!(unrolling.before.text.contains("phi ") && !unrolling.after.text.contains("phi "));
        assert_eq!(unrolling.after.text.matches("load i32").count(), 4);
        reader.choose("triangle");
        assert!(reader.changed().contains(&"LoopDeletionPass".to_owned()));
    }
}

#[test]
fn work_that_is_not_printed_is_named_in_the_next_diff() {
    let mut reader = Reader::at(&log("-print-changed"), "four");
    let changed = reader.changed();
    let next = &changed[changed.iter().position(|step| step == "LoopFullUnrollPass").unwrap() + 1];
    assert!(reader.show("LoopFullUnrollPass").after.text.starts_with("; The log does not show"));
    assert!(reader.note(next).contains("This diff spans LoopFullUnrollPass and "));
}

#[test]
fn a_quiet_log_warns_of_the_passes_that_it_leaves_out() {
    let mut reader = Reader::at(&log("-print-changed=quiet"), "four");
    let loses_loop = |step: &String| {
        let view = reader.show(step);
        (view.before.text.contains("!llvm.loop") && !view.after.text.contains("!llvm.loop")).then_some(view)
    };
    let changed = Reader::at(&log("-print-changed=quiet"), "four").changed();
    assert!(changed.iter().find_map(loses_loop).unwrap().reasons.note.unwrap().contains("LoopFullUnrollPass"));
}

#[test]
fn a_filter_leaves_only_the_chosen_functions() {
    assert_eq!(Reader::open(&log("-print-changed -filter-print-funcs=four")).functions(), ["four"]);
}

#[test]
fn a_pass_that_rewrites_callers_is_named_in_them() {
    let ir = unoptimised(SAMPLE, "--target=x86_64-linux-gnu");
    for filter in ["entry", "entry,peek"] {
        let log = opt(&ir, &format!("-O3 -print-after-all -filter-print-funcs={filter}"));
        assert!(Reader::at(&log, "entry").note("InlinerPass").contains("spans ArgumentPromotionPass"));
    }
}

#[test]
fn a_log_of_one_pass_says_that_others_may_have_run() {
    let mut reader = Reader::at(&log("-print-after=instcombine"), "triangle");
    let step = reader.changed().remove(1);
    assert!(reader.note(&step).contains("Any others that ran"));
    assert_eq!(reader.check(&step).word(), "unknown");
}

#[test]
fn an_old_release_does_not_name_the_function_of_a_loop() {
    let flags = "-x c -O2 -S -o - -mllvm -print-after-all -";
    let mut reader = Reader::at(&run("clang-14", flags, SAMPLE).log, "four");
    let changed = reader.changed();
    for pass in ["SROAPass", "LoopRotatePass", "LoopFullUnrollPass"] {
        assert!(changed.iter().any(|step| step == pass), "{changed:?}");
    }
    assert!(reader.steps.iter().any(|step| step.changed && step.level == Level::Machine));
    assert!(!changed.iter().any(|step| step.starts_with("unlisted")), "{changed:?}");
    assert!(reader.module("four", "LoopFullUnrollPass", Default::default()).is_ok());
}

#[test]
fn diffs_get_the_remedy() {
    for form in ["diff", "diff-quiet", "cdiff", "cdiff-quiet"] {
        let log = log(&format!("-print-changed={form} -filter-print-funcs=field"));
        for log in [log.replace('\n', "\r\n"), log] {
            let help = Reader::open(&log).program.diagnostics.remove(0).help;
            assert!(help.unwrap().contains("plain `-print-changed`"), "{form}");
        }
    }
}

#[test]
fn line_endings_and_other_output_change_nothing() {
    let plain = log("-print-changed");
    let noisy = plain.replace("\n*** IR", "\n\x1b[1mwarning:\x1b[0m something\nRunning pass: X on f\n*** IR");
    let seen = |log: &str| {
        let mut reader = Reader::at(log, "nest");
        let view = |step: &String| (reader.show(step), reader.module("nest", step, Default::default()));
        Reader::at(log, "nest").changed().iter().map(view).collect::<Vec<_>>()
    };
    let expected = seen(&plain);
    assert!(expected.len() > 10);
    assert!(seen(&plain.replace('\n', "\r\n")) == expected);
    assert!(seen(&noisy) == expected);
}

#[test]
fn a_log_that_is_cut_short_shows_no_half_of_a_function() {
    let log = log("-print-after-all");
    let start = log.find("After SROAPass on field").unwrap();
    let mut reader = Reader::at(&log[..start + log[start..].find("  ret ").unwrap()], "field");
    assert!(reader.show("SROAPass").after.text.starts_with("; The log does not show"));
}

#[test]
fn names_with_escapes_are_one_function() {
    let ir = "define i8 @\"é b\"(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}\n";
    let mut reader = Reader::at(&opt(ir, "-passes=dce,instcombine -print-changed"), "é b");
    assert_eq!(reader.steps.len(), 2);
    assert_eq!(reader.check("InstCombinePass").word(), "proved");
}
