; test: llc
; exits: 42
%triple = type { i64, i64, i64 }

define internal void @rotated(ptr sret(%triple) %out, ptr byval(%triple) %in) noinline {
  %last = getelementptr i8, ptr %in, i64 16
  %value = load i64, ptr %last
  store i64 0, ptr %last
  store i64 %value, ptr %out
  ret void
}

; One register is left, so the i128 goes on the stack and the last argument takes the register.
define internal i64 @crowded(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i128 %wide, i64 %f) noinline {
  %high = lshr i128 %wide, 64
  %top = trunc i128 %high to i64
  %sum = add i64 %top, %f
  ret i64 %sum
}

define internal i64 @not_a_jump(i64 %x) noinline {
  %r = tail call i64 @crowded(i64 0, i64 0, i64 0, i64 0, i64 0, i128 36893488147419103232, i64 %x)
  ret i64 %r
}

define internal i64 @jump(i64 %x) noinline {
  %r = tail call i64 @not_a_jump(i64 %x)
  ret i64 %r
}

define i32 @main() {
  %in = alloca %triple
  %out = alloca %triple
  store %triple { i64 1, i64 2, i64 20 }, ptr %in
  call void @rotated(ptr sret(%triple) %out, ptr byval(%triple) %in)
  %last = getelementptr i8, ptr %in, i64 16
  %kept = load i64, ptr %last
  %moved = load i64, ptr %out
  %sum = add i64 %kept, %moved
  %total = call i64 @jump(i64 %sum)
  %code = trunc i64 %total to i32
  ret i32 %code
}
