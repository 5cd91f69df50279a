; test: check --strict
; Each source may break a promise of its own, so nothing that a target does refutes it.

@slot = global ptr null

declare void @any()
declare void @use(ptr)
declare ptr @find(ptr) nounwind willreturn memory(argmem: read)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @vote() convergent nounwind willreturn memory(none)
declare void @throws(i32) willreturn memory(none)
declare i64 @strlen(ptr)

define i8 @src_tail_copy(ptr %p) {
  %a = alloca i8
  store i8 1, ptr %a
  tail call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 1, i1 false)
  ret i8 1
}
define i8 @tgt_tail_copy(ptr %p) {
  ret i8 2
}

define i64 @src_tail_strlen() {
  %a = alloca i8
  store i8 0, ptr %a
  %r = tail call i64 @strlen(ptr %a)
  ret i64 %r
}
define i64 @tgt_tail_strlen() {
  ret i64 2
}

define void @src_tail_escaped() {
  %a = alloca i8
  store ptr %a, ptr @slot
  store i8 1, ptr %a
  tail call void @any()
  ret void
}
define void @tgt_tail_escaped() {
  %a = alloca i8
  store ptr %a, ptr @slot
  store i8 2, ptr %a
  tail call void @any()
  ret void
}

define i64 @src_address(ptr captures(none) %p) {
  %r = ptrtoint ptr %p to i64
  ret i64 %r
}
define i64 @tgt_address(ptr captures(none) %p) {
  ret i64 0
}

define i1 @src_comparison(ptr captures(none) %p, ptr %q) {
  %r = icmp eq ptr %p, %q
  ret i1 %r
}
define i1 @tgt_comparison(ptr captures(none) %p, ptr %q) {
  ret i1 false
}

define void @src_provenance(ptr captures(address) %p) {
  store ptr %p, ptr @slot
  ret void
}
define void @tgt_provenance(ptr captures(address) %p) {
  ret void
}

define i8 @src_byval(ptr byval(i8) %p) memory(read) {
  store i8 1, ptr %p
  ret i8 1
}
define i8 @tgt_byval(ptr byval(i8) %p) memory(read) {
  ret i8 2
}

define void @src_copy_reads(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 1, i1 false) memory(none)
  ret void
}
define void @tgt_copy_reads(ptr %p, ptr %q) {
  ret void
}
