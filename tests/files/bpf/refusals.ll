; test: llc -mtriple=bpfel -mcpu=v3
declare void @use(ptr)
declare void @six(i64, i64, i64, i64, i64, i64)
declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32, i32)

define void @large_frame() {
  %small = alloca i64
  %large = alloca [505 x i8]
  call void @use(ptr %small)
  call void @use(ptr %large)
  ret void
}

define void @sixth_argument() {
  call void @six(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6)
  ret void
}

define i64 @sixth_parameter(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f) {
  ret i64 %f
}

define float @floats(float %x) {
  %r = fmul float %x, %x
  ret float %r
}

define void @dynamic_alloca(i64 %n) {
  %p = alloca i8, i64 %n
  call void @use(ptr %p)
  ret void
}

define i32 @signed_division(i32 %a, i32 %b) {
  %r = sdiv i32 %a, %b
  ret i32 %r
}

define ptr @relocated(ptr %p) {
  %field = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32, i32 }) %p, i32 1, i32 1)
  ret ptr %field
}

define void @copy_of_unknown_length(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret void
}
