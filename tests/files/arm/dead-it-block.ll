; test: llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55
; exits: 42
; Armv8.1-M with MVE, run without IR passes. Making these hardware loops needs a pass count, which holds
; min(%n, 4) and so an IT block. Once a loop is dlstp/letp it counts elements itself and that arithmetic is
; dead: @scale keeps none of it. In @scale_and_report the IT block also computes %report: the dead
; instructions go and the block's mask is rewritten. main exits with 42.
target triple = "thumbv8.1m.main-none-eabi"

@data = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8], align 16

declare <4 x i1> @llvm.arm.mve.vctp32(i32)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)

define void @scale(ptr %p, i32 %n) noinline {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %start, label %exit
start:
  br label %loop
loop:
  %left = phi i32 [ %n, %start ], [ %left.next, %loop ]
  %at = phi ptr [ %p, %start ], [ %at.next, %loop ]
  %lanes = call <4 x i1> @llvm.arm.mve.vctp32(i32 %left)
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %at, i32 4, <4 x i1> %lanes, <4 x i32> zeroinitializer)
  %twice = add <4 x i32> %v, %v
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %twice, ptr %at, i32 4, <4 x i1> %lanes)
  %at.next = getelementptr inbounds i32, ptr %at, i32 4
  %left.next = add nsw i32 %left, -4
  %more = icmp sgt i32 %left, 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @scale_and_report(ptr %p, i32 %n, i32 %code) noinline {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %start, label %exit
start:
  %short = icmp slt i32 %n, 4
  %report = select i1 %short, i32 %code, i32 9
  br label %loop
loop:
  %left = phi i32 [ %n, %start ], [ %left.next, %loop ]
  %at = phi ptr [ %p, %start ], [ %at.next, %loop ]
  %lanes = call <4 x i1> @llvm.arm.mve.vctp32(i32 %left)
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %at, i32 4, <4 x i1> %lanes, <4 x i32> zeroinitializer)
  %twice = add <4 x i32> %v, %v
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %twice, ptr %at, i32 4, <4 x i1> %lanes)
  %at.next = getelementptr inbounds i32, ptr %at, i32 4
  %left.next = add nsw i32 %left, -4
  %more = icmp sgt i32 %left, 4
  br i1 %more, label %loop, label %exit
exit:
  %result = phi i32 [ 0, %entry ], [ %report, %loop ]
  ret i32 %result
}

define i32 @main() {
  call void @scale(ptr @data, i32 6)
  %code = call i32 @scale_and_report(ptr @data, i32 3, i32 3)
  %p2 = getelementptr i32, ptr @data, i32 2
  %p3 = getelementptr i32, ptr @data, i32 3
  %p5 = getelementptr i32, ptr @data, i32 5
  %p6 = getelementptr i32, ptr @data, i32 6
  %a = load i32, ptr %p2
  %b = load i32, ptr %p3
  %c = load i32, ptr %p5
  %d = load i32, ptr %p6
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  %total = add i32 %sum, %code
  ret i32 %total
}
