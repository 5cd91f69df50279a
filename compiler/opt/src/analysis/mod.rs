//! Facts about IR that passes share.

mod cache;
pub mod effects;
pub mod gep;

pub use cache::*;
