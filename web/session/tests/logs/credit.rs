//! In every form of log, each pass gets its own work, and Check refutes none of it.

use crate::audit::Audit;
use crate::tools::{SAMPLE, clang, opt, run, rustc, unoptimised};
use crate::truth::{self, Truth};

const COMMON_FORMS: &[&str] = &["-print-after-all", "-print-changed"];
const OTHER_FORMS: &[&str] = &[
    "-print-before-all",
    "-print-before-all -print-after-all",
    "-print-changed=quiet",
    "-print-changed -print-before-changed",
    "-print-changed -filter-passes=instcombine,licm",
    "-print-after-all -print-loop-func-scope",
    "-print-changed -print-module-scope",
    "-print-after-all -filter-print-funcs=nest,peek,entry",
    "-print-changed -filter-print-funcs=four,field",
    "-print-before-all -print-module-scope -filter-print-funcs=triangle",
];

fn audit(audit: &mut Audit, forms: &[&str], make_log: &dyn Fn(&str) -> String) {
    let whole = make_log(truth::FLAGS);
    let truth = Truth::read(&whole);
    for flags in forms {
        audit.log(&truth, flags, &make_log(flags));
    }
}

fn assert_right(forms: &[&str], least_proved: usize, make_log: &dyn Fn(&str) -> String) {
    let mut found = Audit::default();
    audit(&mut found, forms, make_log);
    found.assert_clean();
    assert!(found.verdicts["proved"] >= least_proved, "{:?} {:#?}", found.verdicts, found.reasons);
}

#[test]
fn opt_in_every_form() {
    let ir = unoptimised(SAMPLE, "--target=x86_64-linux-gnu -fno-strict-aliasing");
    assert_right(&[COMMON_FORMS, OTHER_FORMS].concat(), 100, &|flags| opt(&ir, &format!("-O3 {flags}")));
}

#[test]
fn opt_with_debug_info_and_names() {
    let ir = unoptimised(
        &SAMPLE[..SAMPLE.find("unsigned pick").unwrap()],
        "--target=thumbv7em-none-eabi -g -fno-discard-value-names",
    );
    assert_right(COMMON_FORMS, 10, &|flags| opt(&ir, &format!("-O1 {flags}")));
}

#[test]
fn clang_for_a_big_endian_target_of_32_bits() {
    let target = "-O2 -emit-llvm --target=powerpc-linux-gnu -fno-strict-aliasing";
    assert_right(COMMON_FORMS, 30, &|flags| clang(SAMPLE, target, flags));
}

#[test]
fn rustc_with_a_struct_and_a_loop() {
    let source = "pub struct Point { x: u8, y: u32 }
        #[inline(never)] pub fn field(point: &Point) -> u32 { point.y.wrapping_mul(8) ^ point.x as u32 }
        #[inline(never)] pub fn four(values: &[u8; 4]) -> u8 { values.iter().fold(0, |all, one| all ^ one) }";
    assert_right(COMMON_FORMS, 4, &|flags| rustc(source, flags));
}

/// `LOG_INPUTS` lists files of IR, and `LOG_FORMS` may list the forms, separated by semicolons.
#[test]
#[ignore = "it takes its inputs from the environment"]
fn campaign() {
    let chosen = std::env::var("LOG_FORMS").unwrap_or(COMMON_FORMS.join(";"));
    let mut found = Audit::default();
    for path in std::env::var("LOG_INPUTS").unwrap().split_whitespace() {
        let known = found.faults.len();
        let make_log = |flags: &str| run("opt-22", &format!("-O2 -disable-output {flags} {path}"), "").log;
        audit(&mut found, &chosen.split(';').collect::<Vec<_>>(), &make_log);
        found.faults[known..].iter_mut().for_each(|fault| fault.insert_str(0, &format!("{path}: ")));
    }
    println!("{:?}\n{:#?}", found.verdicts, found.reasons);
    found.assert_clean();
}
