//! A module once it is decoded: plain data that `run` executes.

use rustc_hash::FxHashMap;

use super::arithmetic::{MOST_SOURCES, Operation};
use super::fragment::{Fragment, MatrixProduct};
use super::lanes::Lanes;
use super::memory::Space;
use super::types::Type;
use crate::ground::diagnostic::Span;

/// An index into a program's instructions.
pub type Site = u32;

#[derive(Default)]
pub struct Program {
    pub text: String,
    pub files: FxHashMap<u64, String>,
    pub instructions: Vec<Instruction>,
    pub functions: Vec<Function>,
    /// Each is repeated for every lane. The first is zero.
    pub constants: Vec<Lanes>,
    pub variables: Vec<ModuleVariable>,
}

pub struct ModuleVariable {
    pub name: String,
    pub space: Space,
    pub address: u64,
    /// `None` for dynamic shared memory.
    pub size: Option<usize>,
    /// The rest is zero.
    pub initial: Vec<u8>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// `None` if the module does not define it.
    pub entry: Option<Site>,
    pub registers: usize,
    /// Arguments and results are passed in registers, eight bytes to each.
    pub parameters: Vec<u32>,
    pub results: Vec<u32>,
    /// Holds the height of the local stack at the function's start.
    pub stack_mark: Option<u32>,
    pub kernel: Option<KernelTerms>,
}

#[derive(Default)]
pub struct KernelTerms {
    pub parameter_addresses: Vec<u64>,
    pub most_threads: Option<u64>,
    pub required_block: Option<[u64; 3]>,
    pub has_clusters: bool,
}

/// One instruction of PTX may become several of these.
pub struct Instruction {
    pub op: Op,
    pub guard: Option<Guard>,
    /// Of two parted groups of lanes, the one at the lower rank runs first, so that they meet again.
    pub rank: u32,
    /// It reads memory, and the value may decide a branch.
    pub is_deciding: bool,
    pub span: Span,
    /// The file's number and the line, from `.loc`.
    pub source_line: Option<(u64, u64)>,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub predicate: Source,
    pub is_negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Register(u32),
    Constant(u32),
}

#[derive(Clone, Copy)]
pub struct ResultRegister {
    pub register: u32,
    /// The bits that the register has.
    pub mask: u64,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub base: Source,
    pub offset: i64,
    /// The sum wraps at the width of its register.
    pub mask: u64,
}

pub enum Op {
    Compute(Compute),
    Special(Special, ResultRegister),
    Load(Transfer<ResultRegister>),
    /// Comes before an `ld.global.nc` of this many bytes, whose cache does not see the launch's own writes.
    RequireUnwritten(Address, usize),
    Store(Transfer<Source>),
    Atomic(Box<Atomic>),
    Fence(Semantics),
    Copy(AsyncCopy),
    CommitCopies,
    /// Leaves this many of the latest groups in flight.
    AwaitCopies(u32),
    Mbarrier(Mbarrier),
    Barrier(Barrier),
    Collective(Collective),
    Matrix(Box<Matrix>),
    Allocate {
        name: String,
        size: Source,
        target: ResultRegister,
    },
    SaveStack(ResultRegister),
    RestoreStack(Source),
    Branch(Site),
    IndexedBranch(Source, Vec<Site>),
    Call(FunctionCall),
    Return,
    Exit,
    Trap,
    Nothing,
    /// The reason for the skip.
    Unsupported(String),
    Malformed(String),
}

pub struct Compute {
    pub operation: Operation,
    pub sources: [Source; MOST_SOURCES],
    pub target: ResultRegister,
}

#[derive(Clone, Copy)]
pub enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    OfLane(fn(u64) -> u64),
    Warp,
    Multiprocessor,
    ActiveLanes,
    DynamicShared,
    /// Shifted right by this much.
    Clock(u32),
}

/// The threads for which an access is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Weak,
    Block,
    Device,
}

#[derive(Clone, Copy)]
pub struct Semantics {
    pub scope: Scope,
    pub acquires: bool,
    pub releases: bool,
}

pub struct Transfer<T> {
    pub address: Address,
    pub ty: Type,
    pub semantics: Semantics,
    /// One for each element of a vector.
    pub elements: Vec<T>,
}

/// Takes the old value, the two operands, and whether the memory is shared.
pub type Update = Box<dyn Fn(u64, [u64; 2], bool) -> u64>;

pub struct Atomic {
    pub address: Address,
    pub ty: Type,
    pub semantics: Semantics,
    pub kind: AtomicKind,
    pub update: Update,
    pub operands: [Source; 2],
    /// `None` for `red`.
    pub target: Option<ResultRegister>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicKind {
    Exchange,
    CompareAndSwap,
    Arithmetic,
}

pub struct AsyncCopy {
    pub to: Address,
    pub from: Address,
    pub size: usize,
    /// How many bytes are read. The rest are written as zero.
    pub read_size: Source,
}

pub struct Mbarrier {
    pub action: MbarrierAction,
    pub address: Address,
    pub semantics: Semantics,
    /// A count, a state or a parity.
    pub operand: Source,
    pub target: Option<ResultRegister>,
}

#[derive(Clone, Copy)]
pub enum MbarrierAction {
    Init,
    Invalidate,
    Arrive { drops: bool },
    ArriveAfterCopies { counts: bool },
    Test { by_parity: bool },
}

pub struct Barrier {
    pub name: Source,
    pub threads: Option<Source>,
    pub is_aligned: bool,
    pub waits: bool,
    pub reduction: Option<BarrierReduction>,
}

#[derive(Clone, Copy)]
pub struct BarrierReduction {
    /// Takes the number of true votes, and of all votes.
    pub result: fn(u32, u32) -> u64,
    pub vote: Source,
    pub target: ResultRegister,
}

pub struct Collective {
    pub kind: CollectiveKind,
    /// `None` for the forms without `.sync`, which take the lanes that are there.
    pub members: Option<Source>,
    pub sources: [Source; 3],
    pub target: Option<ResultRegister>,
    pub predicate: Option<ResultRegister>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CollectiveKind {
    Barrier,
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Sum,
    Least(Type),
    Greatest(Type),
    And,
    Or,
    Xor,
}

pub enum Matrix {
    Multiply {
        product: Box<MatrixProduct>,
        sources: [Vec<Source>; 3],
        targets: Vec<ResultRegister>,
    },
    Load(MatrixTransfer<ResultRegister>),
    Store(MatrixTransfer<Source>),
    Transpose(Source, ResultRegister),
}

pub struct MatrixTransfer<T> {
    pub fragment: Fragment,
    pub address: Address,
    /// In elements. `None` where each lane has the address of one row.
    pub stride: Option<Source>,
    pub is_transposed: bool,
    pub registers: Vec<T>,
}

pub struct FunctionCall {
    /// The function's address.
    pub callee: Source,
    pub arguments: Vec<Source>,
    pub results: Vec<ResultRegister>,
}

impl Source {
    pub const ZERO: Self = Self::Constant(0);
}

impl ResultRegister {
    pub fn whole(register: u32) -> Self {
        Self { register, mask: !0 }
    }
}

impl Semantics {
    pub const WEAK: Self = Self::relaxed(Scope::Weak);

    pub const fn relaxed(scope: Scope) -> Self {
        Self {
            scope,
            acquires: false,
            releases: false,
        }
    }
}

impl Program {
    pub fn at(&self, site: Site) -> &Instruction {
        &self.instructions[site as usize]
    }
}
