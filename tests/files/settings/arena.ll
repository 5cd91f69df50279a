; BPF reaches an arena through a cast, and keeps its variables in a section of their own.
; test: llc -mtriple=bpfel -mcpu=v4

@counter = addrspace(1) global i32 0

define ptr @bump(ptr addrspace(1) %p) {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %v = load i32, ptr addrspace(1) %field
  store i32 %v, ptr addrspace(1) @counter
  %r = addrspacecast ptr addrspace(1) %p to ptr
  ret ptr %r
}
