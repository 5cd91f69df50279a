; test: opt -passes=instcombine
declare ptr @calloc(i64, i64)
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare ptr @take(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") "alloc-family"="pool"
declare void @give_back(ptr allocptr, i64) allockind("free") "alloc-family"="pool"
declare i32 @personality(...)

define i1 @resized() {
  %p = call ptr @calloc(i64 2, i64 4)
  %q = call ptr @realloc(ptr %p, i64 16)
  %failed = icmp eq ptr %q, null
  call void @free(ptr %q)
  ret i1 %failed
}

define i1 @own_allocator() {
  %p = call ptr @take(i64 4, i64 4)
  %failed = icmp eq ptr %p, null
  call void @give_back(ptr %p, i64 4)
  ret i1 %failed
}

define void @other_family() {
  %p = call ptr @take(i64 4, i64 4)
  call void @free(ptr %p)
  ret void
}

define void @invoked() personality ptr @personality {
  %p = invoke ptr @_Znwm(i64 4) builtin to label %made unwind label %pad
made:
  store i32 1, ptr %p
  call void @_ZdlPvm(ptr %p, i64 4) builtin
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define void @called_by_name() {
  %p = call ptr @_Znwm(i64 4)
  call void @_ZdlPvm(ptr %p, i64 4)
  ret void
}

define ptr @zeroed(i64 %n) {
  %p = call ptr @malloc(i64 %n)
  %failed = icmp eq ptr %p, null
  br i1 %failed, label %end, label %fill
fill:
  call void @llvm.memset(ptr %p, i8 0, i64 %n, i1 false)
  br label %end
end:
  ret ptr %p
}

define ptr @written_before_it_is_zeroed(i64 %n) {
  %p = call ptr @malloc(i64 %n)
  store i8 1, ptr %p
  call void @llvm.memset(ptr %p, i8 0, i64 %n, i1 false)
  ret ptr %p
}
