//! The least compilation unit of DWARF 4: a name, the functions' addresses, and where the line table is. Debuggers and
//! symbolisers reach the table only through one.

use passlens_ir::GlobalId;

use crate::emit::Writer;

const VERSION: u8 = 4;
const ABBREVIATION: u8 = 1;
const TAG_COMPILE_UNIT: u8 = 0x11;
const NO_CHILDREN: u8 = 0;

const FORM_ADDRESS: u8 = 0x01;
const FORM_STRING: u8 = 0x08;
const FORM_SECTION_OFFSET: u8 = 0x17;

const PRODUCER: [u8; 2] = [0x25, FORM_STRING];
const NAME: [u8; 2] = [0x03, FORM_STRING];
const LINE_TABLE: [u8; 2] = [0x10, FORM_SECTION_OFFSET];
const BASE_ADDRESS: [u8; 2] = [0x11, FORM_ADDRESS];
const RANGES: [u8; 2] = [0x55, FORM_SECTION_OFFSET];

/// The function's own symbol will not do: another file can override it, and on Thumb it has its lowest bit set.
pub fn start_label(out: &Writer, function: GlobalId) -> String {
    format!("{}debug_begin{}", out.syntax.private_prefix, out.module.place_of_definition(function))
}

pub fn write(out: &mut Writer, name: &[u8], functions: &[GlobalId]) {
    let module = out.module;
    let private = out.syntax.private_prefix;
    let offset = |out: &mut Writer, section| out.format.debug_offset(out, &format!("{private}debug_{section}"));
    let address_bytes = u64::from(module.layout.pointer_bits(0) / 8);

    start_section(out, "abbrev");
    let attributes = [PRODUCER, NAME, LINE_TABLE, BASE_ADDRESS, RANGES].concat();
    // Two zeros end the attributes, and one more the table.
    let table = [&[ABBREVIATION, TAG_COMPILE_UNIT, NO_CHILDREN], &attributes[..], &[0, 0, 0]].concat();
    writeln!(out, "\t.byte {}", table.iter().map(u8::to_string).collect::<Vec<_>>().join(", "));

    start_section(out, "info");
    out.integer(4, &format!("{private}debug_info_end-{private}debug_info-4"));
    out.integer(2, &VERSION);
    offset(out, "abbrev");
    writeln!(out, "\t.byte {address_bytes}, {ABBREVIATION}");
    out.quoted(".asciz", b"passlens");
    out.quoted(".asciz", name);
    offset(out, "line");
    out.integer(address_bytes, &"0");
    offset(out, "ranges");
    writeln!(out, "{private}debug_info_end:");

    start_section(out, "ranges");
    for &function in functions {
        let end = module.place_of_definition(function);
        out.integer(address_bytes, &format!("{}, {private}func_end{end}", start_label(out, function)));
    }
    out.integer(address_bytes, &"0, 0");

    // The assembler fills it.
    start_section(out, "line");
}

fn start_section(out: &mut Writer, name: &str) {
    out.push("\n");
    out.format.debug_section(out, name);
    let private = out.syntax.private_prefix;
    writeln!(out, "{private}debug_{name}:");
}
