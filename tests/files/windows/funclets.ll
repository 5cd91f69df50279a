; test: llc -O2 -mtriple=x86_64-pc-windows-msvc
@type = external global i8
declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

; The phi becomes a slot, and the function and its handler each get a copy of the block that they share.
define i32 @handles(i1 %early) personality ptr @__CxxFrameHandler3 {
entry:
  %caught = alloca i32
  invoke void @work(i32 1) to label %second unwind label %dispatch
second:
  invoke void @work(i32 2) to label %check unwind label %cleanup
check:
  br i1 %early, label %trap, label %done
cleanup:
  %cleaning = cleanuppad within none []
  call void @work(i32 3) [ "funclet"(token %cleaning) ]
  cleanupret from %cleaning unwind label %dispatch
dispatch:
  %step = phi i32 [ 1, %entry ], [ 2, %cleanup ]
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %catching = catchpad within %switch [ptr @type, i32 0, ptr %caught]
  br i1 %early, label %trap, label %leave
leave:
  catchret from %catching to label %done
trap:
  call void @llvm.trap()
  unreachable
done:
  %result = phi i32 [ 0, %check ], [ %step, %leave ]
  ret i32 %result
}
