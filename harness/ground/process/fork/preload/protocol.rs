//! What the runner and the preloaded library agree on. Both compile this file.

/// The variables that only the loading of a server needs, with their values. No command sees them.
///
/// The library is the server's standard output, so it needs no file and no folder that allows code. A heap in huge
/// pages spares a long compile most of its page faults.
pub const LOADER_VARIABLES: [(&str, &str); 2] = [
    ("LD_PRELOAD", "/proc/self/fd/1"),
    ("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
];

/// lit sets the first for each test, and bash the second. A tool is loaded with them empty, and each request brings
/// their values.
pub const COMMAND_VARIABLES: [&str; 2] = ["LIT_CURRENT_TESTCASE", "PWD"];

/// Well under the kernel's limit on one argument, so that a fork never runs what a spawn would refuse.
pub const LONGEST_COMMAND: usize = 100_000;

/// The first answer of a tool that is loaded and may be forked.
pub const READY: i32 = 0x7763_6b21;

/// As the `count` of a request to the loaded tool: make a server. Any other count asks it to bind the functions that
/// commands have used, and to move to huge pages each chunk of code of which the average command maps that many pages.
pub const NEW_SERVER: u32 = 0;

#[repr(C)]
pub struct Header {
    /// Of the arguments, the program among them.
    pub count: u32,
    /// Of the text that follows, in bytes.
    pub length: u32,
}
