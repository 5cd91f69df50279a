//! Analyses and passes over LLVM IR. Internal to passlens: its API is not stable.
