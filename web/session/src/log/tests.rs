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

/// A function with a block before its loop's preheader, and then a dump of that loop.
fn with_loop_dump(preheader: &str, body: &str) -> Box<dyn Trace> {
    let function = LOOP.replace("entry:\n", "entry:\n  br label %p\n\np:\n");
    open_log(&format!(
        "; *** IR Dump After A on f ***\n{function}; *** IR Dump After L on loop %l in function f ***\n\n\
         ; Preheader:\np:\n{preheader}  br label %l\n\n; Loop:\nl:\n{body}  br label %l\n"
    ))
}

#[test]
fn a_loop_is_spliced_only_where_it_fits() {
    let mut hoisted = with_loop_dump("  %a = add i8 %x, 1\n", "");
    let whole = "define void @f(i8 %x) {\nentry:\n  br label %p\n\n\
                 p:\n  %a = add i8 %x, 1\n  br label %l\n\nl:\n  br label %l\n}\n";
    assert_eq!(hoisted.sides("f", 1, None).1.text, whole);
    for body in ["  %0 = add i8 %x, 1\n", "  %a = add i8 %from.outside, 1\n"] {
        let (before, after) = with_loop_dump("", body).sides("f", 1, None);
        assert!(before.text.starts_with("p:") && after.text.starts_with("p:"));
    }
}

#[test]
fn the_rest_of_a_spliced_function_is_not_taken_as_known() {
    let mut hoisted = with_loop_dump("  %a = add i8 %x, 1\n", "");
    assert!(hoisted.module("f", 1, None, Side::After).unwrap_err().contains("-print-loop-func-scope"));
    assert!(hoisted.change("f", 1..=1, None).is_err());
}

#[test]
fn a_change_between_two_passes_goes_to_neither() {
    let changed = LOOP.replace("add", "sub");
    let pass = |name, code: &str| {
        format!("*** IR Dump Before {name} on f ***\n{code}*** IR Dump After {name} on f ***\n{code}")
    };
    let log = pass("A", LOOP) + &pass("B", &changed);
    assert_eq!(steps(&log), named(&[("A", false), (notes::UNLISTED, true), ("B", false)]));
}

#[test]
fn only_consistent_renumbering_is_no_change() {
    let dump = |first, second| {
        format!(
            "*** IR Dump After A on f ***\ndefine void @f() {{\n  call void @g(), !a !{first}\n  ret void, !a !{second}\n}}\n"
        )
    };
    let log = [dump(1, 2), dump(7, 5), dump(5, 5)].concat();
    assert_eq!(steps(&log), named(&[("A", true), ("A.2", false), ("A.3", true)]));
    let mut log = open_log(&log);
    let (before, after) = log.sides("f", 2, None);
    assert!(!crate::diff::shows_no_change(&log.align(&before, &after)));
}
