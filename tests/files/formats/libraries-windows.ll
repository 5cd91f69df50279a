; Microsoft's library has no `exp10`, `ldexpf`, `frexpf`, `roundeven` or `__powisf2`, so nothing may call them.
; test: llc -mtriple=x86_64-pc-windows-msvc
define float @intrinsics(float %x, i32 %n) nounwind {
  %a = call float @llvm.exp10(float %x)
  %b = call float @llvm.ldexp(float %a, i32 %n)
  %c = call float @llvm.powi(float %b, i32 %n)
  %d = call float @llvm.roundeven(float %c)
  %pair = call {float, i32} @llvm.frexp(float %d)
  %e = extractvalue {float, i32} %pair, 0
  ret float %e
}
