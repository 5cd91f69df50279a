//! The steps are those of `opt`, and nothing shows of the locations that were added.

use passlens_check::refine::Verdict;
use passlens_protocol::{Settings, Side};

use super::{PICK, SCALE, llvm, open};
use crate::reader::{Reader, call};
use crate::tools::{opt, unoptimised};
use crate::truth::{self, Truth, plain};

fn at(level: &str) -> Settings {
    Settings { passes: Some(level.to_owned()), ..llvm() }
}

/// `comparable` gives what must be equal of a function's text.
fn assert_steps_of_opt(
    reader: &mut Reader,
    function: &str,
    ir: &str,
    level: &str,
    comparable: fn(&str) -> Vec<String>,
) {
    let log = opt(ir, &format!("-{level} {}", truth::FLAGS));
    let facts: Vec<_> = Truth::read(&log).about(function).into_iter().filter(|fact| fact.changed()).collect();
    reader.choose(function);
    assert_eq!(reader.changed(), facts.iter().map(|fact| &*fact.name).collect::<Vec<_>>(), "{level}");
    assert!(reader.steps.iter().all(|step| !(step.changed && step.is_size_unknown)), "{level}");
    for fact in facts {
        let view = reader.show(&fact.name);
        assert_eq!(comparable(&view.before.text), comparable(fact.before), "{level} {}", fact.name);
        assert_eq!(comparable(&view.after.text), comparable(fact.after), "{level} {}", fact.name);
    }
}

fn exactly(code: &str) -> Vec<String> {
    code.lines().map(|line| line.split("; preds").next().unwrap().to_owned()).collect()
}

const LOOPS: &str = "
void loops(int *a, int n, int k) {
  for (int i = 0; i < 3; i++) a[i] = k;
  for (int i = 0; i < 2; i++) a[i + 9] += k;
  for (int i = 0; i < n; i++) k++;
  for (int i = 0; i < n; i++) a[i] ^= k;
}";

#[test]
fn each_level_gives_the_steps_and_the_text_of_opt() {
    let ir = unoptimised(LOOPS, "-fno-discard-value-names");
    for level in ["O0", "O1", "O2", "O3", "Os", "Oz"] {
        assert_steps_of_opt(&mut Reader::compiling(&ir, at(level), None), "loops", &ir, level, exactly);
    }
}

#[test]
fn debug_info_of_the_inputs_own_stays() {
    let ir = unoptimised(LOOPS, "-g");
    assert_steps_of_opt(&mut open(&ir, "loops"), "loops", &ir, "O2", plain);
}

#[test]
fn a_large_module_has_the_same_steps_and_says_what_it_lacks() {
    let promoted = "__attribute__((noinline)) static int peek(int *p) { return *p + 1; }
                    static int twice(int x) { return x + x; }
                    int caller(int *p) { return twice(peek(p)); }";
    let ir = unoptimised(&format!("{LOOPS}{promoted}"), "");
    let ballast = format!("@ballast = constant [150000 x i8] c\"{}\"", "x".repeat(150_000));
    let mut reader = Reader::compiling(&format!("{ir}{ballast}"), at("O3"), None);
    assert!(!reader.jobs[0].arguments.contains(&"-print-module-scope".to_owned()));
    assert!(reader.program.diagnostics.iter().any(|note| note.message.contains("each function without the rest")));
    for function in ["loops", "caller"] {
        assert_steps_of_opt(&mut reader, function, &ir, "O3", plain);
    }
}

#[test]
fn a_step_can_be_checked_run_and_opened() {
    let mut reader = open(&unoptimised(PICK, "-fno-strict-aliasing"), "pick");
    assert_eq!(reader.check("InstCombinePass"), Verdict::Proved);
    let module = reader.module("pick", "InstCombinePass", Side::After).unwrap();
    assert_eq!(call(&module, "pick", &["2", "35"]), "3");
    assert!(module.contains("!llvm.ident") && !module.contains("dbg") && !module.contains("!DI"), "{module}");
    assert!(Reader::compiling(&module, Settings::default(), None).program.diagnostics.is_empty());
    assert!(reader.show("SROAPass").graphs.is_some_and(|(before, _)| before.nodes.len() > 5));
}

#[test]
fn the_contents_are_those_of_the_input() {
    let reader = open(SCALE, "scale");
    let contents = reader.program.contents.unwrap();
    let ours = Reader::compiling(SCALE, Settings::default(), None).program.contents.unwrap();
    assert!(contents.is_log && contents.is_log_of_input);
    assert_eq!((contents.functions, contents.target, contents.cpu), (ours.functions, ours.target, ours.cpu));
    assert_eq!(reader.jobs.len(), 1);
    assert!(reader.absence.is_some_and(|why| why.message.contains("no back end")));
}

#[test]
fn odd_modules_open() {
    assert!(Reader::compiling("@x = global i32 0", llvm(), None).functions().is_empty());
    let ir = "define i8 @0(i8 %x) {\n %y = add i8 %x, 0\n ret i8 %y\n}\n\
              define i8 @\"a, b\"(i8 %x) {\n %y = add i8 %x, 0\n ret i8 %y\n}\n\
              define internal void @unused() {\n ret void\n}";
    let mut reader = Reader::compiling(ir, llvm(), None);
    for function in reader.functions() {
        reader.choose(&function);
        assert_eq!(reader.changed().contains(&"EarlyCSEPass".to_owned()), function != "unused", "{function}");
    }
}
