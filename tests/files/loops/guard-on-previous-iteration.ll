; test: opt -passes=indvars
; exits: 26
; indvars: the guard %hot speaks of this iteration's %now. %last is the previous iteration's %now,
; so the guard implies nothing about it and %was.cold must not fold to false.
; The table has three rises from below 50 to above 50; main exits with 26.
@readings = global [8 x i32] [i32 70, i32 10, i32 90, i32 95, i32 20, i32 60, i32 5, i32 80]

define i32 @count_rises(ptr %table) noinline {
entry:
  br label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %i.next, %step ]
  %last = phi i32 [ 99, %entry ], [ %now, %step ]
  %rises = phi i32 [ 0, %entry ], [ %rises.next, %step ]
  %at = getelementptr i32, ptr %table, i64 %i
  %now = load i32, ptr %at
  %hot = icmp sgt i32 %now, 50
  br i1 %hot, label %look.back, label %step
look.back:
  %was.cold = icmp slt i32 %last, 50
  %one = zext i1 %was.cold to i32
  %bumped = add i32 %rises, %one
  br label %step
step:
  %rises.next = phi i32 [ %bumped, %look.back ], [ %rises, %scan ]
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, 8
  br i1 %done, label %out, label %scan
out:
  ret i32 %rises.next
}

define i32 @main() {
  %n = call i32 @count_rises(ptr @readings)
  %code = add i32 %n, 23
  ret i32 %code
}
