; A module that names no CPU and no features, and calls one of MVE's intrinsics, asks for MVE. A chosen CPU still decides.
; test: llc
; test: llc -mcpu=cortex-m4

target triple = "thumbv8.1m.main-none-eabihf"

define void @clear(ptr %p, i32 %count) nounwind {
  %lanes = call <4 x i1> @llvm.arm.mve.vctp32(i32 %count)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> zeroinitializer, ptr align 4 %p, <4 x i1> %lanes)
  ret void
}
