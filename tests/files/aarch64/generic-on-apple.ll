; test: llc
; test: llc -mcpu=generic
; The triple's CPU has LSE, and `generic` does not.
target triple = "arm64-apple-macosx14.0.0"

define i32 @take(ptr %next) nounwind {
  %old = atomicrmw add ptr %next, i32 1 seq_cst
  ret i32 %old
}
