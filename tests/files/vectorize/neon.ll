; test: opt -passes=loop-vectorize -force-vector-interleave=1 -mtriple=aarch64-unknown-linux-gnu -mcpu=neoverse-n1

; The products are made in vectors, and added in the order of the source.
define float @ordered(ptr %a, ptr %b) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %p = getelementptr inbounds float, ptr %a, i64 %i
  %q = getelementptr inbounds float, ptr %b, i64 %i
  %x = load float, ptr %p
  %y = load float, ptr %q
  %product = fmul float %x, %y
  %total = fadd float %sum, %product
  %next = add nuw nsw i64 %i, 1
  %is_done = icmp eq i64 %next, 1024
  br i1 %is_done, label %done, label %loop

done:
  ret float %total
}

; `udot` takes sixteen bytes at once, however many registers their words would fill.
define i32 @bytes(ptr %a) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %p = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %p
  %wide = zext i8 %x to i32
  %total = add i32 %sum, %wide
  %next = add nuw nsw i64 %i, 1
  %is_done = icmp eq i64 %next, 1024
  br i1 %is_done, label %done, label %loop

done:
  ret i32 %total
}
