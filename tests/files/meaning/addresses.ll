; test: opt -passes=instcombine
target triple = "x86_64-unknown-linux-gnu"

define ptr @loses_its_upper_half(ptr %p) {
  %narrow = addrspacecast ptr %p to ptr addrspace(270)
  %wide = addrspacecast ptr addrspace(270) %narrow to ptr
  ret ptr %wide
}

define ptr addrspace(270) @loses_nothing(ptr addrspace(270) %p) {
  %wide = addrspacecast ptr addrspace(270) %p to ptr
  %narrow = addrspacecast ptr %wide to ptr addrspace(270)
  ret ptr addrspace(270) %narrow
}

define i32 @start_of_a_segment(ptr addrspace(256) %p) {
  store i32 1, ptr addrspace(256) %p
  store i32 2, ptr addrspace(256) addrspacecast (ptr null to ptr addrspace(256))
  %v = load i32, ptr addrspace(256) %p
  ret i32 %v
}

@vectors = external global i32

define i1 @may_lie_at_zero() null_pointer_is_valid {
  %r = icmp eq ptr @vectors, null
  ret i1 %r
}
