//! Check gives a verdict on what the log shows, and on nothing else.

use passlens_protocol::Showing;

use crate::reader::{Reader, judge};
use crate::tools::{SAMPLE, opt, unoptimised};

const SCALE: &str = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  %z = add i32 %y, 0\n  ret i32 %z\n}\n";

#[test]
fn a_side_that_the_log_lacks_is_neither_shown_nor_checked() {
    let mut reader = Reader::at(&opt(SCALE, "-passes=instcombine,dce -print-after-all"), "f");
    assert!(reader.show("InstCombinePass").before.text.starts_with("; The log does not show"));
    assert!(reader.check("InstCombinePass").to_string().contains("-print-before-all"));

    let mut reader = Reader::at(&opt(SCALE, "-passes=dce,instcombine -print-before-all"), "f");
    assert!(reader.show("InstCombinePass").after.text.starts_with("; The log does not show"));
    assert!(reader.check("InstCombinePass").to_string().contains("-print-after-all"));
}

#[test]
fn a_miscompile_is_refuted_in_every_form() {
    let forms = ["-print-after-all", "-print-before-all", "-print-changed", "-print-after-all -print-module-scope"];
    for flags in forms {
        let log = opt(SCALE, &format!("-passes=dce,instsimplify,instcombine,adce {flags}"));
        let mut reader = Reader::at(&log.replace("shl i32 %x, 3", "shl i32 %x, 4"), "f");
        assert_eq!(reader.check("InstSimplifyPass").word(), "proved", "{flags}");
        assert_eq!(reader.check("InstCombinePass").word(), "refuted", "{flags}");
        let both = reader.change("InstCombinePass", Showing::Since("DCEPass".into())).unwrap();
        assert_eq!(judge(&both, "f").word(), "refuted", "{flags}");
    }
}

#[test]
fn the_layout_of_the_log_decides() {
    for (target, wrong) in [("powerpc-linux-gnu", "E-m:e-p:32:32"), ("armv7-linux-gnueabi", "e-m:e-p:32:32")] {
        let ir = unoptimised(SAMPLE, &format!("--target={target} -fno-strict-aliasing"));
        let log = opt(&ir, "-passes=sroa,instcombine -print-changed");
        let verdicts = |log: &str| {
            [("first_byte", "SROAPass"), ("pointer_step", "InstCombinePass")]
                .map(|(function, step)| Reader::at(log, function).check(step).word())
        };
        assert_eq!(verdicts(&log), ["proved"; 2]);
        let other = if wrong.starts_with('E') { "e-m:e-p:64:64" } else { "E-m:e-p:64:64" };
        assert_eq!(verdicts(&log.replace(wrong, other)), ["refuted"; 2]);
    }
}

#[test]
fn a_promise_that_the_log_does_not_spell_out_is_not_proved() {
    let ir = "define i8 @f(ptr %p) {
          %a = load i8, ptr %p, !range !0\n  %b = add i8 %a, 0\n  ret i8 %b\n}\n!0 = !{i8 0, i8 2}";
    let verdict =
        |flags: &str| Reader::at(&opt(ir, &format!("-passes=instsimplify {flags}")), "f").check("InstSimplifyPass");
    assert!(verdict("-print-changed").to_string().contains("`!range !0`"));
    assert_eq!(verdict("-print-changed -print-module-scope").word(), "proved");
}

#[test]
fn no_argument_points_to_a_variable_that_its_module_keeps_to_itself() {
    let source = "static int counter; void bump(void) { counter++; }
        int across(int *p) { int old = counter; *p = 5; return old ^ counter; }";
    let flags = "-passes=function(sroa),require<globals-aa>,function(invalidate<aa>,gvn) -print-changed";
    let log = opt(&unoptimised(source, "-fno-strict-aliasing"), &format!("{flags} -print-module-scope"));
    let verdict = Reader::at(&log, "across").check("GVNPass");
    assert!(verdict.to_string().contains("address is not given out"), "{verdict}");
    let given_out = log.replace("@counter = internal", "@alias = global ptr @counter\n@counter = internal");
    let verdict = Reader::at(&given_out, "across").check("GVNPass");
    assert_eq!(verdict.word(), "refuted", "{verdict}");
}

#[test]
fn a_pass_may_rely_on_what_the_log_leaves_out() {
    let ir = "define i1 @f(ptr %p) {
          %dead = add i8 1, 2
          %a = load i8, ptr %p, !range !0\n  %b = icmp ult i8 %a, 2\n  ret i1 %b\n}\n!0 = !{i8 0, i8 2}";
    let mut reader = Reader::at(&opt(ir, "-passes=dce,instcombine -print-changed"), "f");
    assert_eq!(reader.check("InstCombinePass").word(), "unknown");
}
