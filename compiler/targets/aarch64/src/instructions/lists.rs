//! The instructions that work on a list of two to four neighbouring vector registers.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{def, imm, read, tied};
use passlens_codegen::mir::{Class, InstDesc, Opcode};

use super::vector::{ALL, BYTES, SEVERAL, row_with};
use crate::catalogue::NEON;
use crate::registers::{Q, QQ, QQQ, QQQQ, X};

fn load(mnemonic: &str, list: Class, allowed: &str) -> InstDesc {
    let operands = vec![def("d", list), read("p", &X)];
    row_with(&format!("{mnemonic} {{{{ {{d:list}} }}, [{{p}}]"), operands, allowed).loads().latency(6)
}

fn store(mnemonic: &str, list: Class, allowed: &str) -> InstDesc {
    row_with(&format!("{mnemonic} {{{{ {{a:list}} }}, [{{p}}]"), vec![read("a", list), read("p", &X)], allowed).stores()
}

fn load_lane(list: Class) -> InstDesc {
    let operands = vec![def("d", list), tied("t", list), imm("i", 0..=15), read("p", &X)];
    row_with(&format!("ld{} {{{{ {{d:lanelist}} }}[{{i:bare}}], [{{p}}]", list.width), operands, ALL).loads().latency(6)
}

fn store_lane(list: Class) -> InstDesc {
    let operands = vec![read("a", list), imm("i", 0..=15), read("p", &X)];
    row_with(&format!("st{} {{{{ {{a:lanelist}} }}[{{i:bare}}], [{{p}}]", list.width), operands, ALL).stores()
}

fn look_up(mnemonic: &str, list: Class, keeps: bool) -> InstDesc {
    let operands = [Some(def("d", &Q)), keeps.then(|| tied("t", &Q)), Some(read("a", list)), Some(read("b", &Q))];
    let template = format!("{mnemonic} {{d:same}}, {{{{ {{a:bytelist}} }}, {{b:same}}");
    row_with(&template, operands.into_iter().flatten().collect(), BYTES).latency(4)
}

instructions! {
    /// In threes, for two, three and four registers.
    pub enum List needs NEON;
    /// Loads the registers of d, one after the other, from the address p.
    Ld1x2(&QQ), Ld1x3(&QQQ), Ld1x4(&QQQQ) for list = load("ld1", list, ALL);
    /// Loads structures from the address p, each member into its own register of d.
    Ld2("ld2", &QQ), Ld3("ld3", &QQQ), Ld4("ld4", &QQQQ) for (mnemonic, list) = load(mnemonic, list, SEVERAL);
    /// Loads one structure from the address p, each member into every lane of its own register of d.
    Ld2r("ld2r", &QQ), Ld3r("ld3r", &QQQ), Ld4r("ld4r", &QQQQ) for (mnemonic, list) = load(mnemonic, list, ALL);
    /// d = t with lane i of each register loaded from a member of the structure at the address p.
    Ld2Lane(&QQ), Ld3Lane(&QQQ), Ld4Lane(&QQQQ) for list = load_lane(list);
    /// Stores the registers of a, one after the other, at the address p.
    St1x2(&QQ), St1x3(&QQQ), St1x4(&QQQQ) for list = store("st1", list, ALL);
    /// Stores structures at the address p, each member from its own register of a.
    St2("st2", &QQ), St3("st3", &QQQ), St4("st4", &QQQQ) for (mnemonic, list) = store(mnemonic, list, SEVERAL);
    /// Stores lane i of each register of a, as one structure at the address p.
    St2Lane(&QQ), St3Lane(&QQQ), St4Lane(&QQQQ) for list = store_lane(list);
    /// d = the bytes of the registers of a that those of b number, or zero for a number past the end.
    Tbl2(&QQ), Tbl3(&QQQ), Tbl4(&QQQQ) for list = look_up("tbl", list, false);
    /// d = the bytes of the registers of a that those of b number, or that of t for a number past the end.
    Tbx2(&QQ), Tbx3(&QQQ), Tbx4(&QQQQ) for list = look_up("tbx", list, true);
}

impl List {
    /// The same for `count` registers, if this is the one for two.
    pub fn of_length(self, count: usize) -> Opcode {
        Opcode(&Self::table()[self as usize + count - 2])
    }
}
