//! Edits that several passes make.

pub mod bytes;
pub mod cfg;
pub mod copy;
pub mod dead;
pub mod loop_form;
pub mod merge;
pub mod promote;
pub mod redundancy;
pub mod settle;
pub mod signature;
pub mod ssa;
pub mod variables;
pub mod weights;
