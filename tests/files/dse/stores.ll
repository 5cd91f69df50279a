; test: opt -passes=dse
; exits: 14
@g = global i32 0
@buffer = global [32 x i8] zeroinitializer, align 8

define i32 @overwritten_on_all_paths(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %else
then:
  store i32 2, ptr %p
  ret i32 2
else:
  store i32 3, ptr %p
  ret i32 3
}

define i32 @overwritten_on_one_path_stays(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %done
then:
  store i32 2, ptr %p
  br label %done
done:
  ret i32 0
}

define i32 @read_between_stays(ptr %p, ptr %q) {
  store i32 4, ptr %p
  %result = load i32, ptr %q
  store i32 5, ptr %p
  ret i32 %result
}

define void @may_throw() memory(none) {
  ret void
}

; A caller that catches the exception can read *p, but not the slot.
define i32 @seen_by_unwinding(ptr %p) {
  %slot = alloca i32
  store i32 1, ptr %slot
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret i32 0
}

define i32 @same_value(ptr %p) {
  %result = load i32, ptr %p
  store i32 %result, ptr %p
  ret i32 %result
}

define i32 @shortened(ptr %p) {
  call void @llvm.memset(ptr align 8 %p, i8 1, i64 32, i1 false)
  store i64 0, ptr %p
  %at = getelementptr i8, ptr %p, i64 8
  %byte = load i8, ptr %at
  %result = zext i8 %byte to i32
  ret i32 %result
}

; The next iteration reads what this one stores at i + 1, before it stores there again.
define i32 @read_by_next_iteration_stays() {
entry:
  %row = alloca [4 x i32]
  store i32 1, ptr %row
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i64 %i, 1
  %from = getelementptr i32, ptr %row, i64 %i
  %to = getelementptr i32, ptr %row, i64 %next
  %old = load i32, ptr %from
  %new = add i32 %old, 1
  store i32 %new, ptr %to
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

define i32 @main() {
  %r1 = call i32 @overwritten_on_all_paths(i1 false, ptr @g)
  %r2 = call i32 @overwritten_on_one_path_stays(i1 false, ptr @g)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @read_between_stays(ptr @g, ptr @g)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @seen_by_unwinding(ptr @g)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @same_value(ptr @g)
  %sum5 = add i32 %sum4, %r5
  %r6 = call i32 @shortened(ptr @buffer)
  %sum6 = add i32 %sum5, %r6
  %r7 = call i32 @read_by_next_iteration_stays()
  %sum7 = add i32 %sum6, %r7
  ret i32 %sum7
}
