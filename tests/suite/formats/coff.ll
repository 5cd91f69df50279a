$any = comdat any
$exact_match = comdat exactmatch
$largest = comdat largest
$only = comdat nodeduplicate
$same_size = comdat samesize
$inline = comdat any

@any = linkonce_odr global i32 0, comdat
@associated = linkonce_odr global i32 1, comdat($any)
@exact_match = linkonce_odr constant i32 1, comdat
@only = global i32 1, comdat
@same_size = linkonce_odr global i32 1, comdat
; The key is an alias, as with Microsoft's virtual tables.
@whole = private constant [2 x ptr] [ptr null, ptr @inline], comdat($largest)
@largest = alias ptr, getelementptr (i8, ptr @whole, i64 8)

@exported = dllexport global i32 1
@named = global i32 1, section ".mine"
@named_constant = constant i32 1, section ".CRT$XDU"

define linkonce_odr dllexport double @inline(double %x) nounwind comdat {
  %square = fmul double %x, %x
  ret double %square
}

!llvm.linker.options = !{!0}
!0 = !{!"/alternatename:other=data"}
