//! The instructions that the linker completes, and jumps through tables.

use passlens_codegen::instructions;
use passlens_codegen::mir::table::{asm, def, label, read, symbol};

use crate::registers::{FLAGS, LR, SCRATCH, X, x};

instructions! {
    pub enum Link;
    /// d = the address of the 4 KiB page that holds a symbol, or its entry in a table of the linker's.
    Adrp = asm("adrp {d}, {page}", [def("d", &X), symbol("page")]).rematerializable();
    /// d = a + twelve bits of a symbol's address or offset.
    AddSymbol = asm("add {d}, {a}, {bits}", [def("d", &X), read("a", &X), symbol("bits")]);
    /// d = the stack protector's secret. Its address is never kept, where an overflow could change it.
    LoadSecret = asm("adrp {d}, {page}\nldr {d}, [{d}, {entry}]\nldr {d}, [{d}]", [def("d", &X), symbol("page"), symbol("entry")]).loads();
    /// d = the address that this thread's own variables are found from.
    ThreadPointer = asm("mrs {d}, tpidr_el0", [def("d", &X)]).rematerializable();
    /// x0 = how far a thread-local variable is from the thread pointer. The linker may replace this call by less.
    TlsDescriptorCall = asm(
        "adrp x0, :tlsdesc:{v}\nldr x1, [x0, :tlsdesc_lo12:{v}]\nadd x0, x0, :tlsdesc_lo12:{v}\n.tlsdesccall {v}\nblr x1",
        [symbol("v")],
    )
    .writes(&[x(0), x(1), LR, FLAGS])
    .calls();
    /// x0 = the address of a thread-local variable, from the function that its descriptor names.
    TlvCall = asm("adrp x0, {v}@TLVPPAGE\nldr x0, [x0, {v}@TLVPPAGEOFF]\nldr x16, [x0]\nblr x16", [symbol("v")])
        .writes(&[x(0), SCRATCH[0], SCRATCH[1], LR, FLAGS])
        .calls();
    /// Jumps to the block that entry i of a table names, by its distance from the table.
    TableJump = asm("ldrsw x16, [{table}, {i}, lsl #2]\nadd x16, {table}, x16\nbr x16", [read("table", &X), read("i", &X)])
        .writes(&[SCRATCH[0]])
        .ends_block();
    /// Jumps as many instructions past the first of a table's blocks as its entry i says.
    TableJumpByte("ldrb w17, [{table}, {i}]"), TableJumpHalf("ldrh w17, [{table}, {i}, lsl #1]") for load = asm(
        format!("adr x16, {{first}}\n{load}\nadd x16, x16, x17, lsl #2\nbr x16"),
        [read("table", &X), read("i", &X), label("first")],
    )
    .writes(&SCRATCH)
    .ends_block();
}
