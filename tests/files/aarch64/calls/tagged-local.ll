; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 252
define i64 @boxed() nounwind {
  %local = alloca i64
  %address = ptrtoint ptr %local to i64
  %boxed = add i64 %address, -1125899906842624
  ret i64 %boxed
}

define i32 @main() nounwind {
  %boxed = call i64 @boxed()
  %tag = lshr i64 %boxed, 48
  %low = trunc i64 %tag to i32
  ret i32 %low
}
