//! The machine passes that all targets share.

pub mod block_placement;
pub mod branch_folding;
pub mod branch_relaxation;
pub mod call_frames;
pub mod copy_propagation;
pub mod cse;
pub mod dead_code;
pub mod expand_pseudos;
pub mod extensions;
pub mod fall_through;
pub mod frame;
pub mod if_conversion;
pub mod licm;
pub mod neighbours;
pub mod phi_elimination;
pub mod pointer_steps;
pub mod shrink_wrap;
pub mod sink;
pub mod stack_protector;
pub mod stack_slots;
pub mod tail_duplication;
pub mod two_address;
