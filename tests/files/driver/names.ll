; test: opt -O2 --disable-pass=gnv
; test: opt -O2 --disable-pass=machine-cse
; test: opt -O2 --disable-rule=fsub-selv
; test: opt -passes=instcombin
; test: opt -passes=default<Oz> --disable-pass=loop-vectorize --disable-rule=cbz
; test: run --disable-pass=gvn
define i32 @main() {
  ret i32 0
}
