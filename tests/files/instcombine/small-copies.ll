; test: opt -passes=instcombine

@word = constant i32 7

define void @one_byte(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 1, i1 false)
  ret void
}

define void @constant(ptr %to) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr @word, i64 4, i1 false)
  ret void
}

; As an `i32`, one poison byte would spoil the other three.
define void @may_be_partly_poison(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
