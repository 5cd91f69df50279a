; test: opt -passes=coro-early,coro-split,coro-cleanup
; The index is stored before each await. The transfer is a jump in the parts, and an exception makes the coroutine done.
@local = thread_local global i32 0

define ptr @awaits(ptr %awaiter) presplitcoroutine personality ptr null {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %before = call ptr @llvm.threadlocal.address.p0(ptr @local)
  %frame = call ptr @llvm.coro.frame()
  %save = call token @llvm.coro.save(ptr null)
  %suspends = call i1 @llvm.coro.await.suspend.bool(ptr %awaiter, ptr %frame, ptr @decide)
  br i1 %suspends, label %waits, label %next
waits:
  %a = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %a, label %return [ i8 0, label %next  i8 1, label %release ]
next:
  %after = call ptr @llvm.threadlocal.address.p0(ptr @local)
  store ptr %before, ptr %after
  %last = call token @llvm.coro.save(ptr null)
  invoke void @llvm.coro.await.suspend.handle(ptr %awaiter, ptr %handle, ptr @choose) to label %final unwind label %pad
final:
  %b = call i8 @llvm.coro.suspend(token %last, i1 true)
  switch i8 %b, label %return [ i8 0, label %release  i8 1, label %release ]
pad:
  %caught = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %is_in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %is_in_ramp, label %give_up, label %unwind
give_up:
  call void @free(ptr %memory)
  br label %unwind
unwind:
  resume { ptr, i32 } %caught
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare i1 @llvm.coro.await.suspend.bool(ptr, ptr, ptr)
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare ptr @llvm.coro.frame() nounwind
declare i1 @llvm.coro.is_in_ramp() nounwind
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare token @llvm.coro.save(ptr) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
declare i1 @decide(ptr, ptr)
declare ptr @choose(ptr, ptr)
