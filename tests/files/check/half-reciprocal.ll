; test: check
; test: check --strict
; A third is rounded, so the product is not always the quotient.

define half @src(half %x) {
  %r = fdiv half %x, 3.0
  ret half %r
}

define half @tgt(half %x) {
  %third = fdiv half 1.0, 3.0
  %r = fmul half %x, %third
  ret half %r
}
