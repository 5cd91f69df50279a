; test: llc -mtriple=aarch64-linux-gnu
define void @no_logical_immediate() {
  call void asm sideeffect "tst w0, $0", "K"(i32 5)
  ret void
}

define void @wrong_modifier(double %a) {
  call void asm sideeffect "fmov ${0:x}, xzr", "w"(double %a)
  ret void
}

define i64 @allocated_register() {
  %r = call i64 @llvm.read_register.i64(metadata !{!"x5"})
  ret i64 %r
}

define i32 @missing_extension(i32 %a) {
  %r = call i32 @llvm.aarch64.crc32w(i32 %a, i32 %a)
  ret i32 %r
}

define i64 @vector_length() "target-features"="+sve" {
  %r = call i64 @llvm.aarch64.sve.cntb(i32 31)
  ret i64 %r
}

define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %a) "target-features"="+sve" {
  ret <vscale x 4 x i32> %a
}
