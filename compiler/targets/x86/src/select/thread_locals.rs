//! The addresses of thread-local variables. `%fs:0` holds the thread's own address, and the variables of the program
//! and of the libraries that start with it lie at fixed distances from that. Any other is found by a call.

use passlens_codegen::dag::{Selector, Val};
use passlens_codegen::emit;
use passlens_codegen::mir::{Address, MemoryAccess, SymbolRef};
use passlens_ir::{Global, Module, TlsModel};

use crate::conventions::SYSV_CLOBBERS;
use crate::instructions::Op as I;
use crate::registers::{FS, GR64, RAX};

/// The cheapest model that the variable allows.
fn model(module: &Module, global: &Global) -> TlsModel {
    let is_program = module.has_flag("PIE Level");
    match global.thread_local {
        Some(TlsModel::LocalExec) => TlsModel::LocalExec,
        _ if is_program && global.is_dso_local() => TlsModel::LocalExec,
        Some(TlsModel::InitialExec) => TlsModel::InitialExec,
        _ if is_program => TlsModel::InitialExec,
        _ => TlsModel::GeneralDynamic,
    }
}

pub(super) fn materialize(s: &Selector, value: Val, global: &Global, symbol: SymbolRef) {
    let thread = s.temporary(&GR64);
    let load_thread = || {
        s.set_access(MemoryAccess::PLAIN);
        emit!(s, I::Mov64, thread, Address { segment: FS, ..Address::default() });
    };
    match model(s.env.module, global) {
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
