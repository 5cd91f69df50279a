; test: opt -passes=instcombine
; test: opt -passes=sccp
; 0x36A0000000000000 is the least positive float.
define i1 @compared_as_zero() "denormal-fp-math"="preserve-sign" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}

define i1 @only_results_flush() "denormal-fp-math"="preserve-sign,ieee" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}

define i1 @known_only_when_it_runs() "denormal-fp-math"="dynamic,dynamic" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}

define <2 x float> @loses_its_sign() "denormal-fp-math-f32"="positive-zero" {
  %r = fmul <2 x float> <float 0xB6A0000000000000, float 1.0>, splat (float 0x4630000000000000)
  ret <2 x float> %r
}

define double @double_is_kept() "denormal-fp-math-f32"="preserve-sign" {
  %r = fmul double 0x0000000000000001, 2.0
  ret double %r
}

define float @intrinsic_stays() "denormal-fp-math"="preserve-sign" {
  %r = call float @llvm.ceil.f32(float 0x36A0000000000000)
  ret float %r
}

define float @times_one_flushes(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}

define float @other_arithmetic_is_as_good(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fdiv float %x, 2.0
  ret float %r
}

define float @one_arm_is_not_flushed(i1 %c, float %x, float %y) "denormal-fp-math"="preserve-sign" {
  %product = fmul nnan float %x, %y
  %r = select nnan i1 %c, float %product, float %x
  ret float %r
}
