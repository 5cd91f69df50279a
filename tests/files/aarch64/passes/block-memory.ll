; test: llc -mcpu=cortex-a53
; exits: 14
; Copies and fills in line use pairs of q registers, also for a byte that is not a constant and for a local.

define void @fill(ptr %to, i8 %byte) noinline nounwind {
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 66, i1 false)
  ret void
}

define i32 @main() nounwind {
  %first = alloca [66 x i8]
  %second = alloca [66 x i8]
  call void @fill(ptr %first, i8 7)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 66, i1 false)
  %middle = getelementptr i8, ptr %second, i64 37
  %last = getelementptr i8, ptr %second, i64 65
  %a = load volatile i8, ptr %middle
  %b = load volatile i8, ptr %last
  %sum = add i8 %a, %b
  %result = zext i8 %sum to i32
  ret i32 %result
}
