; test: opt -passes=coro-early,coro-split,cgscc(inline,coro-elide,inline,sroa,simplifycfg,function-attrs),coro-cleanup,globaldce
; test: llc
define internal ptr @count(i32 %limit) presplitcoroutine {
entry:
  %promise = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  br i1 %needs_memory, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %new = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %new, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %number = phi i32 [ 0, %begin ], [ %next, %again ]
  %has_more = icmp slt i32 %number, %limit
  br i1 %has_more, label %yield, label %final
yield:
  store i32 %number, ptr %promise
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %again  i8 1, label %release ]
again:
  %next = add nsw i32 %number, 1
  br label %loop
final:
  %b = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %b, label %return [ i8 0, label %release  i8 1, label %release ]
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

define i32 @sum(i32 %limit) noinline {
entry:
  %handle = call ptr @count(i32 %limit)
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %done = call i1 @llvm.coro.done(ptr %handle)
  br i1 %done, label %exit, label %body
body:
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  %number = load i32, ptr %promise
  %scaled = mul i32 %sum, 3
  %more = add i32 %scaled, %number
  call void @llvm.coro.resume(ptr %handle)
  br label %loop
exit:
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 %sum
}

define i32 @main() {
  %sum = call i32 @sum(i32 7)
  %wrong = sub i32 %sum, 543
  ret i32 %wrong
}

define ptr @escapes(i32 %limit) {
  %handle = call ptr @count(i32 %limit)
  ret ptr %handle
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare ptr @llvm.coro.promise(ptr, i32, i1) nounwind
declare i1 @llvm.coro.done(ptr) nounwind
declare void @llvm.coro.destroy(ptr)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare i1 @llvm.coro.alloc(token) nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
