//! Machine IR as text. What is printed can be read back, which is how a machine pass is tested alone.

mod print;

pub use print::{Printer, print};

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-')
}
