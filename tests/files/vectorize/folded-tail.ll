; test: opt -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -passes=loop-vectorize -pass-remarks-missed=loop-vectorize

define i32 @dot(ptr %a, ptr %b, i32 %n) {
entry:
  %cmp.first = icmp sgt i32 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %s.lcssa = phi i32 [ 0, %entry ], [ %add, %for.body ]
  ret i32 %s.lcssa
for.body:
  %i = phi i32 [ %inc, %for.body ], [ 0, %entry ]
  %s = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i16, ptr %a, i32 %i
  %0 = load i16, ptr %arrayidx
  %conv = sext i16 %0 to i32
  %arrayidx1 = getelementptr inbounds i16, ptr %b, i32 %i
  %1 = load i16, ptr %arrayidx1
  %conv2 = sext i16 %1 to i32
  %mul = mul nsw i32 %conv, %conv2
  %add = add nsw i32 %s, %mul
  %inc = add nuw nsw i32 %i, 1
  %cmp = icmp eq i32 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @last_value_needs_a_remainder(ptr %a, i32 %n) {
entry:
  %0 = call i32 @llvm.smax.i32(i32 %n, i32 1)
  br label %do.body
do.body:
  %i = phi i32 [ 0, %entry ], [ %inc, %do.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i32 %i
  %1 = load i32, ptr %arrayidx
  %xor = xor i32 %1, 5
  store i32 %xor, ptr %arrayidx
  %inc = add nuw nsw i32 %i, 1
  %cmp = icmp eq i32 %inc, %0
  br i1 %cmp, label %do.end, label %do.body
do.end:
  ret i32 %xor
}

define void @would_flush(ptr %a, i32 %n) {
entry:
  %cmp.first = icmp sgt i32 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i32 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds float, ptr %a, i32 %i
  %0 = load float, ptr %arrayidx
  %mul = fmul float %0, 5.000000e-01
  store float %mul, ptr %arrayidx
  %inc = add nuw nsw i32 %i, 1
  %cmp = icmp eq i32 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

declare i32 @llvm.smax.i32(i32, i32)
