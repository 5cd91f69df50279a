; test: llc -mtriple=arm64-apple-macosx14
define ptr @kept(ptr %object) nounwind {
  %pool = call ptr @llvm.objc.autoreleasePoolPush()
  %retained = call ptr @llvm.objc.retain(ptr %object)
  call void (...) @llvm.objc.clang.arc.use(ptr %retained)
  %status = call i32 @llvm.objc.sync.exit(ptr %retained)
  call void @llvm.objc.autoreleasePoolPop(ptr %pool)
  ret ptr %retained
}

declare ptr @llvm.objc.autoreleasePoolPush()
declare void @llvm.objc.autoreleasePoolPop(ptr)
declare ptr @llvm.objc.retain(ptr)
declare i32 @llvm.objc.sync.exit(ptr)
declare void @llvm.objc.clang.arc.use(...)
