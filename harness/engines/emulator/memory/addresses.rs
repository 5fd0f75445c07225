//! Where things are put.
//!
//! Each state space has a window of its own, so an address tells which space it was made for. Within a window, buffers
//! and variables lie far apart at uneven distances, so that an access which leaves one lands in no other.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Constant,
    Parameter,
}

/// These four fit in 32 bits, as PTX allows for.
pub const CONSTANTS: Range<u64> = 0x0100_0000..0x2000_0000;
pub const PARAMETERS: Range<u64> = 0x2000_0000..0x3000_0000;
pub const SHARED: Range<u64> = 0x3000_0000..0x8000_0000;
pub const LOCALS: Range<u64> = 0x8000_0000..0x1_0000_0000;

pub const BUFFERS: Range<u64> = 0x0100_0000_0000..0x5000_0000_0000;
pub const GLOBALS: Range<u64> = 0x5000_0000_0000..0x6000_0000_0000;
pub const HEAP: Range<u64> = 0x6000_0000_0000..0x7e00_0000_0000;
const FUNCTIONS: u64 = 0x7e00_0000_0000;
const FUNCTION_STRIDE: u64 = 16;

/// The 32-bit windows are seen here by a generic address.
pub const GENERIC_BASE: u64 = 0x7f00_0000_0000;

const WRONGLY_CONVERTED: u64 = 0x5a5a << 48;

/// More than any variable asks for, and than code that swizzles addresses assumes.
const ALIGNMENT: u64 = 1024;

/// Hands out the addresses of one window.
pub struct Spacer {
    free: Range<u64>,
    gap: u64,
}

impl Spacer {
    pub fn new(window: Range<u64>, expected: usize) -> Self {
        Self {
            gap: (window.end - window.start) / (2 * expected as u64 + 2),
            free: window,
        }
    }

    /// `None` once the window is full.
    pub fn place(&mut self, size: usize) -> Option<u64> {
        let noise = self.free.start.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
        let start = (self.free.start + self.gap + noise % (self.gap / 2 + 1)).next_multiple_of(ALIGNMENT);
        self.free.start = start.checked_add(size as u64).filter(|&end| end < self.free.end)? + 1;
        Some(start)
    }
}

impl Space {
    pub fn parse(word: &str) -> Option<Self> {
        match word {
            "global" => Some(Self::Global),
            "shared" | "shared::cta" => Some(Self::Shared),
            "local" => Some(Self::Local),
            "const" => Some(Self::Constant),
            "param" | "param::entry" | "param::func" => Some(Self::Parameter),
            _ => None,
        }
    }

    /// The space of an address that is not generic.
    #[inline]
    pub fn of(address: u64) -> Self {
        match address {
            _ if address >= LOCALS.end => Self::Global,
            _ if address >= LOCALS.start => Self::Local,
            _ if address >= SHARED.start => Self::Shared,
            _ if address >= PARAMETERS.start => Self::Parameter,
            _ => Self::Constant,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Constant => "constant",
            Self::Parameter => "parameter",
        }
    }
}

/// A global address is generic as it is.
#[inline]
pub fn to_generic(address: u64) -> u64 {
    if address < LOCALS.end {
        address + GENERIC_BASE
    } else {
        address
    }
}

#[inline]
pub fn from_generic(address: u64) -> u64 {
    let inside = address.wrapping_sub(GENERIC_BASE);
    if inside < LOCALS.end { inside } else { address }
}

/// `cvta` for a 32-bit space. An address of another space is marked, since it is a fault only once it is used.
#[inline]
pub fn convert(address: u64, space: Space, is_from_generic: bool) -> u64 {
    let inside = from_generic(address);
    let is_null = inside < CONSTANTS.start;
    // A function's parameters are in local memory.
    let is_in_space = Space::of(inside) == space || space == Space::Parameter && LOCALS.contains(&inside);
    let is_generic = inside != address;
    if !is_null && (!is_in_space || is_generic != is_from_generic) {
        return address | WRONGLY_CONVERTED;
    }
    if is_from_generic { inside } else { to_generic(address) }
}

pub fn before_wrong_conversion(address: u64) -> Option<u64> {
    (address >> 48 == WRONGLY_CONVERTED >> 48).then_some(address & !WRONGLY_CONVERTED)
}

pub fn of_function(index: usize) -> u64 {
    FUNCTIONS + index as u64 * FUNCTION_STRIDE
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(FUNCTIONS)?;
    (offset % FUNCTION_STRIDE == 0).then_some((offset / FUNCTION_STRIDE) as usize)
}
