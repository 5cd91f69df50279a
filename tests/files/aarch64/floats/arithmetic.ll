; test: llc -mtriple=aarch64-linux-gnu
define double @contracted(double %a, double %b, double %c) nounwind {
  %product = fmul contract double %a, %b
  %r = fsub contract double %c, %product
  ret double %r
}

define double @not_contracted(double %a, double %b, double %c) nounwind {
  %product = fmul double %a, %b
  %r = fsub contract double %c, %product
  ret double %r
}

define float @negated_sum(float %a, float %b, float %c) nounwind {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  %r = fneg nsz float %sum
  ret float %r
}

; `fnmadd` would give +0 where the sum is +0.
define float @negated_sum_keeps_its_zero(float %a, float %b, float %c) nounwind {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  %r = fneg float %sum
  ret float %r
}

define float @distance(float %a, float %b) nounwind {
  %difference = fsub float %a, %b
  %r = call float @llvm.fabs.f32(float %difference)
  ret float %r
}

define double @sign_of_other(double %a, double %b) nounwind {
  %r = call double @llvm.copysign.f64(double %a, double %b)
  ret double %r
}

define half @halves_in_singles(half %a, half %b) nounwind {
  %r = fadd half %a, %b
  ret half %r
}

define half @halves(half %a, half %b) nounwind "target-features"="+fullfp16" {
  %r = fadd half %a, %b
  ret half %r
}

define fp128 @long_sine(fp128 %a) nounwind {
  %negated = fneg fp128 %a
  %r = call fp128 @llvm.sin.f128(fp128 %negated)
  ret fp128 %r
}

define { double, double, double, double } @constants() nounwind {
  ret { double, double, double, double } { double 0.0, double -2.5, double 100.0, double 0x400921FB54442D18 }
}

define float @without_float_registers(float %a) nounwind "target-features"="-fp-armv8" {
  %r = fmul float %a, 3.0
  ret float %r
}

define float @fourth_root(float %a) nounwind {
  %r = call afn ninf nsz float @llvm.pow.f32(float %a, float 0.25)
  ret float %r
}

define float @fourth_root_of_any_zero(float %a) nounwind {
  %r = call afn ninf float @llvm.pow.f32(float %a, float 0.25)
  ret float %r
}
