//! Atomic accesses. A family has an opcode for 1, 2, 4 and 8 bytes, in that order, and its address is one register.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, choice, def, pseudo, read, tied};
use passlens_codegen::mir::{Class, InstDesc, Opcode, OperandDesc, PhysReg};

use super::or_zero;
use crate::catalogue::{LSE, LSE2, RCPC};
use crate::registers::{FLAGS, W, X, x};

/// What an access orders. Each choice of mnemonics has them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub acquires: bool,
    pub releases: bool,
}

impl Order {
    pub const NAMES: &[&str] = &["relax", "acq", "rel", "acq_rel"];

    pub fn code(self) -> i64 {
        i64::from(self.acquires) + 2 * i64::from(self.releases)
    }

    pub fn from_code(code: i64) -> Self {
        Self { acquires: code & 1 != 0, releases: code & 2 != 0 }
    }
}

/// What a loop does to memory. The first nine are also instructions, where `And` clears the bits of its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Update { Swap, Add, And, Or, Xor, SMax, SMin, UMax, UMin, Sub, Nand }

impl Update {
    pub const ALL: [Self; 11] = {
        use Update::*;
        [Swap, Add, And, Or, Xor, SMax, SMin, UMax, UMin, Sub, Nand]
    };
    const NAMES: &[&str] = &["swap", "add", "and", "or", "xor", "smax", "smin", "umax", "umin", "sub", "nand"];

    /// The instruction's plain name.
    pub fn mnemonic(self) -> &'static str {
        UPDATES[4 * self as usize]
    }
}

#[rustfmt::skip]
const UPDATES: &[&str] = &[
    "swp", "swpa", "swpl", "swpal", "ldadd", "ldadda", "ldaddl", "ldaddal", "ldclr", "ldclra", "ldclrl", "ldclral",
    "ldset", "ldseta", "ldsetl", "ldsetal", "ldeor", "ldeora", "ldeorl", "ldeoral",
    "ldsmax", "ldsmaxa", "ldsmaxl", "ldsmaxal", "ldsmin", "ldsmina", "ldsminl", "ldsminal",
    "ldumax", "ldumaxa", "ldumaxl", "ldumaxal", "ldumin", "ldumina", "lduminl", "lduminal",
];

/// `casp` takes two pairs of neighbours: what it expects and then finds, and what it stores.
pub const CASP_REGISTERS: [PhysReg; 4] = [x(2), x(3), x(4), x(5)];

fn pointer() -> OperandDesc {
    read("p", &X)
}

fn load(mnemonic: &str, suffix: &str, class: Class, how: Option<OperandDesc>) -> InstDesc {
    let operands = [def("d", class), pointer()].into_iter().chain(how);
    asm(format!("{mnemonic}{suffix} {{d}}, [{{p}}]"), operands).loads().side_effects().latency(4)
}

fn changing(row: InstDesc) -> InstDesc {
    row.loads().stores().side_effects()
}

/// It stays one instruction until registers are allocated, since a spill within it could make it fail for ever.
fn exclusive_loop(outputs: &[&'static str], inputs: &[&'static str], class: Class, updates: bool) -> InstDesc {
    let outputs = outputs.iter().map(|name| def(name, class).early());
    let inputs = inputs.iter().map(|name| read(name, class));
    let choices = updates.then(|| choice("how", Update::NAMES)).into_iter().chain([choice("order", Order::NAMES)]);
    changing(pseudo(outputs.chain([pointer()]).chain(inputs).chain(choices))).writes(&[FLAGS])
}

instructions! {
    pub enum Atomic;
    /// Loads d before any later access, and after any earlier releasing store.
    Ldarb("b", &W), Ldarh("h", &W), LdarW("", &W), LdarX("", &X) for (suffix, class) = load("ldar", suffix, class, None);
    /// Loads d before any later access.
    Ldaprb("b", &W), Ldaprh("h", &W), LdaprW("", &W), LdaprX("", &X) for (suffix, class) =
        load("ldapr", suffix, class, None).needs(RCPC);
    /// Stores a after every earlier access.
    Stlrb("b", &W), Stlrh("h", &W), StlrW("", &W), StlrX("", &X) for (suffix, class) =
        asm(format!("stlr{suffix} {{a}}, [{{p}}]"), [or_zero("a", class), pointer()]).stores().side_effects();
    /// Loads d and e in one indivisible access.
    LdpWhole = asm("ldp {d}, {e}, [{p}]", [def("d", &X), def("e", &X), pointer()]).loads().side_effects().needs(LSE2);
    /// Stores a and b in one indivisible access.
    StpWhole =
        asm("stp {a}, {b}, [{p}]", [or_zero("a", &X), or_zero("b", &X), pointer()]).stores().side_effects().needs(LSE2);

    /// In one step, d = memory, and memory is combined with a, or replaced. A final `a` acquires, and `l` releases.
    UpdateB("b", &W), UpdateH("h", &W), UpdateW("", &W), UpdateX("", &X) for (suffix, class) = changing(asm(
        format!("{{how}}{suffix} {{a}}, {{d}}, [{{p}}]"),
        [def("d", class), pointer(), or_zero("a", class), choice("how", UPDATES)],
    ))
    .needs(LSE);
    /// In one step, memory becomes b if it holds what d does, and d = what it held. A final `a` acquires, and `l` releases.
    CasB("b", &W), CasH("h", &W), CasW("", &W), CasX("", &X) for (suffix, class) = changing(asm(
        format!("{{how}}{suffix} {{d}}, {{b}}, [{{p}}]"),
        [def("d", class), pointer(), tied("a", class), or_zero("b", class), choice("how", &["cas", "casa", "casl", "casal"])],
    ))
    .needs(LSE);
    /// In one step, 16 bytes of memory become x4 and x5 if they equal x2 and x3, which get what was there.
    Casp = changing(asm("{how} x2, x3, x4, x5, [{p}]", [pointer(), choice("how", &["casp", "caspa", "caspl", "caspal"])]))
        .reads(&CASP_REGISTERS)
        .writes(&CASP_REGISTERS[..2])
        .needs(LSE);

    /// Loads d, and starts to watch for other writes to the place. With `a` it acquires.
    Ldxrb("b", &W), Ldxrh("h", &W), LdxrW("", &W), LdxrX("", &X) for (suffix, class) =
        load("{how}", suffix, class, Some(choice("how", &["ldxr", "ldaxr"])));
    /// Stores a and makes d zero, unless the watched place may have been written since. With `l` it releases.
    Stxrb("b", &W), Stxrh("h", &W), StxrW("", &W), StxrX("", &X) for (suffix, class) = changing(asm(
        format!("{{how}}{suffix} {{d}}, {{a}}, [{{p}}]"),
        [def("d", &W).early(), read("a", class), pointer(), choice("how", &["stxr", "stlxr"])],
    ));
    /// Loads d and e, and starts to watch for other writes to the place. With `a` it acquires.
    Ldxp = asm("{how} {d}, {e}, [{p}]", [def("d", &X), def("e", &X), pointer(), choice("how", &["ldxp", "ldaxp"])])
        .loads()
        .side_effects();
    /// Stores a and b and makes d zero, unless the watched place may have been written since. With `l` it releases.
    Stxp = changing(asm(
        "{how} {d}, {a}, {b}, [{p}]",
        [def("d", &W).early(), read("a", &X), read("b", &X), pointer(), choice("how", &["stxp", "stlxp"])],
    ));
    /// Stops watching the place of the last exclusive load.
    Clrex = asm("clrex", []).side_effects();

    /// Loads d and stores its combination with a, until nothing has come between the two.
    UpdateLoopB(&W), UpdateLoopH(&W), UpdateLoopW(&W), UpdateLoopX(&X) for class =
        exclusive_loop(&["d"], &["a"], class, true);
    /// Loads d and stores b if it equals a, until nothing has come between the two.
    CasLoopB(&W), CasLoopH(&W), CasLoopW(&W), CasLoopX(&X) for class = exclusive_loop(&["d"], &["a", "b"], class, false);
    /// Loads d and e and stores them again, until that shows that they were read as one.
    LoadPairLoop = exclusive_loop(&["d", "e"], &[], &X, false);
    /// Loads d and e and stores a and b, until nothing has come between the two.
    SwapPairLoop = exclusive_loop(&["d", "e"], &["a", "b"], &X, false);
    /// Loads d and e, and stores u and v if they equal a and b, until nothing has come between. It overwrites t.
    CasPairLoop = exclusive_loop(&["d", "e", "t"], &["a", "b", "u", "v"], &X, false);
}

impl Atomic {
    /// This instruction on a byte, or its form for `bytes` bytes.
    pub fn of_bytes(self, bytes: u64) -> Opcode {
        Opcode(&Self::table()[self as usize + bytes.ilog2() as usize])
    }

    /// The size at which `opcode` is of this instruction's family.
    pub fn bytes_of(self, opcode: Opcode) -> Option<u64> {
        [1, 2, 4, 8].into_iter().find(|&bytes| self.of_bytes(bytes) == opcode)
    }
}
