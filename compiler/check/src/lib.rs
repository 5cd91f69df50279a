//! An interpreter for LLVM IR. Internal to passlens: its API is not stable.
//!
//! It judges the optimiser, so it shares no folding code with it: it depends on the IR alone.

pub mod interpret;
