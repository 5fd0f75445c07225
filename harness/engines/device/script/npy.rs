//! NumPy's `.npy` files, as the values of a buffer.

use std::io;

use bstr::ByteSlice;
use half::f16;
use npyz::{DType, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use super::element::Element;

/// The elements of a file, in C's order and as little-endian bytes.
pub fn read(file: &[u8], length: usize) -> io::Result<(Element, Vec<u8>)> {
    check_shape(file)?;
    let file = NpyFile::new(file)?;
    if file.len() != length as u64 {
        let cause = format!("it has {} elements, and it must have {length}", file.len());
        return Err(io::Error::other(cause));
    }
    if file.order() == Order::Fortran && file.shape().len() > 1 {
        let cause = "it is in Fortran's order; save `numpy.ascontiguousarray` of it";
        return Err(io::Error::other(cause));
    }
    let DType::Plain(kind) = file.dtype() else {
        return Err(io::Error::other("it holds records, and no plain numbers"));
    };
    Ok(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool, 1) => (Element::Unsigned(1), bytes(file, |value: bool| [value.into()])?),
        (TypeChar::Int, 1) => (Element::Signed(1), bytes(file, i8::to_le_bytes)?),
        (TypeChar::Int, 2) => (Element::Signed(2), bytes(file, i16::to_le_bytes)?),
        (TypeChar::Int, 4) => (Element::Signed(4), bytes(file, i32::to_le_bytes)?),
        (TypeChar::Int, 8) => (Element::Signed(8), bytes(file, i64::to_le_bytes)?),
        (TypeChar::Uint, 1) => (Element::Unsigned(1), bytes(file, u8::to_le_bytes)?),
        (TypeChar::Uint, 2) => (Element::Unsigned(2), bytes(file, u16::to_le_bytes)?),
        (TypeChar::Uint, 4) => (Element::Unsigned(4), bytes(file, u32::to_le_bytes)?),
        (TypeChar::Uint, 8) => (Element::Unsigned(8), bytes(file, u64::to_le_bytes)?),
        (TypeChar::Float, 2) => (Element::F16, bytes(file, f16::to_le_bytes)?),
        (TypeChar::Float, 4) => (Element::F32, bytes(file, f32::to_le_bytes)?),
        (TypeChar::Float, 8) => (Element::F64, bytes(file, f64::to_le_bytes)?),
        _ => return Err(io::Error::other(format!("no buffer has its type, `{kind}`"))),
    })
}

/// The reader multiplies the sides unchecked.
fn check_shape(file: &[u8]) -> io::Result<()> {
    let after_key = file.split_once_str("shape").unwrap_or_default().1;
    let sides = after_key.split_once_str(")").unwrap_or_default().0;
    let sides = sides.split(|byte| !byte.is_ascii_digit());
    let sides = sides.filter_map(|digits| digits.to_str().ok()?.parse::<f64>().ok());
    if sides.map(|side| side.max(1.0)).product::<f64>() > f64::from(u32::MAX) {
        return Err(io::Error::other("its shape is larger than any buffer"));
    }
    Ok(())
}

fn bytes<T: npyz::Deserialize, const N: usize>(
    file: NpyFile<&[u8]>,
    to_bytes: fn(T) -> [u8; N],
) -> io::Result<Vec<u8>> {
    let values = file.into_vec::<T>();
    let values = values.map_err(|cause| io::Error::other(format!("its data is damaged or cut short ({cause})")))?;
    Ok(values.into_iter().flat_map(to_bytes).collect())
}

/// NumPy has no `bf16`, so that is written as the `f32` of the same value.
pub fn write(element: Element, bytes: &[u8]) -> io::Result<Vec<u8>> {
    match element {
        Element::Signed(1) => file_of(bytes, i8::from_le_bytes),
        Element::Signed(2) => file_of(bytes, i16::from_le_bytes),
        Element::Signed(4) => file_of(bytes, i32::from_le_bytes),
        Element::Signed(_) => file_of(bytes, i64::from_le_bytes),
        Element::Unsigned(1) => file_of(bytes, u8::from_le_bytes),
        Element::Unsigned(2) => file_of(bytes, u16::from_le_bytes),
        Element::Unsigned(4) => file_of(bytes, u32::from_le_bytes),
        Element::Unsigned(_) => file_of(bytes, u64::from_le_bytes),
        Element::F16 => file_of(bytes, f16::from_le_bytes),
        Element::BF16 => file_of(bytes, |[low, high]| f32::from_le_bytes([0, 0, low, high])),
        Element::F32 => file_of(bytes, f32::from_le_bytes),
        Element::F64 => file_of(bytes, f64::from_le_bytes),
    }
}

fn file_of<T: npyz::AutoSerialize, const N: usize>(bytes: &[u8], from_bytes: fn([u8; N]) -> T) -> io::Result<Vec<u8>> {
    let (elements, _) = bytes.as_chunks();
    let mut file = Vec::new();
    let options = WriteOptions::new().default_dtype().shape(&[elements.len() as u64]);
    let mut writer = options.writer(&mut file).begin_nd()?;
    writer.extend(elements.iter().copied().map(from_bytes))?;
    writer.finish()?;
    Ok(file)
}
