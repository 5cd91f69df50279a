; The one latch gets the hint, and not the `llvm.loop` that only says where the loop is in the source.
; test: opt -passes=loop-simplify

declare i1 @poll()

define void @three_latches() !dbg !3 {
entry:
  br label %loop
loop:
  %a = call i1 @poll()
  br i1 %a, label %loop, label %second, !llvm.loop !5
second:
  %b = call i1 @poll()
  br i1 %b, label %loop, label %third, !llvm.loop !6
third:
  %c = call i1 @poll()
  br i1 %c, label %loop, label %done, !llvm.loop !5
done:
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "three_latches", file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
!5 = distinct !{!5, !4}
!6 = distinct !{!6, !4, !7}
!7 = !{!"llvm.loop.unroll.disable"}
