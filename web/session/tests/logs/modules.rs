//! The modules that Run and "Open as input" get.

use passlens_ir::parse;
use passlens_protocol::Side;

use crate::reader::{Reader, call};
use crate::tools::{SAMPLE, clang, opt, run, unoptimised};
use crate::truth::definition;

#[test]
fn types_and_the_target_come_from_the_last_whole_module() {
    for flags in ["-print-changed", "-print-after-all", "-print-changed -filter-print-funcs=field"] {
        let log = clang(SAMPLE, "-O2 -emit-llvm --target=thumbv7em-none-eabi -mcpu=cortex-m4", flags);
        let text = Reader::at(&log, "field").module("field", "SROAPass", Side::After).unwrap();
        assert!(text.contains("%struct.point = type { i32, i32 }"));
        assert!(definition(&text, "field").unwrap().contains("nounwind"));
        assert!(definition(&text, "field").unwrap().contains("\"target-cpu\"=\"cortex-m4\""));
        assert!(parse(&text).unwrap().module.triple.starts_with("thumbv7em"));
        run("opt-22", "-passes=verify -disable-output", &text);
    }
}

#[test]
fn numbers_of_one_dump_are_not_looked_up_in_another() {
    let ir = "define i8 @first(ptr %p) {\n  call void @g() noreturn\n  %v = load i8, ptr %p, !range !0\n  ret i8 %v\n}
        define i8 @second(ptr %p) {
          %dead = add i8 1, 2
          call void @g() cold
          %v = load i8, ptr %p, !range !1, !noundef !{}
          ret i8 %v\n}
        declare void @g()\n!0 = !{i8 0, i8 2}\n!1 = !{i8 5, i8 9}";
    let log = opt(ir, "-passes=dce -print-changed");
    assert!(log.contains("attributes #0 = { noreturn }"));
    assert!(log.contains("@second(ptr %p) {\n  call void @g() #0"));
    let text = Reader::at(&log, "second").module("second", "DCEPass", Side::After).unwrap();
    let second = definition(&text, "second").unwrap();
    assert!(second.contains("call void @g()\n  %v = load i8, ptr %p, align 1, !noundef !{}\n"), "{second}");
    assert!(definition(&text, "first").unwrap().contains("!range !0"));
}

#[test]
fn a_call_gives_one_result_at_every_moment() {
    let forms = [("powerpc-linux-gnu", "-print-after-all", "312"), ("i686-linux-gnu", "-print-changed", "321")];
    for (target, flags, expected) in forms {
        let ir = unoptimised(SAMPLE, &format!("--target={target}"));
        assert_eq!(call(&ir, "entry", &["9"]), expected);
        let mut reader = Reader::at(&opt(&ir, &format!("-O3 {flags}")), "entry");
        let timeline = reader.timeline();
        assert!(timeline.iter().any(|(function, _)| function == "four"));
        assert!(reader.module(&timeline[0].0, &timeline[0].1, Side::Before).is_ok());
        let mut refused = 0;
        for (function, step) in &timeline {
            match reader.module(function, step, Side::After) {
                Ok(module) => assert_eq!(call(&module, "entry", &["9"]), expected, "{function} {step}"),
                Err(why) => {
                    assert!(why.contains("The parameters of @peek have changed"), "{function} {step}: {why}");
                    refused += 1;
                }
            }
        }
        assert!(timeline.len() > 50 && refused < timeline.len() / 4, "{refused} of {}", timeline.len());
    }
}

#[test]
fn no_layout_is_assumed() {
    let ir = unoptimised(SAMPLE, "--target=powerpc-linux-gnu");
    let mut reader = Reader::open(&opt(&ir, "-passes=dce,sroa,instcombine -print-after-all"));
    for function in ["first_byte", "pointer_step", "field"] {
        reader.choose(function);
        assert!(reader.module(function, "DCEPass", Side::After).unwrap_err().contains("-print-module-scope"));
        assert!(reader.check("SROAPass").to_string().contains("data layout"));
    }
    reader.choose("triangle");
    assert_eq!(call(&reader.module("triangle", "SROAPass", Side::After).unwrap(), "triangle", &["5"]), "10");
}

#[test]
fn a_later_module_gives_the_layout() {
    let ir = unoptimised(SAMPLE, "--target=powerpc-linux-gnu");
    let log = opt(&ir, "-passes=function(dce,sroa),globaldce -print-after-all");
    let module = Reader::at(&log, "pointer_step").module("pointer_step", "DCEPass", Side::After).unwrap();
    assert_eq!(call(&module, "pointer_step", &["[i32 0]"]), "4");
    // By then nothing uses the type, so the module does not define it.
    let lack = Reader::at(&log, "first_byte").module("first_byte", "DCEPass", Side::After).unwrap_err();
    assert!(lack.contains("%union.pun") && lack.contains("-print-module-scope"));
}
