; Microsoft's library has no `ldexpf`, so only Linux gets a call of it.
; test: opt -passes=instcombine -mtriple=x86_64-pc-windows-msvc
; test: opt -passes=instcombine -mtriple=x86_64-unknown-linux-gnu
declare float @powf(float, float)

define float @power_of_two(i32 %n) {
  %exponent = sitofp i32 %n to float
  %power = call float @powf(float 2.0, float %exponent)
  ret float %power
}
