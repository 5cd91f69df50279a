; test: opt -mtriple=x86_64 -passes=loop-vectorize -disable-output -pass-remarks=loop-vectorize -pass-remarks-missed=loop-vectorize -pass-remarks-analysis=loop-vectorize
; test: opt -mtriple=x86_64 -passes=loop-vectorize<vectorize-forced-only> -disable-output -pass-remarks-missed=loop-vectorize

define void @plain(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !5
}

define void @forbidden(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !7
}

define void @width_and_count(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !9
}

define void @no_power_of_two(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !14
}

define void @only_interleaved(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !16
}

define void @promised_safe(ptr %o, ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx, !llvm.access.group !18
  %add = add nsw i32 %0, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %o, i64 %i
  store i32 %add, ptr %arrayidx1, !llvm.access.group !18
  %inc = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !19
}

define void @predicated(ptr %a, i64 %n) {
entry:
  %cmp.first = icmp sgt i64 %n, 0
  br i1 %cmp.first, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret void
for.body:
  %i = phi i64 [ %inc1, %for.body ], [ 0, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i
  %0 = load i32, ptr %arrayidx
  %inc = add nsw i32 %0, 1
  store i32 %inc, ptr %arrayidx
  %inc1 = add nuw nsw i64 %i, 1
  %cmp = icmp eq i64 %inc1, %n
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !21
}

define float @keeps_order(ptr %a, i64 %n) {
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
  br i1 %cmp, label %for.cond.cleanup, label %for.body, !llvm.loop !23
}

!5 = distinct !{!5, !6}
!6 = !{!"llvm.loop.unroll.disable"}
!7 = distinct !{!7, !6, !8}
!8 = !{!"llvm.loop.vectorize.width", i32 1}
!9 = distinct !{!9, !6, !10, !11, !12, !13}
!10 = !{!"llvm.loop.vectorize.width", i32 2}
!11 = !{!"llvm.loop.vectorize.scalable.enable", i1 false}
!12 = !{!"llvm.loop.interleave.count", i32 8}
!13 = !{!"llvm.loop.vectorize.enable", i1 true}
!14 = distinct !{!14, !6, !15, !11, !13}
!15 = !{!"llvm.loop.vectorize.width", i32 3}
!16 = distinct !{!16, !6, !8, !11, !17}
!17 = !{!"llvm.loop.interleave.count", i32 2}
!18 = distinct !{}
!19 = distinct !{!19, !20, !6, !13}
!20 = !{!"llvm.loop.parallel_accesses", !18}
!21 = distinct !{!21, !6, !22, !13}
!22 = !{!"llvm.loop.vectorize.predicate.enable", i1 true}
!23 = distinct !{!23, !6, !13}
