//! Runs the binary and the compilers.

use std::path::Path;

use serde_json::Value;

pub const SIGNATURE_CU: &[u8] = include_bytes!("inputs/signature.cu");
pub const SIGNATURE_CL: &[u8] = include_bytes!("inputs/signature.cl");
pub const AMDGPU_LL: &[u8] = include_bytes!("inputs/amdgpu.ll");
pub const DRIVER_REFUSES: &[u8] = include_bytes!("../cases/driver-refuses.ll");
pub const UNRESOLVED_EXTERN: &[u8] = include_bytes!("../cases/unresolved-extern.ll");

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: duct::Expression) -> Self {
        let output = command.stdout_capture().stderr_capture().unchecked().run().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, message: &str) -> Self {
        assert!(self.stderr.contains(message), "no `{message}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// Each as `rule subject`, and then `in function` where there is one.
    pub fn findings(&self) -> Vec<String> {
        let describe = |finding: &Value| {
            let function = finding["function"]
                .as_str()
                .map_or(String::new(), |name| format!(" in {name}"));
            format!(
                "{} {}{function}",
                finding["rule"].as_str().unwrap(),
                finding["subject"].as_str().unwrap()
            )
        };
        self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(describe)
            .collect()
    }
}

/// `args` is split as a shell would.
pub fn command(args: &str) -> duct::Expression {
    let args = ["inspect".to_owned()].into_iter().chain(shlex::split(args).unwrap());
    duct::cmd(env!("CARGO_BIN_EXE_warpcheck"), args)
}

pub fn inspect(module: impl AsRef<[u8]>, args: &str) -> Outcome {
    Outcome::of(command(args).stdin_bytes(module.as_ref()))
}

pub fn inspect_in(folder: &Path, args: &str) -> Outcome {
    Outcome::of(command(args).dir(folder).env_remove("LD_LIBRARY_PATH"))
}

pub fn findings(module: impl AsRef<[u8]>, args: &str) -> Vec<String> {
    inspect(module, &format!("--json {args}")).findings()
}

pub fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["name"].as_str().unwrap())
        .collect()
}

/// The output of a tool that must succeed.
pub fn tool(line: &str, input: impl AsRef<[u8]>) -> Vec<u8> {
    let words = shlex::split(line).unwrap();
    let command = duct::cmd(&words[0], &words[1..]).stdin_bytes(input.as_ref());
    let output = command
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        .run()
        .unwrap_or_else(|error| panic!("{line}: {error}"));
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

pub fn cuda(version: u32, flags: &str) -> Vec<u8> {
    let feature = if version == 14 {
        "-Xclang -target-feature -Xclang +ptx63"
    } else {
        "--cuda-feature=+ptx80"
    };
    let device = "-x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_70";
    tool(
        &format!("clang-{version} {device} {feature} -O2 {flags} - -o -"),
        SIGNATURE_CU,
    )
}

pub fn spirv(flags: &str) -> Vec<u8> {
    tool(
        &format!("clang-22 -x cl --target=spirv64 -O2 {flags} - -o -"),
        SIGNATURE_CL,
    )
}

pub fn amdgpu(version: u32, flags: &str) -> Vec<u8> {
    tool(&format!("llc-{version} -mcpu=gfx90a {flags}"), AMDGPU_LL)
}

pub fn cubin(ptx: impl AsRef<[u8]>, flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (source, output) = (folder.path().join("in.ptx"), folder.path().join("out.cubin"));
    std::fs::write(&source, ptx).unwrap();
    tool(
        &format!("ptxas {flags} '{}' -o '{}'", source.display(), output.display()),
        "",
    );
    std::fs::read(output).unwrap()
}

/// Builds `libNAME.so` in `folder`, linked against every library that `flags` names.
pub fn library(folder: &Path, name: &str, source: &str, flags: &str) -> Vec<u8> {
    let output = folder.join(format!("lib{name}.so"));
    let link = format!(
        "-shared -fPIC -Wl,--no-as-needed -Wl,-soname,lib{name}.so -L'{}'",
        folder.display()
    );
    tool(&format!("cc -x c - {link} {flags} -o '{}'", output.display()), source);
    std::fs::read(output).unwrap()
}

/// A module of `body` after the usual header, which takes three lines.
pub fn ptx(body: &str) -> String {
    format!(".version 7.8\n.target sm_70\n.address_size 64\n{body}\n")
}

pub fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    assert!(bstr::ByteSlice::contains_str(bytes, from), "no `{from}` to replace");
    bstr::ByteSlice::replace(bytes, from, to)
}
