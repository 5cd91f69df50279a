; test: llc -mcpu=x86-64-v2
; test: llc
define i32 @packed(<8 x i16> %a, <8 x i16> %b, ptr %next) {
  call void @llvm.prefetch.p0(ptr %next, i32 0, i32 3, i32 1)
  %shifted = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %a, i32 300)
  %bytes = call <16 x i8> @llvm.x86.sse2.packsswb.128(<8 x i16> %shifted, <8 x i16> %b)
  %picked = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %bytes, <16 x i8> %bytes)
  %signs = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %picked)
  ret i32 %signs
}

define i64 @spin() {
  call void @llvm.x86.sse2.pause()
  %now = call i64 @llvm.readcyclecounter()
  ret i64 %now
}

declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16>, i32)
declare <16 x i8> @llvm.x86.sse2.packsswb.128(<8 x i16>, <8 x i16>)
declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
declare i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8>)
declare void @llvm.x86.sse2.pause()
declare i64 @llvm.readcyclecounter()
