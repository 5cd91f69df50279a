; test: opt -passes=inline
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.va_start.p0(ptr)

define void @marked() noinline {
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @jumps_back(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  ret void
}

define void @variadic(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list)
  ret void
}

define void @recursive() {
  call void @recursive()
  ret void
}

define void @needs_avx() "target-features"="+avx" {
  ret void
}

define void @caller(ptr %p) {
  call void @marked()
  call void @replaceable()
  call void @jumps_back(ptr %p)
  call void (ptr, ...) @variadic(ptr %p, i32 1)
  call void @recursive()
  call void @needs_avx()
  ret void
}
