; test: llc
define void @bytes_of_one_value(ptr %p, i16 %x) {
  %low = trunc i16 %x to i8
  %shifted = lshr i16 %x, 8
  %high = trunc i16 %shifted to i8
  %next = getelementptr i8, ptr %p, i64 1
  store i8 %high, ptr %next
  store i8 %low, ptr %p
  ret void
}

define void @copied_pair(ptr noalias %to, ptr %from) {
  %from1 = getelementptr i64, ptr %from, i64 1
  %to1 = getelementptr i64, ptr %to, i64 1
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %b = load i64, ptr %from1
  store i64 %b, ptr %to1
  ret void
}

; The first store may change what the second load reads.
define void @copied_pair_may_overlap(ptr %to, ptr %from) {
  %from1 = getelementptr i64, ptr %from, i64 1
  %to1 = getelementptr i64, ptr %to, i64 1
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %b = load i64, ptr %from1
  store i64 %b, ptr %to1
  ret void
}

define void @volatile_stays_apart(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  store volatile i8 1, ptr %p
  store volatile i8 2, ptr %next
  ret void
}

define i8 @forwarded_then_dead(ptr %p, i32 %x) {
  %third = getelementptr i8, ptr %p, i64 2
  store i32 %x, ptr %p
  %byte = load i8, ptr %third
  store i32 0, ptr %p
  ret i8 %byte
}

; The load through %q may read the first store.
define i32 @read_in_between(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %seen = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %seen
}

; A copy may be onto itself, and so reads the store before it.
define void @copy_onto_itself(ptr %p, ptr %q) {
  store i64 1, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
