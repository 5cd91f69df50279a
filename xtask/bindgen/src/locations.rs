//! Gives every panic the same, empty location. Each has a number of its own otherwise, which does not compress. A panic
//! keeps its message, and the same input makes the command line say where it is.

use wasmparser::RelocationType;

use crate::links::{Datum, Links, Pointee, Pointer};

/// A `core::panic::Location` is the address and the length of a path, a line and a column.
const LOCATION_BYTES: usize = 16;

pub fn forget(file: &mut [u8], links: &mut Links) {
    let is_location: Vec<bool> = links.data.iter().map(|datum| is_location(file, datum, &links.data)).collect();
    let Some(kept) = is_location.iter().position(|&is_location| is_location) else { return };
    let Datum { file_offset, ref addresses, .. } = links.data[kept];
    let address = addresses.start;
    file[file_offset + 4..file_offset + LOCATION_BYTES].fill(0);

    let in_data = links.data.iter_mut().map(|datum| &mut datum.pointers);
    for pointer in links.of_functions.values_mut().chain(in_data).flatten() {
        if matches!(pointer.to, Pointee::Datum(datum) if is_location[datum]) && pointer.addend == 0 {
            overwrite(file, pointer, address);
            pointer.to = Pointee::Datum(kept);
        }
    }
}

fn is_location(file: &[u8], datum: &Datum, data: &[Datum]) -> bool {
    let [Pointer { to: Pointee::Datum(path), file_offset, .. }] = datum.pointers[..] else { return false };
    let path = &file[data[path].file_offset..][..data[path].addresses.len()];
    // Only the compiler's own paths end in a zero.
    let is_path = path.ends_with(b".rs\0");
    is_path && datum.is_constant && datum.addresses.len() == LOCATION_BYTES && file_offset == datum.file_offset
}

fn overwrite(file: &mut [u8], pointer: &Pointer, address: u32) {
    let bytes = &mut file[pointer.file_offset..][..pointer.encoding.extent()];
    if pointer.encoding == RelocationType::MemoryAddrI32 {
        bytes.copy_from_slice(&address.to_le_bytes());
    } else {
        let padded_leb128 = [0, 7, 14, 21].map(|shift| (address >> shift) as u8 | 0x80);
        bytes[..4].copy_from_slice(&padded_leb128);
        bytes[4] = (address >> 28) as u8;
    }
}
