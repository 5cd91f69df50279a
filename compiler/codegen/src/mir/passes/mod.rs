//! The machine passes that all targets share.

pub mod expand_pseudos;
pub mod fall_through;
pub mod frame;
pub mod phi_elimination;
pub mod two_address;
