; test: llc -mcpu=x86-64
; exits: 2
@x = global [2 x i64] [i64 1, i64 2]
@y = global [2 x i64] [i64 1, i64 258]

declare i32 @memcmp(ptr, ptr, i64)

define i1 @adjoining(ptr align 8 dereferenceable(16) %a, ptr align 8 dereferenceable(16) %b) {
f0:
  %pa0 = getelementptr i8, ptr %a, i64 8
  %pb0 = getelementptr i8, ptr %b, i64 8
  %a0 = load i64, ptr %pa0
  %b0 = load i64, ptr %pb0
  %same0 = icmp eq i64 %a0, %b0
  br i1 %same0, label %f1, label %end
f1:
  %pa1 = getelementptr i8, ptr %a, i64 0
  %pb1 = getelementptr i8, ptr %b, i64 0
  %a1 = load i64, ptr %pa1
  %b1 = load i64, ptr %pb1
  %same1 = icmp eq i64 %a1, %b1
  br label %end
end:
  %r = phi i1 [ false, %f0 ], [ %same1, %f1 ]
  ret i1 %r
}

define i1 @gap(ptr align 8 dereferenceable(24) %a, ptr align 8 dereferenceable(24) %b) {
f0:
  %pa0 = getelementptr i8, ptr %a, i64 0
  %pb0 = getelementptr i8, ptr %b, i64 0
  %a0 = load i64, ptr %pa0
  %b0 = load i64, ptr %pb0
  %same0 = icmp eq i64 %a0, %b0
  br i1 %same0, label %f1, label %end
f1:
  %pa1 = getelementptr i8, ptr %a, i64 16
  %pb1 = getelementptr i8, ptr %b, i64 16
  %a1 = load i64, ptr %pa1
  %b1 = load i64, ptr %pb1
  %same1 = icmp eq i64 %a1, %b1
  br label %end
end:
  %r = phi i1 [ false, %f0 ], [ %same1, %f1 ]
  ret i1 %r
}

define i1 @may_end_early(ptr %a, ptr %b) {
f0:
  %pa0 = getelementptr i8, ptr %a, i64 0
  %pb0 = getelementptr i8, ptr %b, i64 0
  %a0 = load i64, ptr %pa0
  %b0 = load i64, ptr %pb0
  %same0 = icmp eq i64 %a0, %b0
  br i1 %same0, label %f1, label %end
f1:
  %pa1 = getelementptr i8, ptr %a, i64 8
  %pb1 = getelementptr i8, ptr %b, i64 8
  %a1 = load i64, ptr %pa1
  %b1 = load i64, ptr %pb1
  %same1 = icmp eq i64 %a1, %b1
  br label %end
end:
  %r = phi i1 [ false, %f0 ], [ %same1, %f1 ]
  ret i1 %r
}

define i32 @order(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 8)
  ret i32 %r
}

define i32 @main() {
  %same = call i1 @adjoining(ptr @x, ptr @x)
  %other = call i1 @adjoining(ptr @x, ptr @y)
  %order = call i32 @order(ptr getelementptr (i8, ptr @x, i64 8), ptr getelementptr (i8, ptr @y, i64 8))
  %less = icmp slt i32 %order, 0
  %told_apart = icmp ugt i1 %same, %other
  %right = and i1 %told_apart, %less
  %r = select i1 %right, i32 2, i32 1
  ret i32 %r
}
