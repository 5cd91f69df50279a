//! The x86-64 target. Internal to passlens: its API is not stable.

pub mod features;
pub mod instructions;
pub mod registers;
