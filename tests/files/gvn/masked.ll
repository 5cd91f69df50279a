; test: opt -passes=gvn,dse
; exits: 62
@g = global [4 x i32] zeroinitializer
@h = global [4 x i32] zeroinitializer

define <2 x i32> @same_mask(ptr %p, <2 x i1> %mask) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 1, i32 2>, ptr align 4 %p, <2 x i1> %mask)
  %lanes = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> splat (i32 9))
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 3, i32 4>, ptr align 4 %p, <2 x i1> %mask)
  ret <2 x i32> %lanes
}

define <2 x i32> @other_mask(ptr %p, <2 x i1> %mask, <2 x i1> %other) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 5, i32 6>, ptr align 4 %p, <2 x i1> %mask)
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 7, i32 8>, ptr align 4 %p, <2 x i1> %other)
  %lanes = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %lanes
}

; The masked store reaches the first store's bytes but may leave them, and cannot reach the second's.
define i32 @within_the_vector(ptr %p, <2 x i1> %mask) {
  %inside = getelementptr i32, ptr %p, i64 1
  %beyond = getelementptr i32, ptr %p, i64 2
  store i32 10, ptr %inside
  store i32 11, ptr %beyond
  call void @llvm.masked.store.v2i32.p0(<2 x i32> zeroinitializer, ptr align 4 %p, <2 x i1> %mask)
  %unknown = load i32, ptr %inside
  %known = load i32, ptr %beyond
  %sum = add i32 %unknown, %known
  ret i32 %sum
}

define i32 @scatter_keeps_to_its_object(<2 x i64> %indices) {
  store i32 12, ptr @g
  store i32 13, ptr @h
  %targets = getelementptr i32, ptr @g, <2 x i64> %indices
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> splat (i32 1), <2 x ptr> align 4 %targets, <2 x i1> splat (i1 true))
  %unknown = load i32, ptr @g
  %known = load i32, ptr @h
  %sum = add i32 %unknown, %known
  ret i32 %sum
}

define <2 x i32> @gather_keeps_to_its_object(<2 x i64> %indices) {
  store i32 6, ptr @g
  store i32 15, ptr @h
  %sources = getelementptr i32, ptr @g, <2 x i64> %indices
  %lanes = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %sources, <2 x i1> splat (i1 true), <2 x i32> poison)
  store i32 0, ptr @g
  store i32 0, ptr @h
  ret <2 x i32> %lanes
}

define i32 @main() {
  %a = call <2 x i32> @same_mask(ptr @g, <2 x i1> <i1 true, i1 false>)
  %b = call <2 x i32> @other_mask(ptr @g, <2 x i1> <i1 true, i1 false>, <2 x i1> <i1 false, i1 true>)
  %c = call i32 @within_the_vector(ptr @g, <2 x i1> <i1 true, i1 false>)
  %d = call i32 @scatter_keeps_to_its_object(<2 x i64> <i64 0, i64 1>)
  %e = call <2 x i32> @gather_keeps_to_its_object(<2 x i64> zeroinitializer)
  %ab = add <2 x i32> %a, %b
  %abe = add <2 x i32> %ab, %e
  %lanes = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %abe)
  %cd = add i32 %c, %d
  %all = add i32 %lanes, %cd
  ret i32 %all
}
