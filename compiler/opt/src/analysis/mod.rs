//! Facts about IR that passes share.

pub mod alias;
mod cache;
pub mod call_graph;
mod conditions;
pub mod constraints;
pub mod dereferenceable;
pub mod effects;
pub mod expression;
pub mod fact;
pub mod float_class;
pub mod fold;
pub mod frontiers;
pub mod gep;
pub mod implied;
pub mod known_bits;
pub mod library;
pub mod lifetime;
pub mod loop_shape;
pub mod memory_ssa;
mod non_zero;
pub mod object_size;
pub mod path_ranges;
pub mod poison;
pub mod prices;
mod query;
pub mod range;
pub mod reducer;
pub mod scev;
pub mod settled;
pub mod simplify;
pub mod slots;
pub mod summary;
pub mod units;

pub use cache::*;
pub use query::*;
