//! The layouts of ROCm: AMD's installer, a distribution's packages, and conda.

use std::path::{Path, PathBuf};

use super::{RuntimeHeaders, Toolkit, Vendor, below, defined_number, folder_in, prefix_of};

const BITCODE_HOMES: [&str; 6] = [
    "amdgcn/bitcode",
    "lib*/amdgcn/bitcode",
    "lib/*-linux-gnu/amdgcn/bitcode",
    "lib/llvm*/lib/clang/*/amdgcn/bitcode",
    "lib/llvm*/lib/clang/*/lib/amdgcn/bitcode",
    "lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode",
];

pub fn usual_places() -> Vec<PathBuf> {
    let mut places = Vec::new();
    places.extend(folder_in("HIP_PATH"));
    places.extend(prefix_of("hipcc"));
    places.extend(folder_in("CONDA_PREFIX"));
    places.extend(["/opt/rocm", "/usr"].map(PathBuf::from));
    places
}

pub fn toolkit_in(root: &Path) -> Result<Option<Toolkit>, String> {
    let include = root.join("include");
    let mut headers = None;
    if include.join("hip/hip_runtime.h").exists() {
        let version = include.join("hip/hip_version.h");
        headers = Some(RuntimeHeaders {
            folder: include.clone(),
            major: defined_number(&version, "HIP_VERSION_MAJOR")?,
            minor: defined_number(&version, "HIP_VERSION_MINOR")?,
        });
    }
    let mut homes = BITCODE_HOMES.iter().flat_map(|home| below(root, home));
    let own_bitcode = homes.find(|home| home.join("ocml.bc").exists());
    if headers.is_none() && own_bitcode.is_none() {
        return Ok(None);
    }
    Ok(Some(Toolkit {
        vendor: Vendor::Rocm,
        root: root.to_owned(),
        headers,
        includes: vec![include],
        // clang and hipcc read this variable too.
        bitcode: folder_in("HIP_DEVICE_LIB_PATH").or(own_bitcode),
        bindirs: Vec::new(),
        view: Default::default(),
    }))
}
