//! Judges a program from its files, without running any of its code.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use object::read::elf::{Dyn, ElfFile64, ProgramHeader};
use object::{NativeEndian, Object, ObjectSection, ObjectSymbol, ReadCache, elf};
use rustix::process::{getegid, geteuid, getgid, getuid};

type Binary<'a> = ElfFile64<'a, NativeEndian, &'a ReadCache<File>>;

/// Runtimes that start threads, map shadow memory or write files at exit.
const INSTRUMENTATION: [&str; 8] = [
    "__asan_",
    "__hwasan_",
    "__lsan_",
    "__msan_",
    "__tsan_",
    "__ubsan_",
    "__memprof_",
    "__gcov_",
];

/// Those of a profiled program, and of one in Go, whose runtime does its own starting.
const FOREIGN_SECTIONS: [&str; 3] = ["__llvm_prf", ".go.buildinfo", ".note.go."];

/// Loading takes its time over initialised data, such as tables of pointers. grep has 40 KiB, and LLVM 10 MiB.
const LEAST_DATA: u64 = 2 << 20;

/// The program's loader, if that is sure to obey `LD_PRELOAD` and the program starts through glibc.
pub fn obedient_loader(program: &Path) -> Option<PathBuf> {
    if is_privileged(program) {
        return None;
    }
    let loader = read(program, |binary| is_ordinary(binary).then(|| loader_of(binary))?)?;
    let own_loader = read(Path::new("/proc/self/exe"), loader_of)?;
    (loader == own_loader).then_some(loader)
}

/// Whether a program with these libraries is slow enough to load, and lets the preloaded library start first.
pub fn is_worth_loading(program: &Path, libraries: &[PathBuf]) -> bool {
    let files = libraries.iter().map(PathBuf::as_path).chain([program]);
    let sizes = files.map(|file| read(file, |binary| (!runs_code_first(binary)).then(|| data_size(binary))));
    sizes.sum::<Option<u64>>().is_some_and(|size| size >= LEAST_DATA)
}

fn read<T>(path: &Path, look: impl FnOnce(&Binary) -> Option<T>) -> Option<T> {
    let cache = ReadCache::new(File::open(path).ok()?);
    look(&Binary::parse(&cache).ok()?)
}

/// The loader ignores its variables in a process that has more rights than its user.
fn is_privileged(program: &Path) -> bool {
    let is_plain = program
        .metadata()
        .is_ok_and(|file| file.is_file() && file.mode() & (libc::S_ISUID | libc::S_ISGID) == 0);
    let has_capabilities = rustix::fs::getxattr(program, "security.capability", &mut [0_u8; 64]).is_ok();
    !is_plain || has_capabilities || getuid() != geteuid() || getgid() != getegid()
}

fn loader_of(binary: &Binary) -> Option<PathBuf> {
    let mut segments = binary.elf_program_headers().iter();
    let path = segments.find_map(|segment| segment.interpreter(NativeEndian, binary.data()).ok()?)?;
    Path::new(OsStr::from_bytes(path)).canonicalize().ok()
}

fn is_ordinary(binary: &Binary) -> bool {
    let mut starts_through_glibc = false;
    for symbol in binary.dynamic_symbols() {
        let name = symbol.name().unwrap_or_default();
        if INSTRUMENTATION.iter().any(|start| name.starts_with(start)) && !symbol.is_weak() {
            return false;
        }
        starts_through_glibc |= symbol.is_undefined() && name == "__libc_start_main";
    }
    let mut sections = binary.sections().filter_map(|section| section.name().ok());
    let is_foreign = sections.any(|name| FOREIGN_SECTIONS.iter().any(|start| name.starts_with(start)));
    starts_through_glibc && !is_foreign && !runs_code_first(binary)
}

/// An auditor, or a constructor that asks to be the first, would run before the trial confines it.
fn runs_code_first(binary: &Binary) -> bool {
    let segments = binary.elf_program_headers().iter();
    let tables = segments.filter_map(|segment| segment.dynamic(NativeEndian, binary.data()).ok()?);
    tables.flatten().any(|entry| match entry.d_tag(NativeEndian) {
        elf::DT_AUDIT | elf::DT_DEPAUDIT => true,
        elf::DT_FLAGS_1 => entry.d_val(NativeEndian) & elf::DF_1_INITFIRST.0 != 0,
        _ => false,
    })
}

fn data_size(binary: &Binary) -> u64 {
    let segments = binary.elf_program_headers().iter();
    let loaded = segments.filter(|segment| segment.p_type(NativeEndian) == elf::PT_LOAD);
    let writable = loaded.filter(|segment| segment.p_flags(NativeEndian).contains(elf::PF_W));
    writable.map(|segment| segment.p_filesz(NativeEndian)).sum()
}
