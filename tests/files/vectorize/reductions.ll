; test: opt -mtriple=x86_64 -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=2
; exits: 77

@one = global [80 x i32] zeroinitializer, align 16
@two = global [80 x i32] zeroinitializer, align 16
@three = global [80 x i32] zeroinitializer, align 16

define i32 @conditional_sum(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %s.lcssa = phi i32 [ 5, %entry ], [ %s1, %for.body ]
  ret i32 %s.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %s = phi i32 [ %s1, %for.body ], [ 5, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %and = and i32 %0, 1
  %tobool = icmp eq i32 %and, 0
  %1 = select i1 %tobool, i32 0, i32 %0
  %s1 = sub nsw i32 %s, %1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @maximum(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %m.lcssa = phi i32 [ -99, %entry ], [ %cond, %for.body ]
  ret i32 %m.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %m = phi i32 [ %cond, %for.body ], [ -99, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %cond = call i32 @llvm.smax.i32(i32 %0, i32 %m)
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @any(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %f.lcssa = phi i32 [ 3, %entry ], [ %f1, %for.body ]
  ret i32 %f.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %f = phi i32 [ %f1, %for.body ], [ 3, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %cmp1 = icmp sgt i32 %0, 100
  %f1 = select i1 %cmp1, i32 7, i32 %f
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i64 @last(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %f.lcssa = phi i64 [ -1, %entry ], [ %f1, %for.body ]
  ret i64 %f.lcssa
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %f = phi i64 [ %f1, %for.body ], [ -1, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %cmp1 = icmp sgt i32 %0, 60
  %f1 = select i1 %cmp1, i64 %i, i64 %f
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @stored(ptr noalias %o, ptr noalias %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup.loopexit:
  store i32 %xor, ptr %o
  br label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %s = phi i32 [ %xor, %for.body ], [ 1, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %xor = xor i32 %s, %0
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup.loopexit, label %for.body
}

define i32 @main() {
entry:
  %call = call i32 @all(i32 1)
  br label %for.body
for.cond.cleanup:
  %rem = urem i32 %call13, 251
  ret i32 %rem
for.body:
  %n = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %h = phi i32 [ %call, %entry ], [ %call13, %for.body ]
  %call1 = call i32 @conditional_sum(ptr @one, i64 %n)
  %add = add i32 %h, %call1
  %call2 = call i32 @all(i32 %add)
  %call3 = call i32 @maximum(ptr @one, i64 %n)
  %add4 = add i32 %call2, %call3
  %call5 = call i32 @all(i32 %add4)
  %call6 = call i32 @any(ptr @two, i64 %n)
  %add7 = add i32 %call5, %call6
  %call8 = call i32 @all(i32 %add7)
  %call9 = call i64 @last(ptr @two, i64 %n)
  %0 = trunc i64 %call9 to i32
  %conv11 = add i32 %call8, %0
  %call12 = call i32 @all(i32 %conv11)
  call void @stored(ptr @one, ptr @two, i64 %n)
  %call13 = call i32 @all(i32 %call12)
  %inc = add nuw nsw i64 %n, 1
  %cmp = icmp eq i64 %inc, 20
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

declare i32 @llvm.smax.i32(i32, i32)
