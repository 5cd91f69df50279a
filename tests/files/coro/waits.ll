; test: opt -passes=licm,gvn,inline,function-attrs
; Before the split, no store sinks to where the frame may be gone, no address of a thread is reused, and nothing is inlined.
@local = thread_local global i32 0

define internal ptr @loops() presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  store i32 1, ptr %slot
  %address = call ptr @llvm.threadlocal.address.p0(ptr @local)
  store i32 1, ptr %address
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %loop  i8 1, label %release ]
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

define ptr @caller() {
  %handle = call ptr @loops()
  ret ptr %handle
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
