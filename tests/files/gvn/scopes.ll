; test: opt -passes=gvn
; test: opt -passes=licm

define i32 @never_declared(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = load i32, ptr %p, !alias.scope !2
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 %step, ptr %at, !noalias !2
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define i32 @declared_before(ptr %p, ptr %q, i32 %n) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = load i32, ptr %p, !alias.scope !2
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 %step, ptr %at, !noalias !2
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; The promise holds within one iteration only.
define i32 @declared_inside(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %step = load i32, ptr %p, !alias.scope !2
  %at = getelementptr i32, ptr %q, i32 %i
  store i32 %step, ptr %at, !noalias !2
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
