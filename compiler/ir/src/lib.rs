//! LLVM IR: data, parser, printer and verifier. Internal to passlens: its API is not stable.
