; test: opt -passes=function-attrs
; exits: 24
; function-attrs: a violated range, nonnull, align or nofpclass return attribute yields poison, so no
; @maybe_* function may gain a noundef return (main's unused calls would become undefined behaviour).
; @always_digit provably meets its range and should gain noundef. main exits with 24.
@bytes = global [32 x i8] zeroinitializer, align 16

define range(i8 0, 10) i8 @maybe_digit(i8 noundef %c) noinline {
  %d = xor i8 %c, 48
  ret i8 %d
}

define nonnull ptr @maybe_found(i1 noundef %hit) noinline {
  %p = select i1 %hit, ptr @bytes, ptr null
  ret ptr %p
}

define align 16 ptr @maybe_aligned(ptr noundef %base, i64 noundef %skip) noinline {
  %p = getelementptr i8, ptr %base, i64 %skip
  ret ptr %p
}

define nofpclass(nan) double @maybe_ratio(double noundef %a, double noundef %b) noinline {
  %q = fdiv double %a, %b
  ret double %q
}

define range(i8 0, 10) i8 @always_digit(i8 noundef %c) noinline {
  %d = and i8 %c, 7
  ret i8 %d
}

define i32 @main() {
  %u1 = call i8 @maybe_digit(i8 120)
  %u2 = call ptr @maybe_found(i1 false)
  %u3 = call ptr @maybe_aligned(ptr @bytes, i64 3)
  %u4 = call double @maybe_ratio(double 0.0, double 0.0)
  %d = call i8 @always_digit(i8 12)
  %w = zext i8 %d to i32
  %code = add i32 %w, 20
  ret i32 %code
}
