; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53
; exits: 63
@just_over_a_tie = global double 0x3FF0100000000001
@full_nan = global float 0x7FFFFFFFE0000000
@large = global half 0xH6800
@huge = global double 1.0e30

define i32 @main() nounwind {
  ; Rounding to a single first would make a tie, which goes down.
  %over = load volatile double, ptr @just_over_a_tie
  %short = fptrunc double %over to bfloat
  %rounds_once = fcmp oeq bfloat %short, 0xR3F81

  %nan = load volatile float, ptr @full_nan
  %short_nan = fptrunc float %nan to bfloat
  %stays_nan = fcmp uno bfloat %short_nan, 0xR0000

  ; 2048 + 1 is 2048 again, each time.
  %large = load volatile half, ptr @large
  %once = fadd half %large, 1.0
  %twice = fadd half %once, 1.0
  %rounds_each_sum = fcmp oeq half %twice, %large

  %huge = load volatile double, ptr @huge
  %top = call i16 @llvm.fptosi.sat.i16.f64(double %huge)
  %saturates = icmp eq i16 %top, 32767

  call void @llvm.set.rounding(i32 3)
  %mode = call i32 @llvm.get.rounding()
  %keeps_mode = icmp eq i32 %mode, 3
  %down = call double @llvm.experimental.constrained.rint.f64(double 1.75, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %follows_mode = fcmp oeq double %down, 1.0

  %a = and i1 %rounds_once, %stays_nan
  %b = and i1 %rounds_each_sum, %saturates
  %c = and i1 %keeps_mode, %follows_mode
  %ab = and i1 %a, %b
  %all = and i1 %ab, %c
  %r = select i1 %all, i32 63, i32 1
  ret i32 %r
}
