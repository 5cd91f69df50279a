; test: opt -passes=lower-expect
define i32 @unlikely(i64 %x) {
  %hint = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %set = icmp ne i64 %hint, 0
  br i1 %set, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}

define i32 @likely_case(i32 %x) {
  %hint = call i32 @llvm.expect.i32(i32 %x, i32 2)
  switch i32 %hint, label %other [ i32 1, label %other
                                   i32 2, label %usual ]
usual:
  ret i32 1
other:
  ret i32 0
}

define i32 @with_probability(i1 %c) {
  %hint = call i1 @llvm.expect.with.probability.i1(i1 %c, i1 true, double 0.75)
  %r = select i1 %hint, i32 1, i32 2
  ret i32 %r
}

declare i64 @llvm.expect.i64(i64, i64)
declare i32 @llvm.expect.i32(i32, i32)
declare i1 @llvm.expect.with.probability.i1(i1, i1, double)
