; test: opt -passes=lower-constant-intrinsics
declare void @use(i1, i1, i64, i64, i64, i64)

define void @ask(i32 %x, ptr %unknown, i1 %c) {
  %small = alloca [4 x i8]
  %large = alloca [16 x i8]
  %yes = call i1 @llvm.is.constant.i32(i32 3)
  %no = call i1 @llvm.is.constant.i32(i32 %x)
  %inside = getelementptr i8, ptr %large, i64 6
  %either = select i1 %c, ptr %small, ptr %inside
  %ten = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 false, i1 true, i1 false)
  %four = call i64 @llvm.objectsize.i64.p0(ptr %either, i1 true, i1 true, i1 false)
  %all = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
  %none = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 true, i1 true, i1 false)
  call void @use(i1 %yes, i1 %no, i64 %ten, i64 %four, i64 %all, i64 %none)
  ret void
}
