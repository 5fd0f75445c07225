//! A set of bytes.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub fn of(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut set = Self::default();
        for byte in bytes {
            set.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        set
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Every other byte but the line feed, which only a set that names it can match.
    pub fn negated(self) -> Self {
        Self(self.union(Self::of(*b"\n")).0.map(|word| !word))
    }

    pub fn with_both_cases(self) -> Self {
        let letters = (b'a'..=b'z').filter(|&letter| self.contains(letter) || self.contains(letter ^ 0x20));
        self.union(Self::of(letters.flat_map(|letter| [letter, letter ^ 0x20])))
    }
}
