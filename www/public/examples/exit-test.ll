; For x86-64, indvars turns %next <
; %count into %next != %count. For BPF
; it declines: the kernel's verifier
; learns from "<" that %i stays inside
; the buffer, and learns nothing from
; "!=".

define void @fill(i64 %length) {
entry:
  %buffer = alloca [32 x i8]
  %count = and i64 %length, 31
  %any = icmp ugt i64 %count, 0
  br i1 %any, label %loop, label %done

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i8, ptr %buffer, i64 %i
  store volatile i8 1, ptr %slot
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}
