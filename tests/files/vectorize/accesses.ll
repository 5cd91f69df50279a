; test: opt -mtriple=x86_64 -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1 -mcpu=x86-64-v3
; exits: 225

@one = global [80 x i32] zeroinitializer, align 16
@two = global [80 x i32] zeroinitializer, align 16
@three = global [80 x i32] zeroinitializer, align 16

define void @reversed(ptr noalias %o, ptr noalias %a, i64 %n) {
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
  %arrayidx2 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %0, ptr %arrayidx2
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @pairs(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = shl nuw nsw i64 %i, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %0 = load i32, ptr %arrayidx
  %add = or disjoint i64 %mul, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %add
  %1 = load i32, ptr %arrayidx2
  %add3 = add nsw i32 %0, %1
  store i32 %add3, ptr %arrayidx
  %sub = sub nsw i32 %0, %1
  store i32 %sub, ptr %arrayidx2
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @fields_alike(ptr %a, i32 %k, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = mul nuw nsw i64 %i, 3
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %0, %k
  store i32 %add, ptr %arrayidx
  %1 = getelementptr inbounds i32, ptr %a, i64 %mul
  %arrayidx3 = getelementptr inbounds i8, ptr %1, i64 4
  %2 = load i32, ptr %arrayidx3
  %add4 = add nsw i32 %2, 2
  store i32 %add4, ptr %arrayidx3
  %3 = getelementptr inbounds i32, ptr %a, i64 %mul
  %arrayidx7 = getelementptr inbounds i8, ptr %3, i64 8
  %4 = load i32, ptr %arrayidx7
  %add8 = add nsw i32 %4, 3
  store i32 %add8, ptr %arrayidx7
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @gap_needs_remainder(ptr noalias %o, ptr noalias %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = shl nuw nsw i64 %i, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %0 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %0, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @masked(ptr noalias %o, ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %if.end ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %cmp1 = icmp sgt i32 %0, 0
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %i
  %1 = load i32, ptr %arrayidx2
  %div = sdiv i32 %1, %0
  %arrayidx4 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %div, ptr %arrayidx4
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @narrowed(ptr noalias %o, ptr noalias %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i8, ptr %o, i64 %i
  %0 = load i8, ptr %arrayidx
  %conv = zext i8 %0 to i32
  %arrayidx1 = getelementptr inbounds i8, ptr %a, i64 %i
  %1 = load i8, ptr %arrayidx1
  %conv2 = zext i8 %1 to i32
  %add = add nuw nsw i32 %conv, %conv2
  %add3 = add nuw nsw i32 %add, 1
  %shr = lshr i32 %add3, 1
  %conv4 = trunc i32 %shr to i8
  store i8 %conv4, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @needs_wide_lanes(ptr noalias %o, ptr noalias %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i16, ptr %o, i64 %i
  %0 = load i16, ptr %arrayidx
  %conv = sext i16 %0 to i32
  %arrayidx1 = getelementptr inbounds i16, ptr %a, i64 %i
  %1 = load i16, ptr %arrayidx1
  %conv2 = sext i16 %1 to i32
  %mul = mul nsw i32 %conv, %conv2
  %2 = lshr i32 %mul, 15
  %conv3 = trunc i32 %2 to i16
  store i16 %conv3, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @main() {
entry:
  %call = call i32 @all(i32 1)
  br label %for.body
for.cond.cleanup:
  %rem = urem i32 %call7, 251
  ret i32 %rem
for.body:
  %n = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %h = phi i32 [ %call, %entry ], [ %call7, %for.body ]
  call void @reversed(ptr @one, ptr @two, i64 %n)
  %call1 = call i32 @all(i32 %h)
  call void @pairs(ptr @one, i64 %n)
  %call2 = call i32 @all(i32 %call1)
  call void @fields_alike(ptr @one, i32 5, i64 %n)
  %call3 = call i32 @all(i32 %call2)
  call void @gap_needs_remainder(ptr @one, ptr @two, i64 %n)
  %call4 = call i32 @all(i32 %call3)
  call void @masked(ptr @one, ptr @two, ptr @three, i64 %n)
  %call5 = call i32 @all(i32 %call4)
  call void @narrowed(ptr @one, ptr @two, i64 %n)
  %call6 = call i32 @all(i32 %call5)
  call void @needs_wide_lanes(ptr @one, ptr @two, i64 %n)
  %call7 = call i32 @all(i32 %call6)
  %inc = add nuw nsw i64 %n, 1
  %cmp = icmp eq i64 %inc, 11
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define internal i32 @all(i32 %h) {
entry:
  %call = call i32 @stir(ptr @one, i32 %h)
  %call1 = call i32 @stir(ptr @two, i32 %call)
  %call2 = call i32 @stir(ptr @three, i32 %call1)
  ret i32 %call2
}

define internal i32 @stir(ptr %a, i32 %h) {
entry:
  br label %for.body
for.cond.cleanup:
  ret i32 %add1
for.body:
  %i = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %h.addr = phi i32 [ %h, %entry ], [ %add1, %for.body ]
  %mul = mul i32 %h.addr, 31
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %add = add i32 %mul, %0
  %add1 = add i32 %add, 7
  %shr = ashr i32 %add1, 24
  store i32 %shr, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, 80
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}
