//! What a call changed in an object, as people read it.

use passlens_ir::{Type, TypeData};

use super::memory::Place;
use super::text::{enclose, show};
use super::value::member_types;
use super::{Byte, Machine, Val};

/// Of an object with more bytes than this, only the members that changed are shown.
const MAX_SHOWN_WHOLE: u64 = 256;
const MAX_CHANGES: usize = 32;

impl Machine<'_> {
    /// Each is `place = value`. `first_bytes` is what the whole object held before the call.
    pub(super) fn describe_changes(
        &self,
        name: &str,
        place: Place,
        ty: Type,
        first_bytes: &[Byte],
        may_be_text: bool,
    ) -> Vec<String> {
        let has_changed = |&(place, ty): &(Place, Type)| {
            let size = self.layout.store_size(ty) as usize;
            *self.memory.bytes(place, size) != first_bytes[place.offset..][..size]
        };
        let mut changes = Vec::new();
        let mut work = Vec::from_iter(has_changed(&(place, ty)).then(|| (name.to_owned(), (place, ty))));
        while let Some((name, (place, ty))) = work.pop() {
            if changes.len() == MAX_CHANGES {
                changes.push("… and more".to_owned());
                break;
            }
            let is_divisible = self.ctx.member_count(ty).is_some() && !self.ctx.is_vector(ty);
            if let Some(text) = self.text_at(place, ty).filter(|_| may_be_text) {
                changes.push(format!("{name} = \"{}\"", text.escape_ascii()));
            } else if self.layout.store_size(ty) <= MAX_SHOWN_WHOLE || !is_divisible {
                changes.push(format!("{name} = {}", self.show_stored(ty, &self.read(place, ty))));
            } else {
                let members = (0..).zip(member_types(self.ctx, ty));
                let placed = members.map(|(index, it)| (index, (place.at(self.layout.member_offset(ty, index)), it)));
                let changed = placed.filter(|(_, member)| has_changed(member)).take(MAX_CHANGES + 1);
                let named: Vec<_> = changed.map(|(index, member)| (format!("{name}[{index}]"), member)).collect();
                work.extend(named.into_iter().rev());
            }
        }
        changes
    }

    /// The text in an array of bytes, if only zeros follow it.
    fn text_at(&self, place: Place, ty: Type) -> Option<Vec<u8>> {
        let &TypeData::Array { element: Type::I8, len } = self.ctx.type_data(ty) else { return None };
        let bytes = self.memory.bytes(place, len as usize);
        let text = &bytes[..=bytes.iter().rposition(|&byte| byte != Byte::of(0))?];
        let is_letter =
            |byte: &Byte| *byte == Byte::of(byte.value) && matches!(byte.value, b' '..=b'~' | b'\n' | b'\t');
        let is_short_string = text.len() < bytes.len() && text.len() as u64 <= MAX_SHOWN_WHOLE;
        let is_text =
            is_short_string && is_letter(&text[0]) && text.iter().all(|it| is_letter(it) || *it == Byte::of(0));
        is_text.then(|| text.iter().map(|byte| byte.value).collect())
    }

    /// Like [`show`], but a pointer is named by what it points to.
    fn show_stored(&self, ty: Type, value: &Val) -> String {
        match value {
            Val::Members(members) => {
                let shown = members.iter().zip(member_types(self.ctx, ty)).map(|(it, ty)| self.show_stored(ty, it));
                enclose(self.ctx, ty, &Vec::from_iter(shown))
            }
            Val::Scalar(pointer)
                if self.ctx.is_ptr(ty)
                    && let Some(pointee) = self.pointee(pointer) =>
            {
                pointee.place
            }
            _ => show(self.ctx, ty, value),
        }
    }
}
