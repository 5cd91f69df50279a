; test: llc -mtriple=aarch64-linux-gnu -mcpu=apple-m1
define i32 @checksum(i32 %sum, i64 %word) nounwind {
  %r = call i32 @llvm.aarch64.crc32cx(i32 %sum, i64 %word)
  ret i32 %r
}

define void @barriers_and_hints() nounwind {
  call void @llvm.aarch64.dmb(i32 10)
  call void @llvm.aarch64.dsb(i32 15)
  call void @llvm.aarch64.isb(i32 15)
  call void @llvm.aarch64.hint(i32 1)
  call void @llvm.aarch64.hint(i32 20)
  ret void
}

define i32 @exclusive(ptr %p) nounwind {
  %old = call i64 @llvm.aarch64.ldaxr.p0(ptr elementtype(i16) %p)
  %failed = call i32 @llvm.aarch64.stxr.p0(i64 %old, ptr elementtype(i16) %p)
  ret i32 %failed
}

define void @prefetches(ptr %p) nounwind {
  %odd = getelementptr i8, ptr %p, i64 3
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)
  call void @llvm.prefetch.p0(ptr %odd, i32 1, i32 0, i32 1)
  ret void
}

define i64 @registers(i64 %value) nounwind {
  call void @llvm.write_register.i64(metadata !0, i64 %value)
  %stack = call i64 @llvm.read_register.i64(metadata !1)
  ret i64 %stack
}

define i64 @erratum(ptr %p, i64 %a) nounwind "target-features"="+fix-cortex-a53-835769" {
  %b = load i64, ptr %p
  %product = mul i64 %a, %b
  %r = add i64 %product, %a
  ret i64 %r
}

declare i32 @llvm.aarch64.crc32cx(i32, i64)
declare void @llvm.aarch64.dmb(i32)
declare i64 @llvm.aarch64.ldaxr.p0(ptr)

!0 = !{!"3:3:13:0:2"}
!1 = !{!"sp"}
