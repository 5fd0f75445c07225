//! Completes a module once all of its IR has been read, since a name may be used before it is defined.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{IrReader, Name};
use crate::engines::inspect::module::{Module, SymbolBinding};
use crate::engines::inspect::names::lossy;
use crate::engines::inspect::opcodes::OpcodeIndex;
use crate::engines::inspect::read::Damage;
use crate::engines::inspect::{amdgpu, ptx};
use crate::ground::kernel::Kernel;

impl IrReader<'_> {
    pub(super) fn finish(mut self) -> Result<Module<'static>, Damage> {
        self.check_complete()?;
        self.list_kernels()?;
        self.describe_undefined();
        self.apply_visibility();
        let inline = self.inline_opcodes();
        let mut module = self.module;
        module.version = self.metadata.producer();
        if !self.types.triple.is_empty() {
            module.target = Some(self.types.triple);
        }
        module.opcodes = self.opcodes.finish(false).chain(inline.finish(true)).collect();
        Ok(module)
    }

    /// A file that was cut between two definitions usually uses a name that it lacks.
    fn check_complete(&self) -> Result<(), Damage> {
        let is_known = |name: &Name| self.defined.contains(name) || name.1.starts_with(b"llvm.");
        let dangling = self.used.iter().filter(|(name, _)| !is_known(name));
        match dangling.map(|(_, (offset, _))| *offset).min() {
            Some(offset) => Err(Damage::at(offset, "this name is used, but never defined or declared")),
            None => Ok(()),
        }
    }

    fn list_kernels(&mut self) -> Result<(), Damage> {
        let annotated = self.metadata.annotated_kernels();
        for definition in &self.definitions {
            let name = definition.name.value();
            if !definition.has_kernel_convention && !annotated.contains(&name) {
                continue;
            }
            let Some(parameters) = self.types.parameters(definition.parameters_start) else {
                return Err(Damage::at(
                    definition.name.start,
                    "this kernel's parameters are malformed",
                ));
            };
            self.module.kernels.push(Kernel {
                name: lossy(&name),
                parameters,
            });
        }
        Ok(())
    }

    /// Notes the first user of each undefined symbol, and which of them the driver or the backend supplies.
    fn describe_undefined(&mut self) {
        let is_nvptx = self.types.triple.starts_with("nvptx");
        for symbol in &mut self.module.symbols {
            if symbol.binding != SymbolBinding::Undefined {
                continue;
            }
            let name = (b'@', Cow::Borrowed(symbol.name.as_bytes()));
            if let Some(&(_, Some(function))) = self.used.get(&name) {
                symbol.user = Some(self.module.functions[function].clone());
            }
            // The NVPTX backend folds `__nvvm_reflect` away.
            if is_nvptx && (ptx::is_system_call(&symbol.name) || symbol.name == "__nvvm_reflect") {
                symbol.binding = SymbolBinding::Supplied;
            }
        }
    }

    fn is_amdgpu(&self) -> bool {
        let triple = &self.types.triple;
        triple.starts_with("amdgcn") || (triple.is_empty() && self.has_amdgpu_kernel)
    }

    /// Only a loader calls a kernel, so a hidden one is of no use to a later link either.
    fn apply_visibility(&mut self) {
        // The backends for PTX and SPIR-V ignore visibility.
        if !self.is_amdgpu() {
            self.module.hidden.clear();
            return;
        }
        let module = &mut self.module;
        let kernels: FxHashSet<_> = module.kernels.iter().map(|kernel| &kernel.name).collect();
        for symbol in &mut module.symbols {
            if module.hidden.contains(&symbol.name) && kernels.contains(&symbol.name) {
                symbol.binding = SymbolBinding::Internal;
            }
        }
    }

    fn inline_opcodes(&self) -> OpcodeIndex {
        let is_amdgpu = self.is_amdgpu();
        let mut index = OpcodeIndex::default();
        for (string, function) in &self.assembly {
            let assembly = string.value();
            let opcodes = if is_amdgpu {
                let placed = amdgpu::inline_opcodes(&assembly).into_iter();
                placed.map(|(opcode, _)| opcode).collect()
            } else {
                ptx::inline_opcodes(&assembly)
            };
            for opcode in &opcodes {
                index.record(opcode, Some(*function), string.span());
            }
        }
        self.record_module_assembly(&mut index);
        index
    }

    /// A statement may run over several strings, so they are read as one text.
    fn record_module_assembly(&self, index: &mut OpcodeIndex) {
        let mut text = Vec::new();
        let mut ends = Vec::new();
        for string in &self.module_assembly {
            text.extend_from_slice(&string.value());
            text.push(b'\n');
            ends.push(text.len());
        }
        let opcodes = if self.is_amdgpu() {
            amdgpu::inline_opcodes(&text)
        } else {
            ptx::module_opcodes(&text)
        };
        for (opcode, offset) in opcodes {
            let string = self.module_assembly[ends.partition_point(|&end| end <= offset)];
            index.record(&opcode, None, string.span());
        }
    }
}
