; test: opt -passes=coro-early,coro-split,coro-cleanup
; The slots whose names start with `stack` stay there. %first and %second share their bytes.
@kept = global ptr null
@out = global i32 0

define void @keep(ptr %p) {
  store ptr %p, ptr @kept
  ret void
}

define ptr @fill(ptr %p) {
  store i32 1, ptr %p
  ret ptr %p
}

define void @add(ptr %p) {
  %value = load i32, ptr %p
  %old = load i32, ptr @out
  %new = add i32 %old, %value
  store i32 %new, ptr @out
  ret void
}

define ptr @slots(ptr byval(i32) %copied) presplitcoroutine {
entry:
  %early = alloca [2 x i32]
  %first = alloca i32
  %second = alloca i32
  %stack.ended = alloca i32
  %stack.not_kept = alloca i32
  %stack.overwritten = alloca i32
  %stack.marked = alloca i32, !coro.outside.frame !{}
  %within = getelementptr i32, ptr %early, i64 1
  store i32 100, ptr %within
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %stack.ended)
  call void @keep(ptr %stack.ended)
  call void @llvm.lifetime.end.p0(ptr %stack.ended)
  call void @keep(ptr %stack.marked)
  call ptr @fill(ptr %stack.not_kept)
  call void @llvm.lifetime.start.p0(ptr %stack.overwritten)
  store i32 0, ptr %stack.overwritten
  call void @llvm.lifetime.start.p0(ptr %first)
  store i32 20, ptr %first
  call void @keep(ptr %first)
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %one  i8 1, label %abandon ]
abandon:
  call void @llvm.lifetime.end.p0(ptr %first)
  br label %release
one:
  %escaped = load ptr, ptr @kept
  call void @add(ptr %escaped)
  call void @llvm.lifetime.end.p0(ptr %first)
  store i32 3, ptr %stack.overwritten
  call void @add(ptr %stack.overwritten)
  call void @llvm.lifetime.end.p0(ptr %stack.overwritten)
  br label %between
between:
  call void @llvm.lifetime.start.p0(ptr %second)
  %returned = call ptr @fill(ptr %second)
  %b = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %b, label %return [ i8 0, label %two  i8 1, label %release ]
two:
  call void @add(ptr %returned)
  call void @llvm.lifetime.end.p0(ptr %second)
  call void @add(ptr %within)
  call void @add(ptr %copied)
  br label %release
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %argument = alloca i32
  store i32 4000, ptr %argument
  %handle = call ptr @slots(ptr byval(i32) %argument)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  %out = load i32, ptr @out
  %is_wrong = icmp ne i32 %out, 4124
  %wrong = zext i1 %is_wrong to i32
  ret i32 %wrong
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
