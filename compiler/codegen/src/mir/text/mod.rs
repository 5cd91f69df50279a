//! Machine IR as text. What is printed can be read back, which is how a machine pass is tested alone.
//!
//! A file is IR with `machine @name form { … }` blocks in it. The IR declares the globals and gives the functions their
//! attributes.

mod cursor;
mod parse;
mod print;

pub use parse::{ir_part, parse};
pub use print::{Printer, print};

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}
