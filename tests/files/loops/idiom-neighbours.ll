; test: opt -passes=loop-idiom
define void @shifts_down(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  %ahead = getelementptr i32, ptr %at, i64 1
  %v = load i32, ptr %ahead
  store i32 %v, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Each iteration reads what the one before wrote.
define void @smears(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  %ahead = getelementptr i32, ptr %at, i64 1
  %v = load i32, ptr %at
  store i32 %v, ptr %ahead
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @two_fields(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %second = getelementptr i8, ptr %at, i64 4
  store i32 0, ptr %second
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @leaves_a_gap(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %second = getelementptr i8, ptr %at, i64 4
  store i16 0, ptr %second
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @rows(ptr %p, i64 %width, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %offset = mul i64 %i, %width
  %row = getelementptr i8, ptr %p, i64 %offset
  call void @llvm.memset.p0.i64(ptr %row, i8 0, i64 %width, i1 false)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
