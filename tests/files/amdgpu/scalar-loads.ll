; Flat pointers get their address space, and a uniform load is scalar only while no store can have reached its memory.
; test: llc -stop-after=amdgpu-annotate-uniform
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @loads(ptr %out, ptr %in, ptr noalias %apart) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr %in, i32 %lane
  %divergent = load i32, ptr %own
  %before = load i32, ptr %in
  %first = add i32 %divergent, %before
  store i32 %first, ptr %out
  %after = load i32, ptr %in
  %untouched = load i32, ptr %apart
  %second = add i32 %after, %untouched
  store i32 %second, ptr %out
  ret void
}

define i32 @mixed(i1 %which, ptr addrspace(3) %shared, ptr addrspace(1) %global) {
  %a = addrspacecast ptr addrspace(3) %shared to ptr
  %b = addrspacecast ptr addrspace(1) %global to ptr
  %either = select i1 %which, ptr %a, ptr %b
  %value = load i32, ptr %either
  ret i32 %value
}
