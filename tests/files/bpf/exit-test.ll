; test: opt -passes=indvars -mtriple=bpfel
; indvars asks the cost model before it turns `%next < %bound` into `%next != %bound`. For x86-64 it does.
; For BPF it must not: with `!=` the verifier loses the bound on %i and rejects the store to %buf.
@_license = global [4 x i8] c"GPL\00", section "license"

define i32 @prog(ptr %skb) nounwind section "tc" {
entry:
  %buf = alloca [64 x i8], align 8
  %len = load i32, ptr %skb, align 4
  %len64 = zext i32 %len to i64
  %x = xor i64 %len64, 77
  %bound = and i64 %x, 63
  %y = lshr i64 %len64, 8
  %start = and i64 %y, 15
  %enter = icmp ult i64 %start, %bound
  br i1 %enter, label %loop, label %exit
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i8, ptr %buf, i64 %i
  store volatile i8 1, ptr %slot, align 1
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %bound
  br i1 %more, label %loop, label %exit
exit:
  ret i32 2
}
