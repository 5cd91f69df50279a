; test: llc -mtriple=aarch64-linux-gnu -mcpu=apple-m1
define i32 @loads(ptr %p) nounwind {
  %relaxed = load atomic i32, ptr %p monotonic, align 4
  %acquired = load atomic i32, ptr %p acquire, align 4
  %ordered = load atomic i32, ptr %p seq_cst, align 4
  ret i32 %ordered
}

define void @stores_and_fences(ptr %p) nounwind {
  store atomic i8 0, ptr %p monotonic, align 1
  fence acquire
  store atomic i8 0, ptr %p release, align 1
  fence release
  fence syncscope("singlethread") seq_cst
  ret void
}

; `stadd` would not be ordered by the fence.
define void @unused_result(ptr %p) nounwind {
  %old = atomicrmw sub ptr %p, i64 1 release
  fence acquire
  ret void
}

define void @failure_acquires(ptr %p, i16 %expected, i16 %new) nounwind {
  %pair = cmpxchg ptr %p, i16 %expected, i16 %new release acquire
  ret void
}

define void @pair(ptr %from, ptr %to) nounwind {
  %value = load atomic i128, ptr %from seq_cst, align 16
  store atomic i128 %value, ptr %to seq_cst, align 16
  ret void
}
