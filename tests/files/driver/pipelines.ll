; test: opt -passes=module(cgscc(function(loop(dce))))
; test: opt --passes "dce<some-parameter>,verify" -S
; test: opt -dce
; test: opt -passes=dce --disable-pass=dce
; test: opt -passes=loop-vectorize
; test: opt -passes=function(dce
; test: opt -passes=default<O7>
; test: opt -mtriple=riscv64
; test: llc -mcpu=pentium
define i32 @f(i32 %x) {
  %unused = add i32 %x, 1
  ret i32 %x
}
