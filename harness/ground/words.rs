//! Little-endian numbers of 1, 2, 4 or 8 bytes. Each size has its own arm, so that an access is one instruction.

#[inline(always)]
pub fn read(bytes: &[u8], offset: usize, size: usize) -> u64 {
    match size {
        1 => bytes[offset].into(),
        2 => u16::from_le_bytes(chunk(bytes, offset)).into(),
        4 => u32::from_le_bytes(chunk(bytes, offset)).into(),
        _ => u64::from_le_bytes(chunk(bytes, offset)),
    }
}

#[inline(always)]
fn chunk<const SIZE: usize>(bytes: &[u8], offset: usize) -> [u8; SIZE] {
    *bytes[offset..].first_chunk().expect("the number is within the bytes")
}

#[inline(always)]
pub fn write(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    let word = value.to_le_bytes();
    match size {
        1 => bytes[offset] = word[0],
        2 => bytes[offset..offset + 2].copy_from_slice(&word[..2]),
        4 => bytes[offset..offset + 4].copy_from_slice(&word[..4]),
        _ => bytes[offset..offset + 8].copy_from_slice(&word),
    }
}
