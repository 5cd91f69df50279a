; test: llc -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1
; exits: 42
; The pair and the array do not fit the last register of their kinds, so the variable arguments are on the stack too.
define i32 @sum([7 x i64] %words, i128 %pair, [7 x double] %reals, [2 x double] %block, ...) nounwind {
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  %word = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %whole = fptosi double %real to i64
  %sum = add i64 %word, %whole
  %low = trunc i64 %sum to i32
  ret i32 %low
}

define i32 @main() nounwind {
  %sum = call i32 ([7 x i64], i128, [7 x double], [2 x double], ...) @sum([7 x i64] poison, i128 1, [7 x double] poison, [2 x double] zeroinitializer, i64 40, double 2.0)
  ret i32 %sum
}
