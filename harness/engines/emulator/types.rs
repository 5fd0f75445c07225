//! PTX's types. Every value is held in the low bits of a `u64`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: TypeKind,
    /// The width of one element.
    pub bits: u32,
    /// 2 for a packed type such as `f16x2`.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float(FloatFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    E4M3,
    E5M2,
    Half,
    BFloat,
    /// Stored as a `Single` whose low 13 bits do not count.
    Tf32,
    Single,
    Double,
}

impl Type {
    pub const PREDICATE: Self = Self::new(TypeKind::Predicate, 1);
    pub const U32: Self = Self::new(TypeKind::Unsigned, 32);
    pub const S32: Self = Self::new(TypeKind::Signed, 32);
    pub const U64: Self = Self::new(TypeKind::Unsigned, 64);

    pub const fn new(kind: TypeKind, bits: u32) -> Self {
        Self { kind, bits, count: 1 }
    }

    pub fn parse(word: &str) -> Option<Self> {
        if let Some(element) = word.strip_suffix("x2") {
            let element = Self::parse(element).filter(|element| element.bits <= 32 && element.count == 1)?;
            return Some(Self { count: 2, ..element });
        }
        let format = match word {
            "pred" => return Some(Self::PREDICATE),
            "e4m3" => FloatFormat::E4M3,
            "e5m2" => FloatFormat::E5M2,
            "f16" => FloatFormat::Half,
            "bf16" => FloatFormat::BFloat,
            "tf32" => FloatFormat::Tf32,
            "f32" => FloatFormat::Single,
            "f64" => FloatFormat::Double,
            _ => return Self::parse_integer(word),
        };
        Some(Self::new(TypeKind::Float(format), format.bits()))
    }

    fn parse_integer(word: &str) -> Option<Self> {
        let (letter, width) = word.split_at_checked(1)?;
        let kind = match letter {
            "b" => TypeKind::Bits,
            "u" => TypeKind::Unsigned,
            "s" => TypeKind::Signed,
            _ => return None,
        };
        let bits: u32 = width.parse().ok()?;
        (bits.is_power_of_two() && bits <= 64).then_some(Self::new(kind, bits))
    }

    pub fn width(self) -> u32 {
        self.bits * self.count
    }

    pub fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    pub fn is_signed(self) -> bool {
        self.kind == TypeKind::Signed
    }

    pub fn format(self) -> Option<FloatFormat> {
        match self.kind {
            TypeKind::Float(format) => Some(format),
            _ => None,
        }
    }

    /// One element, extended to 64 bits as its sign asks.
    #[inline]
    pub fn extend(self, value: u64) -> u64 {
        if self.is_signed() {
            sign_extend(value, self.bits).cast_unsigned()
        } else {
            value & low_bits(self.bits)
        }
    }

    /// The number that one element stands for.
    #[inline]
    pub fn number(self, value: u64) -> i128 {
        if self.is_signed() {
            sign_extend(value, self.bits).into()
        } else {
            (value & low_bits(self.bits)).into()
        }
    }

    /// The nearest number that the type has, extended to 64 bits.
    pub fn saturate(self, number: i128) -> u64 {
        let highest = i128::from(low_bits(self.bits - u32::from(self.is_signed())));
        let lowest = if self.is_signed() { -highest - 1 } else { 0 };
        number.clamp(lowest, highest) as u64
    }
}

impl FloatFormat {
    pub fn bits(self) -> u32 {
        match self {
            Self::E4M3 | Self::E5M2 => 8,
            Self::Half | Self::BFloat => 16,
            Self::Tf32 | Self::Single => 32,
            Self::Double => 64,
        }
    }
}

/// A mask of `count` bits, for any count up to 64.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

#[inline]
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}
