; test: opt -O0

define void @other_abi(ptr %memory) presplitcoroutine {
  call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %memory, ptr null, ptr null, ptr null)
  ret void
}

define void @no_id(ptr %memory) presplitcoroutine {
  call i8 @llvm.coro.suspend(token none, i1 false)
  ret void
}

define void @no_begin(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  ret void
}

define void @two_ids(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %other = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  ret void
}

define void @suspends_first(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  call i8 @llvm.coro.suspend(token none, i1 false)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  ret void
}

define void @begins_in_a_loop(ptr %memory, i1 %c) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br label %loop
loop:
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call i8 @llvm.coro.suspend(token none, i1 false)
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

define void @varying_finality(ptr %memory, i1 %c) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call i8 @llvm.coro.suspend(token none, i1 %c)
  ret void
}

define void @promise_elsewhere(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr %memory, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  ret void
}

define void @shared_save(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr null)
  call i8 @llvm.coro.suspend(token %save, i1 false)
  call i8 @llvm.coro.suspend(token %save, i1 false)
  br label %exit
exit:
  ret void
}

define void @transfer_alone(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr %memory)
  ret void
}

define void @varying_slot(ptr %memory, i32 %n) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %slot = alloca i8, i32 %n
  call i8 @llvm.coro.suspend(token none, i1 false)
  store volatile i8 0, ptr %slot
  ret void
}

declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare token @llvm.coro.save(ptr) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
