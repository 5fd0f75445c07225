//! The bytes on either side of a buffer, which a kernel must leave alone.

use super::script::{Buffer, Element};
use crate::ground::diagnostic::Diagnostic;

/// Enough for a block of 1,024 threads that each write 16 bytes too far, and a multiple of every device's alignment.
pub const GUARD_BYTES: usize = 16 << 10;

pub struct Guards {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

impl Guards {
    /// The guards of the buffer numbered `index`.
    pub fn new(index: usize, element: Element) -> Self {
        Self {
            before: pattern(2 * index, element),
            after: pattern(2 * index + 1, element),
        }
    }

    /// Describes each place where `found` is not as these guards were written.
    pub fn breaches(&self, found: &Self, buffer: &Buffer, kernel: &str) -> Vec<Diagnostic> {
        let Buffer {
            name, element, length, ..
        } = buffer;
        let count = GUARD_BYTES / element.size();
        let sides = [
            ("before the start", &self.before, &found.before, -count.cast_signed()),
            ("past the end", &self.after, &found.after, length.cast_signed()),
        ];
        let mut breaches = Vec::new();
        for (side, written, found, origin) in sides {
            if written == found {
                continue;
            }
            let is_changed = |&at: &usize| element.read(written, at) != element.read(found, at);
            let changed: Vec<_> = (0..count).filter(is_changed).collect();
            let first = changed[0];
            let last = changed[changed.len() - 1];
            let [from, to] = [first, last].map(|at| format!("{name}[{}]", origin + at.cast_signed()));
            let extent = if first == last {
                from.clone()
            } else {
                format!("{} elements from {from} to {to}", changed.len())
            };
            let breach = Diagnostic::new(format!("`{kernel}` wrote {side} of `{name}`"))
                .note(format!(
                    "`{name}` is {element}[{length}], and the kernel wrote {extent}"
                ))
                .note(format!("{from} = {}", element.show(element.read(found, first))));
            breaches.push(breach);
        }
        breaches
    }
}

/// Varies by guard and by position, so that copying one guard over another shows. Floats are signalling NaNs: any
/// arithmetic changes them, and one that is read spoils the result.
fn pattern(guard: usize, element: Element) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(GUARD_BYTES);
    let infinity = element.infinity();
    for at in 0..(GUARD_BYTES / element.size()) as u64 {
        let noise = (at + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
        // Neither zero nor all ones, which kernels often write.
        let within = |mask: u64| 1 + (noise + guard as u64) % (mask - 1);
        let bits = match infinity {
            Some(infinity) => infinity | within((1 << (infinity.trailing_zeros() - 1)) - 1),
            None => within(element.mask()),
        };
        element.append(&mut bytes, bits);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_element_of_a_guard_is_zero_or_equal_to_its_neighbours() {
        for (_, element) in Element::NAMED {
            let [one, other] = [0, 1].map(|index| Guards::new(index, element).after);
            for at in 0..GUARD_BYTES / element.size() {
                let bits = element.read(&one, at);
                assert!(
                    ![0, element.mask(), element.read(&other, at)].contains(&bits),
                    "{element} {at}"
                );
                assert_eq!(element.decode(bits).real().is_nan(), element.is_float());
            }
        }
    }
}
