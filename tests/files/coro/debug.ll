; test: opt -passes=coro-early,coro-split,coro-cleanup
define ptr @f(i32 %n) presplitcoroutine !dbg !3 {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
    #dbg_declare(ptr %slot, !5, !DIExpression(), !8)
  store i32 %n, ptr %slot, !dbg !8
  %a = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %a, label %return [ i8 0, label %next  i8 1, label %release ]
next:
  %value = load i32, ptr %slot, !dbg !9
    #dbg_value(i32 %value, !7, !DIExpression(), !9)
    #dbg_value(i32 %n, !7, !DIExpression(), !9)
  br label %release, !dbg !9
release:
  %allocated = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %allocated)
  br label %return
return:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64) nounwind
declare void @free(ptr) nounwind
declare void @llvm.coro.end(ptr, i1, token) nounwind
declare ptr @llvm.coro.free(token, ptr) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.begin(token, ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind
declare token @llvm.coro.id(i32, ptr, ptr, ptr) nounwind

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.cpp", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", linkageName: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!5, !7})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "slot", scope: !3, type: !4)
!6 = distinct !DILexicalBlock(scope: !3, file: !1, line: 3)
!7 = !DILocalVariable(name: "value", scope: !6, type: !4)
!8 = !DILocation(line: 2, scope: !3)
!9 = !DILocation(line: 4, scope: !6)
