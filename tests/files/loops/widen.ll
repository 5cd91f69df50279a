; test: opt -passes=indvars
; exits: 12

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]

define void @signed(ptr %p, i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %end
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i32 %i, 2
  %index = sext i32 %j to i64
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 %i, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @unsigned_by_its_guard(ptr %p, i32 %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %end
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @may_wrap(ptr %p, i32 %from, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %index
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @signed(ptr @array, i32 5)
  call void @unsigned_by_its_guard(ptr @array, i32 1)
  store i32 0, ptr getelementptr (i32, ptr @array, i64 1)
  %r0 = load i32, ptr getelementptr (i32, ptr @array, i64 1)
  %r1 = load i32, ptr getelementptr (i32, ptr @array, i64 6)
  %r2 = load i32, ptr getelementptr (i32, ptr @array, i64 7)
  %s1 = add i32 %r0, %r1
  %s2 = add i32 %s1, %r2
  ret i32 %s2
}

; The two counters become one, which is too small for the remainder or the sign to matter.
define void @twins(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %loop ]
  %wrapped = urem i64 %j, 100
  %third = sdiv i64 %j, 3
  store volatile i64 %wrapped, ptr %p
  store volatile i64 %third, ptr %p
  %j.next = add i64 %j, 1
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}
