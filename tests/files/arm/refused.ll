; What the target cannot do is named.
; test: llc -mtriple=arm

define void @argument_block(ptr inalloca(i32) %p) {
  ret void
}

define preserve_nonecc void @other_convention(i32 %x) {
  ret void
}
