; The code of a callee without debug info is at the place of the call.
; test: opt -passes=inline

define internal void @wrapper(ptr %p, i32 %x) {
  %y = add i32 %x, 1
  store i32 %y, ptr %p
  ret void
}

define void @caller(ptr %p, i32 %x) !dbg !3 {
  call void @wrapper(ptr %p, i32 %x), !dbg !4
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "caller", file: !2, line: 1, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, scope: !3)
