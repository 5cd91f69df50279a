//! A compiler for LLVM IR that shows its work.
