//! LLVM's instructions lead back to lines of the input.

use super::{PICK, SCALE, line_with, open, origins_of};
use crate::reader::Reader;
use crate::tools::unoptimised;

fn last_change(reader: &mut Reader) -> passlens_protocol::Listing {
    let last = reader.changed().pop().unwrap();
    reader.show(&last).after
}

#[test]
fn lines_count_as_in_the_users_text() {
    let ir = format!("Look at this:\n\n```llvm\n{SCALE}```\n");
    let result = last_change(&mut open(&ir, "scale"));
    assert_eq!(origins_of(&result, "define"), [line_with(&ir, "@scale")]);
    assert_eq!(origins_of(&result, "@put"), [line_with(&ir, "%more =")]);
}

#[test]
fn a_hoisted_instruction_keeps_its_line() {
    let result = last_change(&mut open(SCALE, "scale"));
    assert!(line_with(&result.text, "%square =") < line_with(&result.text, "loop:"));
    assert_eq!(origins_of(&result, "%square ="), [line_with(SCALE, "%square =")]);
}

#[test]
fn inlined_code_has_its_own_line_and_that_of_the_call() {
    let mut reader = open(SCALE, "scale");
    let expected = [line_with(SCALE, "%product ="), line_with(SCALE, "%factor =")];
    assert_eq!(origins_of(&reader.show("InlinerPass").after, "shl"), expected);
    assert_eq!(origins_of(&last_change(&mut reader), "shl"), expected);
}

#[test]
fn every_line_of_a_switch_has_its_origin() {
    let ir = unoptimised(PICK, "");
    let before = open(&ir, "pick").show("SROAPass").before;
    assert_eq!([origins_of(&before, "switch"), origins_of(&before, "i32 1, label")], [[line_with(&ir, "switch")]; 2]);
}

#[test]
fn debug_info_leads_to_the_lines_that_carry_it() {
    let ir = unoptimised("unsigned f(unsigned v) { return v % 16; }", "-g -fno-discard-value-names");
    assert_eq!(origins_of(&last_change(&mut open(&ir, "f")), " and "), [line_with(&ir, "urem")]);
}

#[test]
fn a_line_has_a_history() {
    let history = open(SCALE, "times8").history(line_with(SCALE, "%product ="));
    let events: Vec<_> = history.events.iter().map(|event| (&*event.step, &*event.what)).collect();
    assert_eq!(events, [("InstCombinePass", "changed"), ("InlinerPass.2", "deleted")]);
}
