//! The code generator that all targets share. Internal to passlens: its API is not stable.
