; test: opt -passes=coro-early,coro-split,coro-cleanup
; The allocator gives 16 bytes of alignment, so the frame starts further in. The memory's own address is freed.
define ptr @realigned() presplitcoroutine {
entry:
  %promise = alloca i64, align 64
  %small = alloca i8
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i8 1, ptr %small
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %next  i8 1, label %release ]
next:
  %value = load i8, ptr %small
  br label %release
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

; Here the front end passes the alignment on.
define ptr @asks() presplitcoroutine {
entry:
  %promise = alloca i64, align 64
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %align = call i64 @llvm.coro.align.i64()
  %memory = call ptr @aligned_alloc(i64 %align, i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %release  i8 1, label %release ]
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @realigned()
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 64, i1 false)
  store i64 1, ptr %promise, align 64
  %address = ptrtoint ptr %promise to i32
  call void @llvm.coro.resume(ptr %handle)
  %wrong = and i32 %address, 63
  ret i32 %wrong
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare ptr @llvm.coro.promise(ptr, i32, i1) nounwind
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.align.i64() nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
declare ptr @aligned_alloc(i64, i64)
