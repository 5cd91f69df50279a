; test: opt -passes=coro-early,coro-split,coro-cleanup
; %step, %count and %total are needed after a suspend. %unneeded and %double are not.
@out = global i32 0

define ptr @sums(i32 %step, i32 %unneeded) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 %unneeded, ptr @out
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %again ]
  %double = shl i32 %count, 1
  %total = add i32 %double, 1
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %return [ i8 0, label %middle  i8 1, label %release ]
middle:
  store i32 %total, ptr @out
  ; No switch follows this one.
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  %is_suspended = icmp slt i8 %second, 0
  br i1 %is_suspended, label %return, label %woken
woken:
  %is_resumed = icmp eq i8 %second, 0
  br i1 %is_resumed, label %again, label %release
again:
  %next = add i32 %count, %step
  br label %loop
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @sums(i32 5, i32 0)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  %out = load i32, ptr @out
  %wrong = sub i32 %out, 11
  ret i32 %wrong
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare void @llvm.coro.destroy(ptr)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
