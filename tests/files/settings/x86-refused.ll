; What the features or the address space rule out is an error, where any code would be wrong.
; test: llc

define double @float_without_sse(double %x) "target-features"="-sse" {
  ret double %x
}

define void @copy_in_segment(ptr addrspace(256) %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.p256.p0.i64(ptr addrspace(256) %to, ptr %from, i64 %size, i1 false)
  ret void
}
