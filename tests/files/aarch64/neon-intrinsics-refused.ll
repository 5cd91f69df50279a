; test: llc -mtriple=aarch64-linux-gnu -mcpu=cortex-a53

define <4 x i32> @lacks_feature(<4 x i32> %t, <16 x i8> %a) {
  %r = call <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %t, <16 x i8> %a, <16 x i8> %a)
  ret <4 x i32> %r
}

define <4 x half> @lacks_halves(<4 x half> %a) {
  %r = call <4 x half> @llvm.aarch64.neon.frecpe.v4f16(<4 x half> %a)
  ret <4 x half> %r
}

define <8 x i8> @shifts_too_far(<8 x i16> %a) {
  %r = call <8 x i8> @llvm.aarch64.neon.sqshrn.v8i8(<8 x i16> %a, i32 9)
  ret <8 x i8> %r
}

define void @lane_is_no_constant(<4 x i32> %a, i64 %lane, ptr %p) {
  call void @llvm.aarch64.neon.st2lane.v4i32.p0(<4 x i32> %a, <4 x i32> %a, i64 %lane, ptr %p)
  ret void
}

define <2 x i64> @no_such_arrangement(<2 x i64> %a) {
  %r = call <2 x i64> @llvm.aarch64.neon.shadd.v2i64(<2 x i64> %a, <2 x i64> %a)
  ret <2 x i64> %r
}

define <4 x i32> @too_few_arguments(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.aarch64.neon.addp.v4i32(<4 x i32> %a)
  ret <4 x i32> %r
}

define <4 x float> @later_extension(<4 x float> %a) {
  %r = call <4 x float> @llvm.aarch64.neon.famax.v4f32(<4 x float> %a, <4 x float> %a)
  ret <4 x float> %r
}
