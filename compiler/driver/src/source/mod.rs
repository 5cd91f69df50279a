//! What the page and the command line both need to get IR from clang. Neither runs it here.

mod command;

pub use command::{FrontEnd, shell_words, split_flags};
