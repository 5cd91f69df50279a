; test: llc
; The inline copies and fills each end in a TokenFactor, nested
; inside the next. Once they are flattened and their users revisited, the zero fill of %dst is dead
; (the copy overwrites it) and the four byte stores merge. On x86-64: one 16-byte load, one 16-byte
; store and one 32-bit store.
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

@template = external dso_local constant [16 x i8], align 16

define void @refill(ptr noalias align 16 %dst) {
  call void @llvm.memset.p0.i64(ptr align 16 %dst, i8 0, i64 16, i1 false)
  %tag0 = getelementptr inbounds i8, ptr %dst, i64 16
  %tag1 = getelementptr inbounds i8, ptr %dst, i64 17
  %tag2 = getelementptr inbounds i8, ptr %dst, i64 18
  %tag3 = getelementptr inbounds i8, ptr %dst, i64 19
  store i8 1, ptr %tag0, align 16
  store i8 2, ptr %tag1
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %dst, ptr align 16 @template, i64 16, i1 false)
  store i8 3, ptr %tag2, align 2
  store i8 4, ptr %tag3
  ret void
}
