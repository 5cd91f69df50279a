; test: opt -passes=inferattrs
declare i64 @strlen(ptr)
declare ptr @malloc(i64)
; Not the library's signature.
declare i32 @free(i32, i32)
declare i32 @strcmp(ptr, ptr) nobuiltin
