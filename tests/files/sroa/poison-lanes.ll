; test: opt -passes=sroa
; test: check -passes=sroa
; test: check -passes=gvn
; Bytes that are not whole lanes must not pick up the poison of other lanes.

define i8 @within_a_lane(<4 x i16> %v) {
  %slot = alloca <4 x i16>
  store <4 x i16> %v, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 3
  %r = load i8, ptr %at
  ret i8 %r
}

define i16 @across_lanes(<4 x i16> %v) {
  %slot = alloca <4 x i16>
  store <4 x i16> %v, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 1
  %r = load i16, ptr %at, align 1
  ret i16 %r
}

define <4 x i16> @overwritten(<4 x i16> noundef %v, i16 noundef %x) {
  %slot = alloca <4 x i16>
  %sum = add nuw <4 x i16> %v, splat (i16 1)
  store <4 x i16> %sum, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 1
  store i16 %x, ptr %at, align 1
  %r = load <4 x i16>, ptr %slot
  ret <4 x i16> %r
}

define void @copied_through(ptr noundef %to, ptr noundef %from) {
  %slot = alloca <2 x i16>
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 4, i1 false)
  ret void
}
