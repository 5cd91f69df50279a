; test: opt -mtriple=x86_64 -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1
; exits: 144

@one = global [80 x i32] zeroinitializer, align 16
@two = global [80 x i32] zeroinitializer, align 16
@three = global [80 x i32] zeroinitializer, align 16

define void @narrow_counter(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %conv = trunc i64 %i to i32
  %mul = mul nsw i32 %conv, 3
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %mul, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define ptr @pointer_used_after(ptr %a, i64 %n) {
entry:
  br label %do.body
do.body:
  %n.addr = phi i64 [ %n, %entry ], [ %dec, %do.body ]
  %a.addr = phi ptr [ %a, %entry ], [ %incdec.ptr, %do.body ]
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %a.addr, i64 4
  %0 = load i32, ptr %a.addr
  %add = add nsw i32 %0, 1
  store i32 %add, ptr %a.addr
  %dec = add nsw i64 %n.addr, -1
  %tobool = icmp eq i64 %n.addr, 1
  br i1 %tobool, label %do.end, label %do.body
do.end:
  ret ptr %incdec.ptr
}

define i32 @last_value(ptr %a, i64 %n) {
entry:
  %0 = call i64 @llvm.smax.i64(i64 %n, i64 1)
  br label %do.body
do.body:
  %i = phi i64 [ 0, %entry ], [ %inc, %do.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %1 = load i32, ptr %arrayidx
  %xor = xor i32 %1, 5
  store i32 %xor, ptr %arrayidx
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %0
  br i1 %cmp, label %do.end, label %do.body
do.end:
  ret i32 %xor
}

define void @previous(ptr noalias %o, ptr noalias %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %p = phi i32 [ %0, %for.body ], [ 9, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %p, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx1
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define void @up_to(ptr %a, i32 %n) {
entry:
  br label %for.body
for.cond.cleanup:
  ret void
for.body:
  %i = phi i32 [ 0, %entry ], [ %inc, %for.body ]
  %idxprom = zext i32 %i to i64
  %arrayidx = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  %0 = load i32, ptr %arrayidx
  %add = add nsw i32 %0, 2
  store i32 %add, ptr %arrayidx
  %inc = add i32 %i, 1
  %cmp = icmp ugt i32 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body
}

define i32 @main() {
entry:
  %call = call i32 @all(i32 1)
  br label %for.body
for.cond.cleanup:
  %rem = urem i32 %call10, 251
  ret i32 %rem
for.body:
  %n = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %h = phi i32 [ %call, %entry ], [ %call10, %for.body ]
  call void @narrow_counter(ptr @one, i64 %n)
  %call1 = call i32 @all(i32 %h)
  %call2 = call ptr @pointer_used_after(ptr @one, i64 %n)
  %sub.ptr.lhs.cast = ptrtoint ptr %call2 to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, ptrtoint (ptr @one to i64)
  %0 = lshr i64 %sub.ptr.sub, 2
  %1 = trunc i64 %0 to i32
  %conv3 = add i32 %call1, %1
  %call4 = call i32 @all(i32 %conv3)
  %call5 = call i32 @last_value(ptr @two, i64 %n)
  %add6 = add i32 %call4, %call5
  %call7 = call i32 @all(i32 %add6)
  call void @previous(ptr @one, ptr @two, i64 %n)
  %call8 = call i32 @all(i32 %call7)
  %conv9 = trunc nuw nsw i64 %n to i32
  call void @up_to(ptr @three, i32 %conv9)
  %call10 = call i32 @all(i32 %call8)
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

declare i64 @llvm.smax.i64(i64, i64)
