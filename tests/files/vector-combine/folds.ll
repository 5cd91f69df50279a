; test: opt -passes=vector-combine -mtriple=x86_64-linux-gnu -mcpu=x86-64-v2

define i32 @extract_once(<4 x i32> %v, <4 x i32> %w) {
  %a = extractelement <4 x i32> %v, i64 2
  %b = extractelement <4 x i32> %w, i64 2
  %r = add nsw i32 %a, %b
  ret i32 %r
}

; Another lane of the divisor may be zero.
define i32 @division_stays(<4 x i32> %v, <4 x i32> %w) {
  %a = extractelement <4 x i32> %v, i64 2
  %b = extractelement <4 x i32> %w, i64 2
  %r = udiv i32 %a, %b
  ret i32 %r
}

define <4 x i32> @insert_once(i32 %x, i32 %y) {
  %v = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %x, i64 1
  %w = insertelement <4 x i32> splat (i32 10), i32 %y, i64 1
  %r = sub <4 x i32> %v, %w
  ret <4 x i32> %r
}

define i32 @reduce_once(<4 x i32> %v, <4 x i32> %w) {
  %a = call i32 @llvm.vector.reduce.add(<4 x i32> %v)
  %b = call i32 @llvm.vector.reduce.add(<4 x i32> %w)
  %r = add nsw i32 %a, %b
  ret i32 %r
}

; These reductions have a fixed order.
define float @ordered_sums_stay(<4 x float> %v, <4 x float> %w) {
  %a = call float @llvm.vector.reduce.fadd(float -0.0, <4 x float> %v)
  %b = call float @llvm.vector.reduce.fadd(float -0.0, <4 x float> %w)
  %r = fadd reassoc nsz float %a, %b
  ret float %r
}

define i32 @reduce_narrow(<8 x i16> %v) {
  %wide = zext <8 x i16> %v to <8 x i32>
  %r = call i32 @llvm.vector.reduce.xor(<8 x i32> %wide)
  ret i32 %r
}

define float @reduce_in_order(<4 x float> %v) {
  %w = shufflevector <4 x float> %v, <4 x float> poison, <4 x i32> <i32 3, i32 1, i32 0, i32 2>
  %r = call reassoc float @llvm.vector.reduce.fadd(float 1.0, <4 x float> %w)
  ret float %r
}

define <4 x float> @shuffle_once(<4 x float> %v, <4 x float> %w) {
  %a = shufflevector <4 x float> %v, <4 x float> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %r = shufflevector <4 x float> %a, <4 x float> %w, <4 x i32> <i32 0, i32 3, i32 5, i32 4>
  ret <4 x float> %r
}

; The two halves are one operation on the whole, with the flags of both.
define <4 x i32> @shuffle_operands(<4 x i32> %v) {
  %low = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %high = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %a = add nuw nsw <2 x i32> %low, <i32 1, i32 2>
  %b = add nsw <2 x i32> %high, <i32 3, i32 4>
  %r = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i32> %r
}

define <4 x i32> @load_whole(ptr dereferenceable(16) %p) {
  %x = load i32, ptr %p
  %r = insertelement <4 x i32> poison, i32 %x, i64 0
  ret <4 x i32> %r
}

define <4 x i32> @too_few_bytes(ptr dereferenceable(15) %p) {
  %x = load i32, ptr %p
  %r = insertelement <4 x i32> poison, i32 %x, i64 0
  ret <4 x i32> %r
}

; The lanes are loaded where the vector was, before the store.
define i32 @load_lanes(ptr %p, ptr %q) {
  %v = load <4 x i32>, ptr %p
  store i32 0, ptr %q
  %a = extractelement <4 x i32> %v, i64 1
  %b = extractelement <4 x i32> %v, i64 2
  %r = udiv i32 %a, %b
  ret i32 %r
}

define void @store_lane(ptr %p, i32 %x, i64 noundef %any) {
  %lane = and i64 %any, 3
  %v = load <4 x i32>, ptr %p
  %w = insertelement <4 x i32> %v, i32 %x, i64 %lane
  store <4 x i32> %w, ptr %p
  ret void
}

; A poison lane number would make the address poison.
define void @lane_may_be_poison(ptr %p, i32 %x, i64 %any) {
  %lane = and i64 %any, 3
  %v = load <4 x i32>, ptr %p
  %w = insertelement <4 x i32> %v, i32 %x, i64 %lane
  store <4 x i32> %w, ptr %p
  ret void
}

define void @store_between(ptr %p, ptr %q, i32 %x) {
  %v = load <4 x i32>, ptr %p
  store i32 0, ptr %q
  %w = insertelement <4 x i32> %v, i32 %x, i64 1
  store <4 x i32> %w, ptr %p
  ret void
}
