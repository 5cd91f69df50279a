; test: opt
; exits: 108
; IR as LLVM 3 to 14 printed it, and as most tutorials still show it: typed pointers, old intrinsic names
; and constant expressions. It must read as its opaque-pointer equivalent does. main exits with 108.
%pair = type { i32, i8* }

@text = private unnamed_addr constant [6 x i8] c"hello\00", align 1

declare void @llvm.memcpy.p0i8.p0i8.i64(i8* nocapture, i8* nocapture readonly, i64, i1) argmemonly nounwind

define i32 @main() nounwind uwtable {
  %p = alloca %pair, align 8
  %copy = alloca [6 x i8], align 1
  %field = getelementptr inbounds %pair, %pair* %p, i32 0, i32 1
  %bytes = bitcast [6 x i8]* %copy to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* getelementptr inbounds ([6 x i8], [6 x i8]* @text, i32 0, i32 0), i64 6, i1 false)
  store i8* %bytes, i8** %field, align 8
  %back = load i8*, i8** %field, align 8
  %third = getelementptr i8, i8* %back, i64 2
  %char = load i8, i8* %third
  %code = zext i8 %char to i32
  ret i32 %code
}
