//! The machine passes that all targets share.

pub mod phi_elimination;
pub mod two_address;
