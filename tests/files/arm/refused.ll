; What the target cannot do is named.
; test: llc -mtriple=arm

define void @argument_block(ptr inalloca(i32) %p) {
  ret void
}

define preserve_nonecc void @other_convention(i32 %x) {
  ret void
}

define void @secure_entry_with_stack_arguments(i64 %a, i64 %b, i32 %c) "cmse_nonsecure_entry" "target-cpu"="cortex-m33" {
  ret void
}

define void @secure_entry_without_trust_zone() "cmse_nonsecure_entry" "target-cpu"="cortex-m4" {
  ret void
}
