; test: llc -mtriple=x86_64-apple-macosx14
; test: llc -mtriple=x86_64-pc-windows-msvc
@chosen = ifunc void (), ptr @no_segment

define ptr @no_segment() section ".text.early" {
  ret ptr null
}

define void @long_name() section "__TEXT,__seventeen_letters" {
  ret void
}

define void @bad_type() section "__TEXT,__mine,irregular" {
  ret void
}

define void @too_aligned() align 16384 {
  ret void
}
