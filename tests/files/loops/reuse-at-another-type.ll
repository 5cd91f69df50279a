; test: opt -passes=loop-idiom,licm
; exits: 14
; A store gives memory its type, so it keeps its order with a later write of another type to the same place.

define void @stays(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p, !tbaa !3
  store i32 %n, ptr %q, !tbaa !4
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @no_fill(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = getelementptr i32, ptr %q, i64 %i
  store i32 1, ptr %old, !tbaa !3
  %new = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %new, !tbaa !4
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 2
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %cell = alloca i32
  %cells = alloca [2 x i32]
  call void @stays(ptr %cell, ptr %cell, i32 14)
  call void @no_fill(ptr %cells, ptr %cells)
  %a = load i32, ptr %cell
  %b = load i32, ptr %cells
  %high = shl i32 %b, 4
  %r = add i32 %a, %high
  ret i32 %r
}

!0 = !{!"root"}
!1 = !{!"old", !0, i64 0}
!2 = !{!"new", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
