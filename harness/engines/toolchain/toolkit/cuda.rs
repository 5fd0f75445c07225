//! The layouts of a CUDA toolkit: NVIDIA's installer, a distribution's packages, conda, and NVIDIA's PyPI wheels.

use std::path::{Path, PathBuf};

use super::{RuntimeHeaders, Toolkit, Vendor, below, defined_number, folder_in, prefix_of, system_path};

/// Up to CUDA 12, each part is a wheel with a folder of its own below `nvidia`.
const WHEELS: [&str; 6] = [
    "cuda_nvcc",
    "cuda_runtime",
    "cuda_cccl",
    "curand",
    "cuda_cuobjdump",
    "cuda_nvdisasm",
];

/// Where `nvidia` may be, below a Python environment or any folder on the way there.
const WHEEL_HOMES: [&str; 5] = [
    ".",
    "nvidia",
    "lib/python3*/site-packages/nvidia",
    "lib64/python3*/site-packages/nvidia",
    "lib/python3*/dist-packages/nvidia",
];

/// One header of each part.
const LANDMARKS: [&str; 5] = [
    "cuda_runtime.h",
    "crt/host_config.h",
    "curand.h",
    "cub/cub.cuh",
    "cuda/atomic",
];

const LIBDEVICE_HOMES: [&str; 3] = [
    "nvvm/libdevice",
    "lib/cuda/nvvm/libdevice",
    "lib/nvidia-cuda-toolkit/libdevice",
];

/// What the user has made current comes before what is merely installed.
pub fn usual_places() -> Vec<PathBuf> {
    let mut places = Vec::new();
    places.extend(folder_in("CUDA_HOME"));
    places.extend(prefix_of("nvcc"));
    places.extend(folder_in("CONDA_PREFIX"));
    places.extend(folder_in("VIRTUAL_ENV"));
    places.extend(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
    places.extend(prefix_of("ptxas"));
    // A virtual environment's Python is a link that leads out of it.
    for folder in std::env::split_paths(&system_path()) {
        if folder.is_absolute() && folder.join("python3").exists() {
            places.extend(folder.parent().map(Path::to_owned));
        }
    }
    places.extend(std::env::home_dir().map(|home| home.join(".local")));
    places.push("/usr/local".into());
    places
}

/// The toolkit whose root is `place`, and those of the wheels that are installed there.
pub fn toolkits_in(place: &Path) -> Result<Vec<Toolkit>, String> {
    let mut roots = vec![place.to_owned()];
    for home in WHEEL_HOMES {
        for name in ["cu[0-9][0-9]", "cuda_nvcc", "cuda_runtime"] {
            roots.extend(below(place, &format!("{home}/{name}")));
        }
    }
    let mut toolkits = Vec::new();
    for root in roots {
        toolkits.extend(toolkit_at(root.components().collect())?);
    }
    Ok(toolkits)
}

fn toolkit_at(root: PathBuf) -> Result<Option<Toolkit>, String> {
    let parts = parts_of(&root);
    let includes = includes_of(&parts);
    let headers = match includes.iter().find(|folder| folder.join("cuda_runtime.h").exists()) {
        Some(folder) => Some(runtime_headers(folder)?),
        None => None,
    };
    let mut homes = parts
        .iter()
        .flat_map(|part| LIBDEVICE_HOMES.map(|home| part.join(home)));
    let bitcode = homes.find(|home| home.join("libdevice.10.bc").exists());
    let has_program = |folder: &PathBuf| Vendor::CUDA_PROGRAMS.iter().any(|name| folder.join(name).exists());
    let bindirs: Vec<_> = parts.iter().map(|part| part.join("bin")).filter(has_program).collect();
    if headers.is_none() && bitcode.is_none() && bindirs.is_empty() {
        return Ok(None);
    }
    Ok(Some(Toolkit {
        vendor: Vendor::Cuda,
        root,
        headers,
        includes,
        bitcode,
        bindirs,
        view: Default::default(),
    }))
}

/// The folders that may each have a `bin`, an `include` and an `nvvm`.
fn parts_of(root: &Path) -> Vec<PathBuf> {
    let mut parts = vec![root.to_owned()];
    parts.extend(below(root, &format!("targets/{}-linux", std::env::consts::ARCH)));
    parts.extend(below(root, "targets/sbsa-linux"));
    let Some(parent) = root.parent() else { return parts };
    if parent.ends_with("targets") {
        parts.extend(parent.parent().map(Path::to_owned));
    }
    if WHEELS.iter().any(|wheel| root.ends_with(wheel)) {
        parts.extend(WHEELS.map(|wheel| parent.join(wheel)));
    }
    parts
}

/// Leaves out a folder that adds nothing, such as a conda prefix's own `include`, which has every package's headers.
fn includes_of(parts: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for part in parts {
        folders.extend([part.join("include"), part.join("include/cccl")]);
    }
    let mut includes: Vec<PathBuf> = Vec::new();
    for landmark in LANDMARKS {
        let has_it = |folder: &&PathBuf| folder.join(landmark).exists();
        if !includes.iter().any(|folder| has_it(&folder)) {
            includes.extend(folders.iter().find(has_it).cloned());
        }
    }
    includes
}

fn runtime_headers(folder: &Path) -> Result<RuntimeHeaders, String> {
    let number = defined_number(&folder.join("cuda.h"), "CUDA_VERSION")?;
    Ok(RuntimeHeaders {
        folder: folder.to_owned(),
        major: number / 1000,
        minor: number % 1000 / 10,
    })
}
