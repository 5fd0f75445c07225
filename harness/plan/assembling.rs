//! What a compiler's flags say of the step after PTX, which warpcheck runs in the compiler's place.

use super::build;
use super::templates::{TemplateError, Templates};
use crate::engines::inspect::Validator;

/// The next word, or the text after `=`, is for ptxas.
const FORWARDING: [&str; 3] = ["-Xptxas", "--ptxas-options", "-Xcuda-ptxas"];
/// nvcc passes these on, each with its value.
const SHARED_WITH_NVCC: [&str; 2] = ["maxrregcount", "fmad"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Assembling {
    pub is_relocatable: bool,
    pub flags: Vec<String>,
}

impl Assembling {
    pub fn of(templates: Templates) -> Result<Self, TemplateError> {
        let backend = templates.backend;
        if backend.validator != Some(Validator::Ptxas) {
            return Ok(Self::default());
        }
        let inner = templates.inside("ptxas:flags")?;
        let mut words = Vec::new();
        for step in build::steps(inner, backend.module_name())? {
            words.extend(inner.all_words(&step.run)?);
        }
        let words: Vec<_> = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let found = Self::from_words(&words);
        if let Some(flag) = found.flags.iter().find(|flag| chooses_architecture(flag)) {
            let cause =
                format!("FLAGS pass `{flag}` to ptxas, which must assemble for the cell's own `arch`; remove it");
            return Err(TemplateError::Invalid(cause));
        }
        Ok(found)
    }

    fn from_words(words: &[String]) -> Self {
        let mut found = Self::default();
        let mut rest = words.iter().map(String::as_str);
        while let Some(word) = rest.next() {
            let (option, joined) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value)),
                None => (word, None),
            };
            let mut value = || joined.or_else(|| rest.next()).unwrap_or_default();
            let name = option.trim_start_matches('-');
            match option {
                "-fgpu-rdc" | "-fcuda-rdc" | "-dc" | "--device-c" => found.is_relocatable = true,
                "-fno-gpu-rdc" | "-fno-cuda-rdc" | "-dw" | "--device-w" => found.is_relocatable = false,
                "-rdc" | "--relocatable-device-code" => found.is_relocatable = value() == "true",
                "-G" | "--device-debug" => found.flags.push("--device-debug".into()),
                _ if FORWARDING.contains(&option) => {
                    let flags = value().split([',', ' ']).filter(|flag| !flag.is_empty());
                    found.flags.extend(flags.map(str::to_owned));
                }
                _ if option != name && SHARED_WITH_NVCC.contains(&name) => {
                    found.flags.push(format!("--{name}={}", value()));
                }
                _ => {}
            }
        }
        found
    }

    /// What `{ptxas:flags}` stands for.
    pub fn arguments(mut self) -> Vec<String> {
        if self.is_relocatable {
            self.flags.push("--compile-only".into());
        }
        self.flags
    }
}

fn chooses_architecture(flag: &str) -> bool {
    matches!(flag.split('=').next(), Some("-arch" | "--gpu-name"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(command: &str) -> String {
        let words = shlex::split(command).unwrap();
        Assembling::from_words(&words).arguments().join(" ")
    }

    #[test]
    fn reads_each_spelling_of_both_compilers() {
        assert_eq!(
            arguments("nvcc -Xptxas -O1,-v -maxrregcount 32"),
            "-O1 -v --maxrregcount=32"
        );
        assert_eq!(
            arguments("nvcc --ptxas-options=-dlcm=cg --fmad=false"),
            "-dlcm=cg --fmad=false"
        );
        assert_eq!(arguments("clang -Xcuda-ptxas -O0 -fgpu-rdc"), "-O0 --compile-only");
        assert_eq!(arguments("nvcc -rdc true"), "--compile-only");
    }

    #[test]
    fn the_last_word_on_linking_wins() {
        assert_eq!(arguments("clang -fgpu-rdc -fno-gpu-rdc"), "");
        assert_eq!(arguments("nvcc -rdc=true -rdc=false fmad"), "");
    }
}
