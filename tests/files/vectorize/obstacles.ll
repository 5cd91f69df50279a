; test: opt -mtriple=x86_64 -passes=loop-vectorize -disable-output -pass-remarks-missed=loop-vectorize -pass-remarks-analysis=loop-vectorize

define i32 @search(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %return
for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i32 %0, 7
  br i1 %cmp1, label %return, label %if.end
if.end:
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %return, label %for.body
return:
  %retval = phi i32 [ 0, %entry ], [ 1, %for.body ], [ 0, %if.end ]
  ret i32 %retval
}

define void @bound_in_memory(ptr %n, ptr %a) {
entry:
  %0 = load i64, ptr %n
  %cmp.first = icmp sgt i64 %0, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 0, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %1 = load i64, ptr %n
  %cmp = icmp slt i64 %inc, %1
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define void @array_in_memory(ptr %v, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body.preheader, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body.preheader:
  %data = getelementptr inbounds nuw i8, ptr %v, i64 8
  br label %for.body
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %for.body.preheader ]
  %0 = load ptr, ptr %data
  %arrayidx = getelementptr inbounds i8, ptr %0, i64 %i
  store i8 1, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @call(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %call = call i32 @f(i32 %0)
  store i32 %call, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

declare i32 @f(i32)

define void @port(ptr %p, ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  store volatile i32 %0, ptr %p
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @long_doubles(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds x86_fp80, ptr %a, i64 %i
  %0 = load x86_fp80, ptr %arrayidx, align 16
  %add = fadd x86_fp80 %0, 0xK3FFF8000000000000000
  store x86_fp80 %add, ptr %arrayidx, align 16
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @hash(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %h.lcssa = phi i32 [ 0, %entry ], [ %add, %for.body ]
  ret i32 %h.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %h = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %mul = mul nsw i32 %h, 31
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %mul, %0
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @fibonacci(i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %a.lcssa = phi i32 [ 0, %entry ], [ %b, %for.body ]
  ret i32 %a.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %b = phi i32 [ %add, %for.body ], [ 1, %entry ]
  %a = phi i32 [ %b, %for.body ], [ 0, %entry ]
  %add = add nsw i32 %a, %b
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @running_sum(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %s = phi i32 [ %add, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %s, %0
  store i32 %add, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define float @float_sum(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %s.lcssa = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  ret float %s.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %s = phi float [ %add, %for.body ], [ 0.000000e+00, %entry ]
  %arrayidx = getelementptr inbounds float, ptr %a, i64 %i
  %0 = load float, ptr %arrayidx
  %add = fadd float %s, %0
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @one_behind(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %add, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %mul = mul nsw i32 %0, 3
  %add = add nuw nsw i64 %i, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %add
  store i32 %mul, ptr %arrayidx1
  %cmp = icmp eq i64 %add, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @spreads(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %mul = shl nuw nsw i64 %i, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %mul
  store i32 %0, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @scatters(ptr %o, ptr %at, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %at, i64 %i
  %0 = load i32, ptr %arrayidx
  %idxprom = sext i32 %0 to i64
  %arrayidx1 = getelementptr inbounds i32, ptr %o, i64 %idxprom
  store i32 1, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @histogram(ptr %h, ptr %x, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc2, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i
  %0 = load i32, ptr %arrayidx
  %idxprom = sext i32 %0 to i64
  %arrayidx1 = getelementptr inbounds i32, ptr %h, i64 %idxprom
  %1 = load i32, ptr %arrayidx1
  %inc = add nsw i32 %1, 1
  store i32 %inc, ptr %arrayidx1
  %inc2 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc2, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @mirrors(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body.preheader, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body.preheader:
  %sub = add nsw i64 %n, -1
  br label %for.body
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %for.body.preheader ]
  %sub1 = sub nsw i64 %sub, %i
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %sub1
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %0, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %add, ptr %arrayidx2
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @first_element(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %0 = load i32, ptr %a
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx1
  %add = add nsw i32 %1, %0
  store i32 %add, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @three_behind(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %0, 1
  %1 = getelementptr inbounds i32, ptr %a, i64 %i
  %arrayidx2 = getelementptr inbounds i8, ptr %1, i64 12
  store i32 %add, ptr %arrayidx2
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @divides(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i64, ptr %b, i64 %i
  %0 = load i64, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i64, ptr %a, i64 %i
  %1 = load i64, ptr %arrayidx1
  %div = sdiv i64 %1, %0
  store i64 %div, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}
