; test: opt -passes=gvn
; exits: 36
@g = global i32 2
@row = global [4 x i32] [i32 1, i32 0, i32 0, i32 0]

define i32 @stored_on_both_paths(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %else
then:
  store i32 3, ptr %p
  br label %done
else:
  store i32 4, ptr %p
  br label %done
done:
  %result = load i32, ptr %p
  ret i32 %result
}

define i32 @stored_on_one_path(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %done
then:
  store i32 5, ptr %p
  br label %done
done:
  %result = load i32, ptr %p
  ret i32 %result
}

define void @may_exit() memory(none) {
  ret void
}

; The pointer need only be valid if the call returns.
define i32 @guarded_load_stays(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %done
then:
  store i32 5, ptr %p
  br label %done
done:
  call void @may_exit()
  %result = load i32, ptr %p
  ret i32 %result
}

; Each iteration loads what the one before has stored.
define i32 @carried_around_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i64 %i, 1
  %from = getelementptr i32, ptr %p, i64 %i
  %to = getelementptr i32, ptr %p, i64 %next
  %old = load i32, ptr %from
  %new = shl i32 %old, 1
  store i32 %new, ptr %to
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %new
}

define i32 @part_of_store(i32 %x, ptr %p) {
  store i32 %x, ptr %p
  %at = getelementptr i8, ptr %p, i64 1
  %byte = load i8, ptr %at
  %result = zext i8 %byte to i32
  ret i32 %result
}

; The wide load is poison because of its other byte.
define i32 @part_of_poison_load_stays(ptr %p, ptr %q) {
  store i8 poison, ptr %q
  %wide = load i16, ptr %p
  store i16 %wide, ptr @row
  %byte = load i8, ptr %p
  %result = zext i8 %byte to i32
  ret i32 %result
}

define i32 @main() {
  %r1 = call i32 @stored_on_both_paths(i1 false, ptr @g)
  %r2 = call i32 @stored_on_one_path(i1 false, ptr @g)
  %sum2 = add i32 %r1, %r2
  %r3 = call i32 @guarded_load_stays(i1 true, ptr @g)
  %sum3 = add i32 %sum2, %r3
  %r4 = call i32 @carried_around_loop(ptr @row)
  %sum4 = add i32 %sum3, %r4
  %r5 = call i32 @part_of_store(i32 1545, ptr @g)
  %sum5 = add i32 %sum4, %r5
  %r6 = call i32 @part_of_poison_load_stays(ptr @g, ptr getelementptr (i8, ptr @g, i64 1))
  %sum6 = add i32 %sum5, %r6
  ret i32 %sum6
}
