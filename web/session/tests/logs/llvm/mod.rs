//! LLVM's own passes on the input, from a log that the session asks clang for.

mod beside;
mod origins;
mod reasons;
mod settings;
mod steps;

use passlens_protocol::{Compiler, Listing, Settings};

use crate::reader::Reader;

const SCALE: &str = "\
define internal i32 @times8(i32 %x) {
  %product = mul i32 %x, 8
  ret i32 %product
}

define void @scale(ptr %p, i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %factor = call i32 @times8(i32 %k)
  %square = mul i32 %k, %k
  %more = call i1 @put(i64 %i, i32 %factor, i32 %square)
  %next = add i64 %i, 1
  br i1 %more, label %loop, label %error
error:
  ret void
}

declare i1 @put(i64, i32, i32)
";

const PICK: &str = "
unsigned table[4];
unsigned pick(unsigned kind, unsigned v) {
  switch (kind) {
  case 0: return v >> 7;
  case 1: return table[1];
  case 2: return v % 16;
  default: return 0;
  }
}";

fn llvm() -> Settings {
    Settings { compiler: Compiler::Llvm, ..Settings::default() }
}

fn with_flags(flags: &str) -> Settings {
    Settings { flags: Some(flags.to_owned()), ..llvm() }
}

fn open(ir: &str, function: &str) -> Reader {
    let mut reader = Reader::compiling(ir, llvm(), None);
    reader.choose(function);
    reader
}

/// Counted from 1.
fn line_with(text: &str, words: &str) -> u32 {
    let index = text.lines().position(|line| line.contains(words));
    index.unwrap_or_else(|| panic!("no `{words}` in {text}")) as u32 + 1
}

fn origins_of(listing: &Listing, words: &str) -> Vec<u32> {
    listing.origins_of(line_with(&listing.text, words) as usize - 1).collect()
}
