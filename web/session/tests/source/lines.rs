//! Lines of source lead to their code, and the tables that tell so leave no trace in it.

use passlens_protocol::{Answer, Declined, Job, Language, Level, Question, Request, Settings, Showing};

use crate::page::{Page, clang, origins_of, settings};

const SUMS: &str = "\
static int square(int x) {
  return x * x;
}
int sums(int *values, int count, int kind) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += square(values[i]);
  switch (kind) {
    case 1: return sum ^ 77;
  }
  return sum;
}
void outside(int *);
void waits(int *flag) {
  while (*flag)
    outside(flag);
}
";

const ODDITIES: &str = r#"
#include <vector>
#include <string>
const char *text = "ret void, !dbg !7, !llvm.loop !8";
struct Guard { ~Guard(); };
void may_throw(int);
int odd(std::vector<int> &v, int n) {
  Guard guard;
  asm volatile("nop # , !dbg !9");
  #pragma clang loop unroll_count(2) vectorize(enable)
  for (int x : v) may_throw(x);
  while (1) { if (n++ > 9) break; }
  return v.at(2);
}
"#;

#[test]
fn the_ir_is_what_clang_prints_without_line_tables() {
    let logs_sample = include_str!("../logs/sample.c");
    let inputs = [(SUMS, Language::C, ""), (logs_sample, Language::C, "-O0"), (ODDITIES, Language::Cpp, "")];
    for (source, language, flags) in inputs {
        let mut page = Page::open(source, settings(language, flags));
        let mut arguments = page.jobs[0].arguments.clone();
        arguments.retain(|flag| flag != "-gline-tables-only");
        assert_eq!(page.text(Question::Ir), clang(&Job { arguments, ..page.jobs[0].clone() }).output);
    }
}

#[test]
fn debug_info_that_was_asked_for_stays_and_changes_no_instruction() {
    let [mut plain, mut described] = ["", "-g"].map(|flags| Page::open(SUMS, settings(Language::C, flags)));
    assert!(described.text(Question::Ir).contains("!DILocalVariable(name: \"sum\""));
    assert!(!plain.text(Question::Ir).contains("!DI"));
    assert_eq!(plain.trace.assembly.text, described.trace.assembly.text);
    assert_eq!(origins_of(&described.trace.assembly, "xorl $77"), [9]);
}

#[test]
fn each_step_and_the_assembly_lead_to_the_source() {
    let mut page = Page::open(SUMS, settings(Language::C, ""));
    let step = page.show("sums", "clang");
    assert_eq!((step.before.level, step.before.line_count()), (Level::Source, 9));
    let lines = ["define", "%sum = alloca", "%count.addr = alloca", "switch i32", "call i32"];
    assert_eq!(lines.map(|words| origins_of(&step.after, words)), [[4], [5], [4], [8], [7]]);
    assert_eq!(origins_of(&page.show("sums", "inline").after, "mul nsw"), [2, 7]);
    assert_eq!(origins_of(&page.trace.assembly, "imull")[0], 2);

    let Ok(Answer::History(history)) = page.ask(Question::History(vec![9])) else { panic!("no history") };
    assert_eq!(history.sources[0].1, "case 1: return sum ^ 77;");
    assert_eq!((&*history.events[0].step, &*history.events[0].what), ("clang", "created"));
    assert!(history.events.last().is_some_and(|last| last.lines.iter().any(|line| line.contains("$77"))));
}

#[test]
fn a_line_that_uses_a_variable_does_not_lead_to_what_computed_it() {
    let page = Page::open("int f(int a, int b) {\n  int x = a * b;\n  return x ^ a;\n}", settings(Language::C, ""));
    assert_eq!(["imull", "xorl"].map(|words| origins_of(&page.trace.assembly, words)), [[2], [3]]);
}

#[test]
fn a_refusal_has_its_line_of_source() {
    let mut page = Page::open(SUMS, settings(Language::C, ""));
    let declined = &page.show("waits", "licm").reasons.declined;
    let is_placed = |it: &Declined| it.lines == [15, 16] && it.reason.contains("the call on line 16 may write");
    assert!(declined.iter().any(is_placed), "{declined:?}");
}

#[test]
fn code_from_a_header_has_only_the_line_of_its_call() {
    let source = "#include <algorithm>\nint least(int a, int b) {\n  return std::min(a, b);\n}";
    let page = Page::open(source, settings(Language::Cpp, ""));
    let lines = origins_of(&page.trace.assembly, "cmov");
    assert!(lines.contains(&3) && lines.iter().all(|line| (2..=3).contains(line)), "{lines:?}");
}

#[test]
fn code_from_deep_in_the_headers_keeps_the_line_of_its_call() {
    let source = "#include <algorithm>\n#include <vector>\nint *seek(std::vector<int> &v) {\n  \
                  return &*std::find_if(v.begin(), v.end(), [](int x) { return x > 9; });\n}";
    let assembly = Page::open(source, settings(Language::Cpp, "")).trace.assembly;
    let is_work =
        |line: &usize| ["\tcmp", "\tadd", "\tsar"].iter().any(|start| assembly.line(*line).starts_with(start));
    let work: Vec<usize> = (0..assembly.line_count()).filter(is_work).collect();
    assert!(work.len() > 5, "{}", assembly.text);
    for line in work {
        assert!(assembly.origins_of(line).any(|origin| origin == 4), "{}", assembly.line(line));
    }
}

#[test]
fn the_step_of_clang_is_run_and_never_checked() {
    let mut page = Page::open(SUMS, settings(Language::C, ""));
    let change = |step: &str| Question::Change { function: "sums".into(), step: step.into(), showing: Showing::Step };
    assert!(page.ask(change("clang")).is_err());
    let Ok(Answer::Change(sroa)) = page.ask(change("sroa")) else { panic!("no sides") };
    assert!(sroa.before.contains("%sum = alloca") && !sroa.after.contains("%sum = alloca"));
}

#[test]
fn carried_ir_spares_clang_for_its_own_source_alone() {
    let rival = Some(Settings { target: Some("arm".into()), ..Settings::default() });
    let mut author = Page { rival: rival.clone(), ..Page::open(SUMS, settings(Language::C, "")) };
    author.show("sums", "sroa");
    let mut reader = Page { rival, settings: author.settings.clone(), ..Page::default() };
    reader.session.request(Request::Carry(author.text(Question::CarriedIr)));
    reader.session.request(Request::Text(SUMS.trim_end().to_owned()));
    assert_eq!(*reader.show("sums", "sroa"), author.step);
    assert!(reader.jobs.is_empty());

    reader.session.request(Request::Text(SUMS.replace("77", "78")));
    reader.show("sums", "sroa");
    assert!(reader.trace.assembly.text.contains("$78"));
}
