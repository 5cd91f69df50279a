; test: opt -passes=coro-early
; test: opt -passes=coro-early,coro-cleanup
define i1 @operate(ptr %handle) personality ptr null {
  call void @llvm.coro.resume(ptr %handle)
  %done = call i1 @llvm.coro.done(ptr %handle)
  invoke void @llvm.coro.destroy(ptr %handle) to label %next unwind label %pad
next:
  ret i1 %done
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; The promise follows the two addresses, or the padding that its alignment asks for.
define ptr @promises(ptr %handle) noinline optnone {
  %near = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
  %other = load ptr, ptr %near
  %back = call ptr @llvm.coro.promise(ptr %other, i32 64, i1 true)
  call void @llvm.coro.resume(ptr %back)
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}

declare ptr @llvm.coro.noop() nounwind
declare ptr @llvm.coro.promise(ptr, i32, i1) nounwind
declare i1 @llvm.coro.done(ptr) nounwind
declare void @llvm.coro.destroy(ptr)
declare void @llvm.coro.resume(ptr)
