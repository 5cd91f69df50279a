//! How a thread-local variable is reached on ELF.

use passlens_ir::{Global, TlsModel};

/// The cheapest model that the variable allows, in the code of a program or else of a shared library.
pub fn cheapest_tls_model(global: &Global, is_program: bool) -> TlsModel {
    match global.thread_local {
        Some(TlsModel::LocalExec) => TlsModel::LocalExec,
        _ if is_program && global.is_dso_local() => TlsModel::LocalExec,
        Some(TlsModel::InitialExec) => TlsModel::InitialExec,
        _ if is_program => TlsModel::InitialExec,
        _ => TlsModel::GeneralDynamic,
    }
}
