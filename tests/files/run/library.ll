; test: run
; test: run --max-steps 2
; The status is the one given to exit, or 125 at the limit.

@format = constant [20 x i8] c"%-4s|%5.2f|%#x|%lu\0A\00"
@text = constant [3 x i8] c"hi\00"

declare i32 @printf(ptr, ...)
declare i64 @strlen(ptr)
declare double @sqrt(double)
declare void @exit(i32)

define i32 @main() {
  %length = call i64 @strlen(ptr @text)
  %root = call double @sqrt(double 2.0)
  call i32 (ptr, ...) @printf(ptr @format, ptr @text, double %root, i32 255, i64 %length)
  call void @exit(i32 3)
  unreachable
}
