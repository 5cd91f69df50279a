; test: opt -passes=early-cse,gvn,dse,simplifycfg<hoist-common-insts>
; What the declarations claim is ignored.
declare void @llvm.amdgcn.s.barrier() nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.ballot.i32(i1)
declare i32 @llvm.amdgcn.not.yet.invented() nounwind willreturn speculatable memory(none)
declare i32 @llvm.amdgcn.workitem.id.x()

define i32 @fence(ptr noalias %p) {
  store i32 1, ptr %p
  fence acq_rel
  %v = load i32, ptr %p
  store i32 2, ptr %p
  ret i32 %v
}

define i32 @barrier(ptr noalias readonly %p) {
  %a = load i32, ptr %p
  call void @llvm.amdgcn.s.barrier() memory(none)
  %b = load i32, ptr %p
  %r = sub i32 %a, %b
  ret i32 %r
}

define i32 @atomic(ptr noalias %p, ptr %flag) {
  store i32 1, ptr %p
  %old = atomicrmw xchg ptr %flag, i32 1 seq_cst
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @nobody_else_has_a_slot() {
  %p = alloca i32
  store i32 1, ptr %p
  fence seq_cst
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @each_side_votes(i1 %c) {
  br i1 %c, label %left, label %right
left:
  %a = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  ret i32 %a
right:
  %b = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  ret i32 %b
}

define void @only_the_known_goes() {
  call i32 @llvm.amdgcn.not.yet.invented()
  call i32 @llvm.amdgcn.workitem.id.x()
  ret void
}

declare void @synchronise() nounwind willreturn

define amdgpu_kernel void @any_call_in_a_kernel(ptr noalias %p) {
  store i32 1, ptr %p
  call void @synchronise()
  store i32 2, ptr %p
  ret void
}
