; Apple's assembler packs the directives if they name the frame record and then whole pairs, from the top down.
; test: llc -mtriple=arm64-apple-macosx

declare void @callee()
declare tailcc void @many([10 x i64])

define void @pairs_are_completed() uwtable(sync) {
  call void asm sideeffect "", "~{x21},~{d9}"()
  call void @callee()
  ret void
}

; The packed form would put the caller's stack right above the record. Directives in this order stay DWARF.
define tailcc void @has_headroom() uwtable(sync) {
  call void @callee()
  musttail call tailcc void @many([10 x i64] zeroinitializer)
  ret void
}
