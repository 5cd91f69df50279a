; test: opt -passes=deadargelim,argpromotion
define internal i32 @f(i32 %unused, ptr %p, i32 %kept) !dbg !3 {
    #dbg_value(i32 %unused, !4, !DIExpression(), !7)
    #dbg_value(ptr %p, !5, !DIExpression(), !7)
    #dbg_value(i32 %kept, !6, !DIExpression(), !7)
  %v = load i32, ptr %p, !dbg !7
  %r = add i32 %v, %kept, !dbg !7
  ret i32 %r, !dbg !7
}

define i32 @caller(i32 %x, ptr %p) !dbg !8 {
  %r = call i32 @f(i32 %x, ptr %p, i32 %x), !dbg !9
  ret i32 %r, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "unused", arg: 1, scope: !3)
!5 = !DILocalVariable(name: "p", arg: 2, scope: !3)
!6 = !DILocalVariable(name: "kept", arg: 3, scope: !3)
!7 = !DILocation(line: 1, scope: !3)
!8 = distinct !DISubprogram(name: "caller", file: !1, line: 2, spFlags: DISPFlagDefinition, unit: !0)
!9 = !DILocation(line: 2, scope: !8)
