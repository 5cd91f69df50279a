; test: check
; The pairs named "wrong" are refuted.

@g = global i8 0

declare void @use()
declare void @pure() memory(none) nounwind willreturn

define i32 @src_forward(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt_forward(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret i32 %x
}

define i8 @src_wrong_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt_wrong_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define i8 @src_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

define void @src_memset(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

define void @tgt_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 false)
  ret void
}

define i8 @src_wrong_speculation(ptr %p, i1 noundef %c) {
  br i1 %c, label %read, label %skip
read:
  %r = load i8, ptr %p
  ret i8 %r
skip:
  ret i8 0
}

define i8 @tgt_wrong_speculation(ptr %p, i1 noundef %c) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

define void @src_wrong_dead_store() {
  store i8 1, ptr @g
  call void @use()
  store i8 2, ptr @g
  ret void
}

define void @tgt_wrong_dead_store() {
  call void @use()
  store i8 2, ptr @g
  ret void
}

define void @src_dead_store() {
  store i8 1, ptr @g
  call void @pure()
  store i8 2, ptr @g
  ret void
}

define void @tgt_dead_store() {
  store i8 2, ptr @g
  ret void
}
