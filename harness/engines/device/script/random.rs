//! The values of `random`. Tests and bundles depend on every bit of them, so they must never change.

use super::element::Number;

/// One step of SplitMix64 from `state + word`.
pub fn mix(state: u64, word: u64) -> u64 {
    let mut bits = state.wrapping_add(word.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Spreads `bits` evenly from `least` to `most`. `None` if those are out of order or not finite.
pub fn between(least: Number, most: Number, is_real: bool, bits: u64) -> Option<Number> {
    if let (Number::Integer(least), Number::Integer(most), false) = (least, most, is_real) {
        let count = u128::from(u64::try_from(most.checked_sub(least)?).ok()?) + 1;
        return Some(Number::Integer(least + ((count * u128::from(bits)) >> 64) as i128));
    }
    let (least, most) = (least.real(), most.real());
    if !least.is_finite() || !most.is_finite() || least > most {
        return None;
    }
    let fraction = (bits >> 11) as f64 / (1_u64 << 53) as f64;
    let value = least * (1.0 - fraction) + most * fraction;
    Some(Number::Real(value.clamp(least, most)))
}
