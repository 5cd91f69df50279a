//! Each remedy that can be tried gets its loop vectorised.

use passlens_protocol::{Language, Settings, TrialChange, VectorVerdict};

use crate::page::{Page, settings};

const BOUND: &str = "void f(int *out, const int *n) {\n  for (int i = 0; i < *n; i++)\n    out[i] += i;\n}";
const SUM: &str =
    "float f(float *a, int n) { float s = 0;\n  for (int i = 0; i < n; i++)\n    s += a[i];\n  return s; }";
const ROOTS: &str = "void f(float *a, int n) {\n  for (int i = 0; i < n; i++)\n    a[i] = __builtin_sqrtf(a[i]);\n}";
const COUNT: &str = "void f(short *a, int n) {\n  for (int i = 0; i < n; i++)\n    a[i] += 3;\n}";

fn verdict(source: &str, settings: &Settings) -> VectorVerdict {
    let mut page = Page::open(source, settings.clone());
    let verdict = page.show("", "loop-vectorize").reasons.verdicts[0].clone();
    let step = page.trace.steps.iter().find(|step| step.name == "loop-vectorize").expect("the step");
    assert_eq!((step.judged[0].line, step.judged[0].vectorized), (2, verdict.vectorized));
    assert!(step.is_notable() && page.program.diagnostics.is_empty(), "{:?}", page.program.diagnostics);
    verdict
}

#[test]
fn a_tried_remedy_changes_the_verdict() {
    let cases = [
        (BOUND, Language::C, "", "restrict"),
        (BOUND, Language::Cpp, "", "__restrict"),
        (BOUND, Language::C, "-std=gnu89 -w", "__restrict"),
        (SUM, Language::C, "-g", "-ffast-math"),
        (ROOTS, Language::C, "", "-fno-math-errno"),
        (COUNT, Language::C, "-Oz", "-O2"),
        (COUNT, Language::C, "-O1", "-O2"),
        (COUNT, Language::C, "-mcpu=cortex-m4", "cortex-m55"),
    ];
    for (source, language, flags, label) in cases {
        let mut settings = settings(language, flags);
        let before = verdict(source, &settings);
        let trial =
            before.remedies.iter().filter_map(|remedy| remedy.trial.as_ref()).find(|trial| trial.label == label);
        let mut lines: Vec<_> = source.lines().map(String::from).collect();
        match &trial.unwrap_or_else(|| panic!("no {label} in {before:?}")).change {
            TrialChange::Settings(changed) => settings = (**changed).clone(),
            TrialChange::Insertions(all) => {
                all.iter().rev().for_each(|it| lines[it.line as usize - 1].insert_str(it.before.len(), &it.text));
            }
        }
        let after = verdict(&lines.join("\n"), &settings);
        assert!(!before.vectorized && after.vectorized, "{label} gives {after:?}");
    }
}

#[test]
fn clangs_flags_and_pragmas_steer_the_vectoriser() {
    let chosen = |source: &str, flags| {
        let verdict = verdict(source, &settings(Language::C, flags));
        verdict.widths.iter().find(|width| width.chosen && verdict.vectorized).map(|width| width.lanes)
    };
    assert_eq!(chosen(COUNT, "-fno-vectorize"), None);
    assert_eq!(chosen(COUNT, "-O1 -fvectorize"), Some(8));
    assert_eq!(chosen(COUNT, "-mllvm -force-vector-width=2"), Some(2));
    let asked = COUNT.replace("  for", r#"_Pragma("clang loop vectorize_width(4)") for"#);
    assert_eq!(chosen(&asked, "-fno-vectorize"), Some(4));
}
