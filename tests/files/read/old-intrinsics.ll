; test: opt
; Older names and signatures become today's. A lifetime marker on anything but a whole stack slot is dropped.
@llvm.global_ctors = appending global [1 x { i32, void ()* }] [{ i32, void ()* } { i32 65535, void ()* @start }]

declare void @llvm.memcpy.p0i8.p0i8.i64(i8* nocapture, i8* nocapture, i64, i32, i1)
declare i64 @llvm.objectsize.i64.p0i8(i8*, i1)
declare void @llvm.lifetime.start(i64, i8*)
declare i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32>)
declare <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>*, i32, <4 x i1>, <4 x i32>)
declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
declare void @start() argmemonly readonly

define i32 @f(i8* nocapture %p, <4 x i32>* byval %v, <4 x i1> %mask) !dbg !2 {
  %slot = alloca i32
  %bytes = bitcast i32* %slot to i8*
  call void @llvm.lifetime.start(i64 4, i8* %bytes)
  call void @llvm.lifetime.start(i64 4, i8* %p)
  %size = call i64 @llvm.objectsize.i64.p0i8(i8* %p, i1 false)
  call void @llvm.dbg.value(metadata i64 %size, i64 0, metadata !3, metadata !DIExpression()), !dbg !4
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* %p, i64 %size, i32 4, i1 false)
  %lanes = call <4 x i32> @llvm.masked.load.v4i32.p0v4i32(<4 x i32>* %v, i32 16, <4 x i1> %mask, <4 x i32> undef)
  %sum = call i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32> %lanes)
  ret i32 %sum
}

!2 = distinct !DISubprogram(name: "f")
!3 = !DILocalVariable(name: "size", scope: !2)
!4 = !DILocation(line: 1, scope: !2)
