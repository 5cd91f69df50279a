//! The addresses of thread-local variables. `%fs:0` holds the thread's own address, and the variables of the program
//! and of the libraries that start with it lie at fixed distances from that. Any other is found by a call.
//! Apple and Windows each have one way for all variables.

use passlens_codegen::dag::{Selector, Val, cheapest_tls_model};
use passlens_codegen::mir::{Address, MemoryAccess, SymbolRef};
use passlens_codegen::{ObjectFormat, emit};
use passlens_ir::{Global, TlsModel};

use crate::conventions::{DESCRIPTOR_CLOBBERS, SYSV_CLOBBERS};
use crate::instructions::Op as I;
use crate::registers::{FS, GR64, GS, RAX, RDI};

/// Where Windows' block for a thread points at its variables, with an entry for each program or DLL.
const THREAD_ARRAY_OFFSET: i64 = 88;

pub(super) fn materialize(s: &Selector, value: Val, global: &Global, symbol: SymbolRef) {
    match s.env.lowering.system().format() {
        ObjectFormat::Elf => by_model(s, value, global, symbol),
        ObjectFormat::MachO => by_descriptor(s, value, symbol),
        ObjectFormat::Coff => by_index(s, value, symbol),
    }
}

/// The symbol names a descriptor, which starts with the function that finds the variable.
#[inline(never)]
fn by_descriptor(s: &Selector, value: Val, symbol: SymbolRef) {
    s.set_access(MemoryAccess::PLAIN);
    emit!(s, I::Mov64, RDI, Address::pc_relative(symbol.with_relocation("@TLVP")));
    s.push(
        s.inst(I::Call.into(), &mut [Address::reg(RDI, 0).into()]).with_clobbers(&DESCRIPTOR_CLOBBERS).with_def(RAX),
    );
    s.copy_result(value, RAX);
}

#[inline(never)]
fn by_index(s: &Selector, value: Val, symbol: SymbolRef) {
    let [index, array, variables] = [(); 3].map(|()| s.temporary(&GR64));
    let load = |op: I, into, from: Address| {
        s.set_access(MemoryAccess::PLAIN);
        emit!(s, op, into, from);
    };
    load(I::Movzx32, index, Address::pc_relative(SymbolRef::external("_tls_index")));
    load(I::Mov64, array, Address { segment: GS, offset: THREAD_ARRAY_OFFSET, ..Address::default() });
    load(I::Mov64, variables, Address::reg(array, 0).indexed(index, 8));
    let symbol = Some(symbol.with_relocation("@SECREL32"));
    emit!(s, I::Lea64, value, Address { symbol, ..Address::reg(variables, 0) });
}

fn by_model(s: &Selector, value: Val, global: &Global, symbol: SymbolRef) {
    let thread = s.temporary(&GR64);
    let load_thread = || {
        s.set_access(MemoryAccess::PLAIN);
        emit!(s, I::Mov64, thread, Address { segment: FS, ..Address::default() });
    };
    match cheapest_tls_model(global, s.env.module.has_flag("PIE Level")) {
        TlsModel::LocalExec => {
            load_thread();
            emit!(
                s,
                I::Lea64,
                value,
                Address { symbol: Some(symbol.with_relocation("@TPOFF")), ..Address::reg(thread, 0) }
            );
        }
        TlsModel::InitialExec => {
            load_thread();
            emit!(s, I::Add64, value, thread, Address::pc_relative(symbol.with_relocation("@GOTTPOFF")));
        }
        _ => {
            s.push(s.inst(I::TlsAddress.into(), &mut [symbol.into()]).with_clobbers(&SYSV_CLOBBERS));
            s.copy_result(value, RAX);
        }
    }
}
