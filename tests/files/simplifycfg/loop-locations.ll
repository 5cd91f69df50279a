; An `llvm.loop` that only says where the loop is in the source holds nothing back, and overwrites no hint.
; test: opt -passes=simplifycfg

declare i1 @poll()

define void @skips_empty_latch() !dbg !3 {
entry:
  br label %outer
outer:
  %a = call i1 @poll()
  br label %inner
inner:
  %b = call i1 @poll()
  br i1 %b, label %inner, label %latch, !llvm.loop !5
latch:
  br label %outer, !llvm.loop !7
}

define void @joins_conditions(ptr %p) !dbg !8 {
entry:
  br label %loop
loop:
  %x = load volatile i32, ptr %p
  %small = icmp slt i32 %x, 3
  br i1 %small, label %loop, label %second, !llvm.loop !10
second:
  %large = icmp sgt i32 %x, 9
  br i1 %large, label %loop, label %done, !llvm.loop !11
done:
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "skips_empty_latch", file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
!5 = distinct !{!5, !4, !6}
!6 = !{!"llvm.loop.unroll.disable"}
!7 = distinct !{!7, !4}
!8 = distinct !DISubprogram(name: "joins_conditions", file: !2, line: 5, spFlags: DISPFlagDefinition, unit: !1)
!9 = !DILocation(line: 6, scope: !8)
!10 = distinct !{!10, !9}
!11 = distinct !{!11, !9, !6}
