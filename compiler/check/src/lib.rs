//! An interpreter and a refinement checker for LLVM IR. Internal to passlens: its API is not stable.
