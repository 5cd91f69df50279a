//! What LLVM's passes say stands at the step that said it, and what the missing back end causes is named.

use passlens_protocol::{JobOutcome, Settings, Severity};

use super::{SCALE, line_with, llvm, open};
use crate::reader::Reader;

const FOLDS: &str = "\
define i32 @f(i32 %x, i32 %y, ptr %p) {
  %nx = xor i32 %x, -1
  %ny = xor i32 %y, -1
  %neither = and i32 %nx, %ny
  %times = mul i32 %neither, 8
  %c = icmp slt i32 0, %times
  store i1 %c, ptr %p
  ret i32 %times
}
";

/// What the page's clang wrote during the first InstCombinePass on `FOLDS`.
const ACCOUNT: &str = include_str!("instcombine.txt");

fn insert(outcome: &mut JobOutcome, words: &str, heading: &str) {
    let place = outcome.messages.find(heading).unwrap();
    outcome.messages.insert_str(place, words);
}

#[test]
fn a_remark_stands_at_its_step_and_in_its_function() {
    let mut reader = open(SCALE, "scale");
    let fired = reader.show("InlinerPass").reasons.fired;
    assert_eq!(fired.len(), 1);
    assert_eq!((&*fired[0].rule, &*fired[0].lines), ("inline", &[line_with(SCALE, "%factor =")][..]));
    assert!(fired[0].required && fired[0].identity.starts_with("'times8' inlined into 'scale'"));
    assert!(!fired[0].identity.contains("callsite"));
    assert_eq!(reader.show("LICMPass").reasons.fired.len(), 2);
    reader.choose("times8");
    assert!(reader.changed().iter().all(|step| reader.show(step).reasons.fired.is_empty()));
    assert!(reader.note("InlinerPass.2").contains("drops its body"));
}

#[test]
fn a_step_that_changed_nothing_says_why() {
    let mut reader = open(SCALE, "scale");
    assert!(!reader.changed().contains(&"LoopVectorizePass".to_owned()));
    let reasons = reader.show("LoopVectorizePass").reasons;
    let about_call = reasons.declined.iter().find(|declined| declined.reason.contains("call instruction"));
    assert_eq!(about_call.map(|declined| &*declined.lines), Some(&[line_with(SCALE, "%more =")][..]));
    assert!(reasons.note.is_some_and(|note| note.contains("no back end")));
}

#[test]
fn a_verdict_of_the_missing_cost_model_is_left_out() {
    let remarks = |outcome: &mut JobOutcome| {
        let words = "remark: ir:2:0: the cost-model says no [-Rpass-missed=loop-vectorize]\n\
                     remark: ir:3:0: a reason\non two lines [-Rpass-analysis=loop-vectorize]\n";
        insert(outcome, words, "*** IR Dump After LoopVectorizePass");
    };
    let declined = Reader::compiling_with_editor(FOLDS, llvm(), remarks).show("LoopVectorizePass").reasons.declined;
    assert_eq!(declined.iter().map(|it| &*it.reason).collect::<Vec<_>>(), ["a reason on two lines"]);
}

#[test]
fn instcombine_tells_of_each_rewrite() {
    let account = |outcome: &mut JobOutcome| insert(outcome, ACCOUNT, "*** IR Dump Before InstCombinePass");
    let mut reader = Reader::compiling_with_editor(FOLDS, llvm(), account);
    let view = reader.show("InstCombinePass");
    let told = view.reasons.fired.iter().map(|it| format!("{:?} {}: {}", it.lines, it.subject, it.identity));
    let expected = [
        "[4] %neither: and i32 %nx, %ny → xor i32 %neither.demorgan, -1, where %neither.demorgan = or i32 %x, %y",
        "[3] %ny: xor i32 %y, -1 → erased",
        "[2] %nx: xor i32 %x, -1 → erased",
        "[5] %times: mul i32 %neither, 8 → shl i32 %neither, 3",
        "[6] %c: icmp slt i32 0, %times → icmp sgt i32 %times, 0",
    ];
    assert_eq!(told.collect::<Vec<_>>(), expected);
    assert!(reader.show("InstCombinePass.2").reasons.fired.is_empty());
    let mut without = open(FOLDS, "f");
    assert_eq!((&reader.steps, view.before), (&without.steps.clone(), without.show("InstCombinePass").before));
}

#[test]
fn the_missing_back_end_is_named_once_and_where_it_matters() {
    let diagnostics = open(SCALE, "scale").program.diagnostics;
    assert_eq!(diagnostics.iter().map(|note| note.severity).collect::<Vec<_>>(), [Severity::Note]);
    assert!(diagnostics[0].message.contains("not what clang would emit"));
    let note = |target: &str| {
        let mut reader = Reader::compiling(SCALE, Settings { target: Some(target.to_owned()), ..llvm() }, None);
        reader.choose("scale");
        reader.note("IndVarSimplifyPass")
    };
    assert!(note("bpf").contains("verifier") && note("arm").is_empty());
}

#[test]
fn a_dependence_that_stops_the_vectoriser_is_named() {
    let source = "void carried(int *a, int n) { for (int i = 1; i < n; i++) a[i] = a[i - 1] * 3; }";
    for flags in ["", "-mllvm -force-vector-width=4"] {
        let mut reader = Reader::compiling(&crate::tools::unoptimised(source, ""), super::with_flags(flags), None);
        reader.choose("carried");
        let declined = reader.show("LoopVectorizePass").reasons.declined;
        let dependence = declined.iter().find(|it| it.reason.ends_with("Backward loop carried data dependence."));
        assert_eq!(dependence.map(|it| it.lines.len()), Some(2), "{declined:?}");
    }
}
