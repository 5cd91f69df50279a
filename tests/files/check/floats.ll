; test: check
; The pairs named "wrong" are refuted.

define half @src_negative_zero(half %x) {
  %r = fadd half %x, -0.0
  ret half %r
}

define half @tgt_negative_zero(half %x) {
  ret half %x
}

define float @src_wrong_zero(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt_wrong_zero(float %x) {
  ret float %x
}

define half @src_any_zero(half noundef %x) {
  %r = fadd nsz half %x, 0.0
  ret half %r
}

define half @tgt_any_zero(half noundef %x) {
  ret half %x
}

define double @src_commute(double noundef %x, double noundef %y) {
  %r = fmul double %x, %y
  ret double %r
}

define double @tgt_commute(double noundef %x, double noundef %y) {
  %r = fmul double %y, %x
  ret double %r
}
