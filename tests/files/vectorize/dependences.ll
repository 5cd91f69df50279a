; test: opt -mtriple=x86_64 -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1
; exits: 176

@one = global [80 x i32] zeroinitializer, align 16
@two = global [80 x i32] zeroinitializer, align 16
@three = global [80 x i32] zeroinitializer, align 16

define void @ahead(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %add, %for.body ], [ 0, %entry ]
  %add = add nuw nsw i64 %i, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %add
  %0 = load i32, ptr %arrayidx
  %add1 = add nsw i32 %0, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %add1, ptr %arrayidx2
  %cmp = icmp eq i64 %add, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @two_behind(ptr %a, i64 %n) {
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
  %arrayidx2 = getelementptr inbounds i8, ptr %1, i64 8
  store i32 %add, ptr %arrayidx2
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @same_pace(ptr %o, ptr %a, i64 %n) {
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
  %arrayidx1 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %add, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @other_pace(ptr %o, ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i16, ptr %a, i64 %i
  %0 = load i16, ptr %arrayidx
  %conv = sext i16 %0 to i32
  %add = add nsw i32 %conv, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %add, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @stride(ptr %a, i64 %s, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %mul = mul nsw i64 %i, %s
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %0, 1
  store i32 %add, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @main() {
entry:
  %call = call i32 @all(i32 1)
  br label %for.body
for.cond.cleanup:
  %rem7 = urem i32 %call6, 251
  ret i32 %rem7
for.body:
  %n = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %h = phi i32 [ %call, %entry ], [ %call6, %for.body ]
  call void @ahead(ptr @one, i64 %n)
  %call1 = call i32 @all(i32 %h)
  call void @two_behind(ptr @one, i64 %n)
  %call2 = call i32 @all(i32 %call1)
  %add.ptr = getelementptr inbounds i32, ptr @one, i64 %n
  call void @same_pace(ptr %add.ptr, ptr getelementptr inbounds (i32, ptr @one, i64 6), i64 11)
  %call3 = call i32 @all(i32 %call2)
  call void @other_pace(ptr %add.ptr, ptr getelementptr inbounds (i32, ptr @one, i64 9), i64 8)
  %call5 = call i32 @all(i32 %call3)
  %rem = urem i64 %n, 3
  call void @stride(ptr @one, i64 %rem, i64 9)
  %call6 = call i32 @all(i32 %call5)
  %inc = add nuw nsw i64 %n, 1
  %cmp = icmp eq i64 %inc, 16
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
