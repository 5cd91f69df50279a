; The loop goes on while %next < 64,
; and starts at 0. So %i <= 63, though
; no line says that, and the bounds
; check cannot fail. Change the 64 to
; 65, and the check has to stay.

define void @clear(ptr %table) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %store ]
  %in.bounds = icmp sle i64 %i, 63
  br i1 %in.bounds, label %store, label %fail

store:
  %slot = getelementptr inbounds i32, ptr %table, i64 %i
  store volatile i32 0, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done

fail:
  call void @out_of_bounds()
  br label %done

done:
  ret void
}

declare void @out_of_bounds()
