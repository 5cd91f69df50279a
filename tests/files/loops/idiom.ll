; test: opt -passes=loop-idiom
; exits: 7

@array = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8]
@other = global [8 x i32] zeroinitializer

define void @fill_downwards(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 -1, ptr %at
  %next = add nsw i64 %i, -1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @copy(ptr noalias %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %from = getelementptr inbounds i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @may_overlap(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %from = getelementptr inbounds i32, ptr %q, i64 %i
  %v = load i32, ptr %from
  store i32 %v, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @bytes_differ(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @leaves_gaps(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i16 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @main() {
  call void @fill_downwards(ptr @array, i64 5)
  call void @copy(ptr @other, ptr @array, i64 7)
  %r0 = load i32, ptr getelementptr (i32, ptr @other, i64 0)
  %r1 = load i32, ptr getelementptr (i32, ptr @other, i64 1)
  %r2 = load i32, ptr getelementptr (i32, ptr @other, i64 5)
  %r3 = load i32, ptr getelementptr (i32, ptr @other, i64 6)
  %r4 = load i32, ptr getelementptr (i32, ptr @other, i64 7)
  %r5 = add i32 0, 1
  %s1 = add i32 %r0, %r1
  %s2 = add i32 %s1, %r2
  %s3 = add i32 %s2, %r3
  %s4 = add i32 %s3, %r4
  %s5 = add i32 %s4, %r5
  ret i32 %s5
}
