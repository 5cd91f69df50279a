//! The functions of the C library: a model of a few, and the names of those that a compiler may know more about.

use passlens_ir::{Align, InstData, ModRef};

use super::Modelled;
use super::execute::{Caveat, Family, Run};
use super::value::{Lanes, Scalar};

const MAX_COMPARED_BYTES: u64 = 64;
const MAX_KNOWN_STRING: u64 = 256;
const MAX_UNKNOWN_STRING: u64 = 8;

const PREFIXES: &str =
    "_Znw _Zna _Zdl _Zda _ZSt __ _IO mem str stp wcs wmem fget fput fseek ftell fstat getc putc exec vec_";
const ENDINGS: &str = "alloc allocf _unlocked memalign";
const NAMES: &str = "abort abs access acos acosh asin asinh atan atan2 atanh atexit atof atoi atol atoll bcmp bcopy bzero \
    cabs cbrt ceil chmod chown clearerr closedir copysign cos cosh ctermid erf exit _Exit exp exp10 exp2 expm1 fabs fclose \
    fdim fdopen feof ferror fflush ffs fileno flockfile floor fls fma fmax fmin fmod fopen fork fread free frexp fsetpos \
    fwrite getenv gets gettimeofday htonl htons hypot ilogb isascii isdigit labs ldexp llabs log log10 log1p log2 logb lstat \
    mkdir mktime modf nan nearbyint nextafter ntohl ntohs open opendir pclose perror popen pow pread puts pwrite qsort read \
    readlink realpath remainder remove remquo rename rewind rint rmdir round roundeven scalbn setbuf setvbuf sin sincos \
    sinh sqrt stat system tan tanh tgamma times tmpfile toascii trunc uname ungetc unlink unsetenv utime write";

pub fn is_standard(name: &str) -> bool {
    let stems = [name, name.strip_suffix(['f', 'l']).unwrap_or(name), name.trim_end_matches(['l', '6', '4'])];
    let is_formatting = matches!(name.trim_start_matches(['v', 'f', 's', 'n', 'i', 'a', 'd']), "printf" | "canf");
    is_formatting
        || PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
        || ENDINGS.split(' ').any(|ending| name.ends_with(ending))
        || NAMES.split_whitespace().any(|known| stems.contains(&known))
}

impl<'t> Run<'t> {
    /// `None` for a function that has no model, or not with these arguments.
    pub fn library_call(&mut self, name: &str, data: &InstData, args: &[Lanes<'t>]) -> Modelled<Option<Lanes<'t>>> {
        let types: Vec<_> = data.args().iter().map(|&arg| self.body.type_of(arg)).collect();
        let (ctx, lanes) = (self.ctx, args.concat());
        let result = match (name, &types[..], ctx.int_bits(data.ty)) {
            ("fabs" | "fabsf", &[ty], _) if ty == data.ty && ctx.is_float(ty) && self.width(ty) <= 64 => {
                let bits = lanes[0].bits;
                lanes[0].with_bits(bits.extract(0, bits.width() - 1).resize(bits.width(), false))
            }
            ("ffs" | "ffsl" | "ffsll", &[ty], Some(width)) if ctx.is_int(ty) => {
                let bits = lanes[0].bits;
                let position = super::integer::trailing_zeros(bits).plus(1);
                lanes[0].with_bits(bits.is_zero().choose(bits, position).resize(width, false))
            }
            ("strlen", &[ty], Some(width)) if ctx.is_ptr(ty) => self.string_length(lanes[0], width)?,
            ("memcmp" | "bcmp", &[a, b, size], Some(width @ 16..))
                if ctx.is_ptr(a) && ctx.is_ptr(b) && ctx.is_int(size) =>
            {
                match lanes[2].bits.small_value() {
                    Some(size @ ..=MAX_COMPARED_BYTES) => {
                        self.compare_memory([lanes[0], lanes[1]], size, width, name == "memcmp")?
                    }
                    // It may also be poison, so only a source is known to allow zero.
                    _ if self.is_source && data.operand(0) == data.operand(1) => {
                        self.doubt("a comparison of memory with itself");
                        self.terms.int(width, 0).into()
                    }
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![result]))
    }

    fn string_length(&mut self, start: Scalar<'t>, width: u32) -> Modelled<Scalar<'t>> {
        let (start, path) = (self.definite(start), self.state.path);
        let mut length = self.terms.int(width, 0);
        for offset in 0..MAX_KNOWN_STRING {
            if self.state.path.is_false() || self.state.path != path && offset >= MAX_UNKNOWN_STRING {
                break;
            }
            let byte = self.load(start.offset(offset), passlens_ir::Type::I8, Align::ONE)?[0];
            self.state.path = self.state.path & !self.definite(byte).bits.is_zero();
            length = self.state.path.choose(length.like(offset as i64 + 1), length);
        }
        self.note(Caveat::Cut, self.terms.truth(true), "a string may be longer than the checker follows");
        self.state.path = path;
        Ok(length.into())
    }

    /// Any number of the right sign, or for `bcmp` any but zero.
    fn compare_memory(
        &mut self,
        pointers: [Scalar<'t>; 2],
        size: u64,
        width: u32,
        orders: bool,
    ) -> Modelled<Scalar<'t>> {
        let [first, second] = pointers.map(|pointer| {
            let place = self.access(pointer, self.world.address(size), Align::ONE, ModRef::READ);
            self.read_bytes(place, size)
        });
        let any = self.choice(width, Family::Library);
        let mut result = Scalar::from(any.like(0));
        for (a, b) in first?.into_iter().zip(second?).rev() {
            let is_less = a.bits.below(b.bits);
            let is_right = !any.is_zero() & (any.sign().equals(is_less) | self.terms.truth(!orders));
            let differing = is_right.choose(any, is_less.choose(any.like(-1), any.like(1)));
            result = Scalar::choose(a.bits.equals(b.bits), result, differing.into())
                .poison_if(!(a.poison | b.poison).is_zero());
        }
        Ok(result)
    }
}
