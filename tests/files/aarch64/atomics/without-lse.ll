; test: llc -mtriple=aarch64-linux-gnu
define i8 @signed_maximum(ptr %p, i8 %value) nounwind {
  %old = atomicrmw max ptr %p, i8 %value acquire
  ret i8 %old
}

define i64 @exchange(ptr %p, i64 %expected, i64 %new) nounwind {
  %pair = cmpxchg ptr %p, i64 %expected, i64 %new seq_cst seq_cst
  %old = extractvalue { i64, i1 } %pair, 0
  ret i64 %old
}

define i128 @pair(ptr %p) nounwind {
  %value = load atomic i128, ptr %p acquire, align 16
  ret i128 %value
}

define i32 @by_helper(ptr %p, i32 %mask) nounwind "target-features"="+outline-atomics" {
  %old = atomicrmw and ptr %p, i32 %mask release
  ret i32 %old
}

define i32 @lse_needs_no_helper(ptr %p, i32 %mask) nounwind "target-features"="+outline-atomics,+lse" {
  %old = atomicrmw and ptr %p, i32 %mask release
  ret i32 %old
}
