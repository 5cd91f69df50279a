; Under ssp only a long enough array of bytes gets a guard, and under sspstrong any local whose address is taken.
; Filling 24 bytes of 16 hits the guard, and our own __stack_chk_fail exits.
; test: llc
; exits: 9
declare void @exit(i32)
declare ptr @memset(ptr, i32, i64)

define void @__stack_chk_fail() nounwind {
  call void @exit(i32 9)
  unreachable
}

define void @unguarded() nounwind ssp {
  %word = alloca i64
  call ptr @memset(ptr %word, i32 0, i64 8)
  ret void
}

define void @guarded() nounwind sspstrong {
  %word = alloca i64
  call ptr @memset(ptr %word, i32 0, i64 8)
  ret void
}

define i32 @main(i32 %one) nounwind ssp {
  %buffer = alloca [16 x i8], align 8
  %wide = zext i32 %one to i64
  %size = add i64 %wide, 23
  call ptr @memset(ptr %buffer, i32 1, i64 %size)
  ret i32 0
}
