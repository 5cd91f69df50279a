; test: opt -passes=coro-elide -pass-remarks-missed=coro-elide
; test: opt -passes=coro-elide,coro-cleanup
@f.parts = private constant [3 x ptr] [ptr @f.resume, ptr @f.destroy, ptr @f.cleanup]
@large.parts = private constant [3 x ptr] [ptr @large.resume, ptr @f.destroy, ptr @f.cleanup]

; The handle may get out, since the coroutine is gone by the return. The call then is no tail call.
define void @destroyed() {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @f.parts)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %needs_memory)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  tail call void @keep(ptr %handle) nounwind
  %resume = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 0)
  call fastcc void %resume(ptr %handle)
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void
}

define void @on_one_path(i1 %c) {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @f.parts)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %needs_memory)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %c, label %destroys, label %exit
destroys:
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  br label %exit
exit:
  ret void
}

define void @unwinds() {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @f.parts)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %needs_memory)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %handle)
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void
}

define void @starts_again(i1 %c) {
entry:
  br label %loop
loop:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @f.parts)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %needs_memory)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %c, label %loop, label %exit
exit:
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void
}

define void @always_allocates(ptr %memory) {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @f.parts)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void
}

define void @too_large() {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr @large.parts)
  %needs_memory = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %needs_memory)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void
}

define internal fastcc void @f.resume(ptr align 8 dereferenceable(24) %frame) nounwind {
  ret void
}

define internal fastcc void @f.destroy(ptr align 8 dereferenceable(24) %frame) nounwind {
  ret void
}

define internal fastcc void @f.cleanup(ptr align 8 dereferenceable(24) %frame) nounwind {
  ret void
}

define internal fastcc void @large.resume(ptr align 8 dereferenceable(9000) %frame) nounwind {
  ret void
}

declare ptr @llvm.coro.subfn.addr(ptr, i8) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i1 @llvm.coro.alloc(token) nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
declare ptr @allocate_if(i1) nounwind
declare void @keep(ptr)
