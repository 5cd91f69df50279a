//! Each way in which LLVM heads and cuts its dumps.

use super::*;

const LOOP: &str = "define void @f(i8 %x) {\nentry:\n  br label %l\n\nl:\n  %a = add i8 %x, 1\n  br label %l\n}\n";

fn open_log(text: &str) -> Box<dyn Trace> {
    assert!(is_log(text));
    open(Rc::new(text.to_owned())).unwrap()
}

fn steps(text: &str) -> Vec<(String, bool)> {
    open_log(text).steps("f").into_iter().map(|step| (step.name, step.changed)).collect()
}

fn named(expected: &[(&str, bool)]) -> Vec<(String, bool)> {
    expected.iter().map(|&(name, changed)| (name.to_owned(), changed)).collect()
}

#[test]
fn a_before_dump_gives_the_previous_pass_its_result() {
    let changed = LOOP.replace("add", "sub");
    let log = format!(
        "*** IR Dump Before A on f ***\n{LOOP}*** IR Dump Before A on (f) ***\n{LOOP}*** IR Dump Before B on f ***\n{changed}"
    );
    assert_eq!(steps(&log), named(&[("A", false), ("A.2", true), ("B", true)]));
}

#[test]
fn print_changed_lists_omitted_passes() {
    let log = format!(
        "*** IR Dump At Start ***\n{LOOP}*** IR Dump After A on f omitted because no change ***\n\
         *** IR Pass V on [module] ignored ***\n\
         # *** IR Dump After X86 DAG->DAG Instruction Selection (x86-isel) ***:\n\
         # Machine code for function f: IsSSA\nbb.0:\n  RET 0\n\n# End machine code for function f.\n"
    );
    assert_eq!(steps(&log), named(&[("A", false), ("x86-isel", true)]));
}

#[test]
fn a_loop_is_spliced_only_where_it_fits() {
    let log = |body: &str| {
        format!(
            "; *** IR Dump After A on f ***\n{LOOP}; *** IR Dump After L on loop %l in function f ***\n\n\
             ; Preheader:\nentry:\n  %a = add i8 %x, 1\n  br label %l\n\n; Loop:\nl:\n{body}  br label %l\n"
        )
    };
    let hoisted = "define void @f(i8 %x) {\nentry:\n  %a = add i8 %x, 1\n  br label %l\n\nl:\n  br label %l\n}\n";
    assert_eq!(open_log(&log("")).sides("f", 1, None).1.text, hoisted);
    let mut renumbered = open_log(&log("  %0 = add i8 %a, 1\n"));
    assert!(renumbered.sides("f", 1, None).1.text.starts_with("entry:"));
    assert!(renumbered.module("f", 1, None, Side::After).is_err());
}
