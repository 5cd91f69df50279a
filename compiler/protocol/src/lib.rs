//! What the page and its workers exchange, and the link codec. Internal to passlens: its API is not stable.

mod checks;
mod link;
mod listing;
mod messages;
mod numbers;
mod results;
mod source;
mod verdicts;
pub mod wire;
pub mod words;

pub use checks::*;
pub use link::{Link, LinkError, Settings, View};
pub use listing::Listing;
pub use messages::*;
pub use results::*;
pub use source::*;
pub use verdicts::*;

/// The most IR that is read, in bytes, whether pasted, dropped or inflated from a link.
pub const MAX_IR_BYTES: usize = 32 << 20;
/// The largest log of LLVM's passes that is read, in bytes.
pub const MAX_LOG_BYTES: usize = 256 << 20;
/// The most source that is given to clang, in bytes.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
