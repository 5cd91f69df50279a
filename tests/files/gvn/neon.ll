; test: opt -passes=early-cse,gvn,instcombine
; NEON's intrinsics compute, or touch only what their pointer is based on.

define <4 x i32> @merged_and_deleted(<4 x i32> %a, ptr %p) {
  %x = call <4 x i32> @llvm.aarch64.neon.sqneg.v4i32(<4 x i32> %a)
  store i32 0, ptr %p
  %y = call <4 x i32> @llvm.aarch64.neon.sqneg.v4i32(<4 x i32> %a)
  %unused = call { <4 x i32>, <4 x i32> } @llvm.aarch64.neon.ld2.v4i32.p0(ptr %p)
  %sum = add <4 x i32> %x, %y
  ret <4 x i32> %sum
}

define i32 @store_of_a_list(<4 x i32> %a, ptr noalias %p, ptr noalias %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  call void @llvm.aarch64.neon.st2.v4i32.p0(<4 x i32> %a, <4 x i32> %a, ptr %p)
  %overwritten = load i32, ptr %p
  %known = load i32, ptr %q
  %sum = add i32 %overwritten, %known
  ret i32 %sum
}
