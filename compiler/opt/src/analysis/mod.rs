//! Facts about IR that passes share.

pub mod alias;
mod cache;
pub mod dereferenceable;
pub mod effects;
pub mod gep;

pub use cache::*;
