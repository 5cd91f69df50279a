define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 32, i1 false)
  %v = load <4 x i32>, ptr %from
  %twice = add <4 x i32> %v, %v
  %rest = getelementptr i8, ptr %to, i64 32
  store <4 x i32> %twice, ptr %rest
  call void @llvm.memset.p0.i64(ptr align 16 %from, i8 0, i64 32, i1 false)
  ret void
}

define double @sum(double %a, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  %b = va_arg ptr %list, double
  %r = fadd double %a, %b
  ret double %r
}
