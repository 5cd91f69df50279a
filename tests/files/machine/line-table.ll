; test: llc

declare void @g()

; The block `%bare` has no location, and must not take that of the block above it.
define void @blocks(i1 %c) nounwind !dbg !3 {
  br i1 %c, label %located, label %bare, !dbg !4
located:
  call void @g(), !dbg !6
  call void @g(), !dbg !8
  ret void, !dbg !9
bare:
  store volatile i32 1, ptr null
  unreachable
}

; Its unit asks for no debug info in the output.
define void @silent() nounwind !dbg !11 {
  ret void, !dbg !12
}

!llvm.dbg.cu = !{!1, !10}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/src/")
!3 = distinct !DISubprogram(name: "blocks", file: !2, line: 1, scopeLine: 2, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 3, column: 5, scope: !3)
!5 = !DILexicalBlockFile(scope: !3, file: !DIFile(filename: "C:\5Cinc\5C\22q\22\0A.h", directory: "/src"), discriminator: 0)
!6 = !DILocation(line: 40, column: 1, scope: !5)
!7 = !DILexicalBlockFile(scope: !3, file: !DIFile(filename: "/src/a.c", directory: "/elsewhere"), discriminator: 0)
!8 = !DILocation(line: 0, scope: !7)
!9 = !DILocation(line: 5, column: 1, scope: !7)
!10 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: NoDebug)
!11 = distinct !DISubprogram(name: "silent", file: !2, line: 9, spFlags: DISPFlagDefinition, unit: !10)
!12 = !DILocation(line: 10, scope: !11)
