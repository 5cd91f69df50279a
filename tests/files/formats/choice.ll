; A bare name or a CPU keeps the module's system. Any other system gets a notice.
; test: llc -mtriple=x86-64
; test: llc -mcpu=x86-64-v3
; test: llc -mtriple=x86_64-apple-ios17-simulator
; test: llc -mtriple=x86_64-unknown-linux-gnu
; test: llc -mtriple=x86_64-pc-windows-elf
; test: llc -mtriple=aarch64
target triple = "x86_64-apple-macosx14.0.0"

define available_externally void @no_code() {
  ret void
}
