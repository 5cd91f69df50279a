; test: opt -passes=instcombine
; A freeze goes only where its operand is never undef or poison.
declare noundef i32 @defined()
declare i32 @anything()

define i32 @of_noundef_result() {
  %x = call i32 @defined()
  %f = freeze i32 %x
  ret i32 %f
}

define i32 @of_other_result() {
  %x = call i32 @anything()
  %f = freeze i32 %x
  ret i32 %f
}

; The flag could make poison, so it goes with the freeze.
define i32 @of_flagged_sum() {
  %x = call i32 @defined()
  %y = add nsw i32 %x, 1
  %f = freeze i32 %y
  ret i32 %f
}
