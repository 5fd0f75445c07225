//! Finds the kernel that a LAUNCH names, and turns its arguments into what that kernel's parameters take.

use super::cursor::Mistake;
use super::element::{Element, Number};
use super::evaluate::encode;
use super::{Argument, Given, Launch};
use crate::ground::demangle::{Detail, demangle, demangle_as};
use crate::ground::kernel::{Kernel, Parameter, ParameterKind};

pub const POINTER_SIZE: usize = 8;

pub struct KernelCall<'a> {
    pub symbol: &'a str,
    pub launch: &'a Launch,
    pub arguments: Vec<Passed>,
}

#[derive(Debug, PartialEq)]
pub enum Passed {
    /// `None` for a null pointer.
    Buffer(Option<usize>),
    Shared(u32),
    Value(PassedBytes),
}

/// A scalar or a struct.
#[derive(Debug, Default, PartialEq)]
pub struct PassedBytes {
    pub bytes: Vec<u8>,
    /// For each pointer field: its offset in `bytes`, and the buffer whose address goes there.
    pub addresses: Vec<(usize, usize)>,
}

impl KernelCall<'_> {
    /// The bytes of each argument, or the reason why CUDA cannot make this launch.
    pub fn cuda_arguments(&self, address: impl Fn(usize) -> [u8; POINTER_SIZE]) -> Result<Vec<Vec<u8>>, String> {
        let mut arguments = Vec::new();
        for argument in &self.arguments {
            arguments.push(match argument {
                Passed::Buffer(buffer) => buffer.map_or([0; POINTER_SIZE], &address).to_vec(),
                Passed::Shared(_) => return Err("CUDA cannot pass a pointer to shared memory".to_owned()),
                Passed::Value(value) => {
                    let mut bytes = value.bytes.clone();
                    for &(offset, buffer) in &value.addresses {
                        bytes[offset..offset + POINTER_SIZE].copy_from_slice(&address(buffer));
                    }
                    bytes
                }
            });
        }
        Ok(arguments)
    }
}

pub fn bind<'a>(launch: &'a Launch, kernels: &'a [Kernel]) -> Result<KernelCall<'a>, Mistake> {
    let kernel = resolve(launch, kernels)?;
    let wanted = kernel.parameters.len();
    let given = launch.arguments.len();
    if wanted != given {
        let noun = if wanted == 1 { "argument" } else { "arguments" };
        let message = format!("`{}` takes {wanted} {noun}, and is given {given}", launch.kernel);
        return Err(Mistake::new(launch.arguments_span.clone(), message).help(signature_help(kernel)));
    }
    let mut arguments = Vec::new();
    for (index, (argument, parameter)) in launch.arguments.iter().zip(&kernel.parameters).enumerate() {
        let passed = pass(argument, parameter).map_err(|mistake| Mistake {
            message: format!("argument {} of `{}`: {}", index + 1, launch.kernel, mistake.message),
            help: mistake.help.or_else(|| Some(signature_help(kernel))),
            ..mistake
        })?;
        arguments.push(passed);
    }
    Ok(KernelCall {
        symbol: &kernel.name,
        launch,
        arguments,
    })
}

fn signature_help(kernel: &Kernel) -> String {
    let types: Vec<_> = kernel.parameters.iter().map(|it| it.spelling.as_str()).collect();
    format!("the kernel is `{}({})`", kernel.name, types.join(", "))
}

/// The kernel with this very symbol, or else the only one with this name in the source.
fn resolve<'a>(launch: &Launch, kernels: &'a [Kernel]) -> Result<&'a Kernel, Mistake> {
    let name = &launch.kernel;
    if let Some(kernel) = kernels.iter().find(|kernel| kernel.name == *name) {
        return Ok(kernel);
    }
    let fitting: Vec<_> = kernels.iter().filter(|kernel| is_called(kernel, name)).collect();
    let mistake = |message: String| Mistake::new(launch.span.clone(), message);
    match fitting[..] {
        [kernel] => Ok(kernel),
        [] if kernels.is_empty() => Err(mistake(format!(
            "the module has no kernels, so `{name}` cannot be launched"
        ))),
        [] => Err(mistake(format!("the module has no kernel `{name}`")).suggest(name, kernels.iter().map(source_name))),
        _ => {
            let symbols: Vec<_> = fitting.iter().map(|kernel| kernel.name.as_str()).collect();
            Err(mistake(format!("{} kernels are called `{name}`", symbols.len()))
                .help(format!("name one by its symbol: {}", symbols.join(", "))))
        }
    }
}

/// Whether `name` is the kernel's name in source, with or without its parameters. Spaces do not count.
fn is_called(kernel: &Kernel, name: &str) -> bool {
    let name = name.replace(' ', "");
    let is_same = |known: String| known.replace(' ', "") == name;
    demangle(&kernel.name).is_some_and(is_same) || is_same(source_name(kernel))
}

/// Such as `ns::scale<float>`.
fn source_name(kernel: &Kernel) -> String {
    match demangle_as(&kernel.name, Detail::Path) {
        Some((_, path)) => path,
        None => kernel.name.clone(),
    }
}

fn refusal(argument: &Argument, parameter: &Parameter, needs: &str) -> Mistake {
    Mistake::new(argument.span.clone(), format!("`{}` needs {needs}", parameter.spelling))
}

fn pass(argument: &Argument, parameter: &Parameter) -> Result<Passed, Mistake> {
    use ParameterKind::{Aggregate, BFloat, Float, Integer, Pointer, SharedPointer, Untyped};
    let refuse = |needs: &str| refusal(argument, parameter, needs);
    let may_point = parameter.kind == Pointer || (parameter.kind == Untyped && parameter.size == Some(8));
    let element = match (&argument.given, parameter.kind, parameter.size) {
        (&Given::Buffer(buffer), ..) if may_point => return Ok(Passed::Buffer(Some(buffer))),
        (Given::Null, ..) if may_point => return Ok(Passed::Buffer(None)),
        (_, Pointer, _) => return Err(refuse("a buffer or `null`")),
        (&Given::Shared(bytes), SharedPointer, _) => return Ok(Passed::Shared(bytes)),
        (_, SharedPointer, _) => return Err(refuse("a size, as in `shared(1024)`")),
        (Given::Struct(_), Aggregate, Some(size)) | (Given::Number(_, Some(_)), Aggregate | Untyped, Some(size)) => {
            let (value, _) = lay_out(argument)?;
            if value.bytes.len() as u64 != size {
                return Err(refuse(&format!("{size} bytes, and this has {}", value.bytes.len())));
            }
            return Ok(Passed::Value(value));
        }
        (_, Aggregate, Some(_)) => return Err(refuse("its fields, as in `{f32(1.5), i32(2)}`")),
        // PTX spells a 64-bit integer as it does a pointer.
        (Given::Number(Number::Integer(_), None), Untyped, Some(8)) if parameter.spelling == ".u64" => {
            Element::Unsigned(8)
        }
        (_, Untyped, Some(_)) => return Err(refuse("a value with a type, as in `f32(1.5)`")),
        (_, Integer, Some(size @ (1 | 2 | 4 | 8))) => Element::Unsigned(size as u8),
        (_, BFloat, _) => Element::BF16,
        (_, Float, Some(2)) => Element::F16,
        (_, Float, Some(4)) => Element::F32,
        (_, Float, Some(8)) => Element::F64,
        _ => return Err(refuse("a kind of value that a LAUNCH cannot give")),
    };
    let mut value = PassedBytes::default();
    element.append(&mut value.bytes, scalar_bits(argument, parameter, element)?);
    Ok(Passed::Value(value))
}

fn scalar_bits(argument: &Argument, parameter: &Parameter, element: Element) -> Result<u64, Mistake> {
    let refuse = |needs: &str| refusal(argument, parameter, needs);
    match (&argument.given, element) {
        (&Given::Number(number @ Number::Integer(value), _), Element::Unsigned(size)) => {
            let is_bad_boolean = parameter.spelling == "i1" && value != 0 && value != 1;
            // LLVM's integers have no sign, so either reading of the bits will do.
            match element.encode(number).or(Element::Signed(size).encode(number)) {
                Some(bits) if !is_bad_boolean => Ok(bits),
                _ => Err(refuse(&format!("a value that fits, and {number} does not"))),
            }
        }
        (_, Element::Unsigned(_)) => Err(refuse("an integer")),
        (&Given::Number(number, _), _) => encode(element, number, &argument.span),
        _ => Err(refuse("a number")),
    }
}

/// The bytes of a struct or of one field, as C lays them out, and their alignment.
fn lay_out(argument: &Argument) -> Result<(PassedBytes, usize), Mistake> {
    let mut value = PassedBytes::default();
    let mut alignment = 1;
    match &argument.given {
        &Given::Number(number, Some(element)) => {
            element.append(&mut value.bytes, element.wrap(number));
            alignment = element.size();
        }
        Given::Null => {
            value.bytes = vec![0; POINTER_SIZE];
            alignment = POINTER_SIZE;
        }
        &Given::Buffer(buffer) => {
            value = PassedBytes {
                bytes: vec![0; POINTER_SIZE],
                addresses: vec![(0, buffer)],
            };
            alignment = POINTER_SIZE;
        }
        Given::Struct(fields) => {
            for field in fields {
                let (field, field_alignment) = lay_out(field)?;
                let offset = value.bytes.len().next_multiple_of(field_alignment);
                value.bytes.resize(offset, 0);
                value.bytes.extend(field.bytes);
                for (at, buffer) in field.addresses {
                    value.addresses.push((offset + at, buffer));
                }
                alignment = alignment.max(field_alignment);
            }
            value.bytes.resize(value.bytes.len().next_multiple_of(alignment), 0);
        }
        Given::Number(_, None) | Given::Shared(_) => {
            return Err(Mistake::new(
                argument.span.clone(),
                "a field is a buffer, or a value with a type such as `f32(1.5)`",
            ));
        }
    }
    Ok((value, alignment))
}
