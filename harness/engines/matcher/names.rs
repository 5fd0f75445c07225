//! Any-names mode: binds the value names written in patterns to the names in the output, one to one in each function.
//!
//! May depend on `listing`, which says where a function's scope ends, and on the matcher's patterns.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{self, Language, Listing};
use super::pattern::{CheckPattern, Piece};
use super::regex::Slots;
use super::{Kind, NameBinding, lossy};
use crate::engines::functions::mlir::value_in_name;
use crate::ground::diagnostic::Span;

/// How clang and Machine IR begin names that are not values.
const NOT_VALUES: [&str; 6] = ["struct.", "class.", "union.", "opencl.", "spirv.", "subreg."];

/// PTX's special registers, without any `.x` or number at the end.
const SPECIAL_REGISTERS: &str = "tid ntid ctaid nctaid laneid warpid nwarpid smid nsmid gridid clock clock_hi pm envreg \
    clusterid nclusterid cluster_ctaid cluster_nctaid cluster_ctarank cluster_nctarank is_explicit_cluster globaltimer \
    globaltimer_lo globaltimer_hi lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt total_smem_size \
    dynamic_smem_size aggr_smem_size SP SPL";

#[derive(Debug)]
pub struct WrittenName {
    /// With its `%`, unless it is the label of a block.
    pub text: Box<[u8]>,
    pub span: Span,
    /// The group of the pattern that captures the name in the output.
    pub group: usize,
}

impl WrittenName {
    /// The names in the literal part `span` of a pattern. `in_string` carries an open `"` from part to part.
    pub fn find_all(pattern: &[u8], span: Span, kind: Kind, in_string: &mut bool) -> Vec<Self> {
        let name = |span: Span| Self {
            text: pattern[span.clone()].into(),
            span,
            group: 0,
        };
        let mut names = Vec::new();
        let mut at = span.start;
        if at == 0
            && kind != Kind::Label
            && let Some(label) = block_label(pattern, span.end)
        {
            names.push(name(0..label.len()));
            at = label.len();
        }
        while at < span.end {
            if pattern[at] == b'%'
                && !*in_string
                && let Some(found) = listing::name_at(&pattern[at + 1..span.end])
            {
                let end = at + 1 + found.len();
                // Next to a regex or a variable, as in `%x{{[0-9]+}}`, it is only a part of a name.
                let touches_next = end == span.end && end < pattern.len();
                let touches_previous = at == span.start && pattern[..at].ends_with(b"}}");
                if !touches_next && !touches_previous {
                    names.push(name(at..end));
                }
                at = end;
                continue;
            }
            if pattern[at] == b'"' {
                *in_string = !*in_string;
            }
            at += 1;
        }
        names
    }

    fn is_label(&self) -> bool {
        self.text[0] != b'%'
    }

    fn key(&self) -> &[u8] {
        without_sigil(&self.text)
    }
}

/// The `entry` of a pattern that reads `entry:` or `entry: ; preds`, if that name ends by `literal_end`.
fn block_label(pattern: &[u8], literal_end: usize) -> Option<&[u8]> {
    let label = listing::name_at(&pattern[..literal_end])?;
    let rest = pattern[label.len()..].strip_prefix(b":")?;
    (rest.is_empty() || rest.starts_with(b" ;")).then_some(label)
}

fn is_special_register(name: &[u8]) -> bool {
    let before_dot = name.split_str(".").next().unwrap_or(name);
    let stem = before_dot.trim_end_with(|digit| digit.is_ascii_digit());
    SPECIAL_REGISTERS.split(' ').any(|special| special.as_bytes() == stem)
}

fn without_sigil(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"%").unwrap_or(name)
}

/// What a virtual register's name says of its width. LLVM has moved floats into the integer registers.
fn register_class(name: &[u8]) -> Option<&[u8]> {
    let letters = name.trim_end_with(|digit| digit.is_ascii_digit());
    let is_virtual = letters.len() < name.len() && !letters.is_empty() && letters.iter().all(u8::is_ascii_lowercase);
    if !is_virtual {
        return None;
    }
    match letters {
        b"f" | b"hh" => Some(b"r"),
        b"fd" => Some(b"rd"),
        b"h" => Some(b"rs"),
        other => Some(other),
    }
}

/// The rules for the names of one search.
#[derive(Clone, Copy, Default)]
pub struct NameRules {
    /// Every name that is not yet bound must be found as written.
    pub as_written: bool,
    /// A name that is not bound may match one that belongs to another.
    pub negative: bool,
    /// Names may be renamed only in this function.
    pub confined_to: Option<usize>,
    /// They may also be renamed in the header of another function, which defines them anew.
    pub may_enter_header: bool,
    /// Every name matches any other, bound or not.
    pub unbound: bool,
}

/// One place where a written name matched.
struct NameUse<'a> {
    name: &'a WrittenName,
    actual: &'a [u8],
    input: Span,
    function: usize,
    binds: bool,
}

/// A function and a name in it.
type ScopedName<'a> = (usize, &'a [u8]);

/// What a written name stands for.
#[derive(Clone, Copy)]
struct BoundName<'a> {
    /// The function in which it was bound.
    scope: usize,
    actual: &'a [u8],
    /// The directive whose choice of match led to it.
    choice: Option<usize>,
}

pub struct Names<'a> {
    pub output: Listing<'a>,
    /// By written name.
    bound: FxHashMap<ScopedName<'a>, BoundName<'a>>,
    /// The actual names that are bound.
    taken: FxHashSet<ScopedName<'a>>,
    uses: Vec<NameUse<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            output: Listing::new(text),
            bound: FxHashMap::default(),
            taken: FxHashSet::default(),
            uses: Vec::new(),
        }
    }

    fn is_type(&self, name: &[u8]) -> bool {
        let unquoted = listing::unquoted(name);
        self.output.is_type(name) || NOT_VALUES.iter().any(|start| unquoted.starts_with_str(start))
    }

    fn is_value(&self, name: &[u8]) -> bool {
        match self.output.language() {
            Language::Assembly => register_class(name).is_some() && !is_special_register(name),
            Language::Unknown => !self.is_type(name) && !is_special_register(name),
            Language::Ir | Language::Spirv => !self.is_type(name),
            Language::Mlir => true,
        }
    }

    pub fn is_variable(&self, name: &WrittenName) -> bool {
        (!name.is_label() || self.output.language() == Language::Ir) && self.is_value(name.key())
    }

    /// The functions whose bindings hold in this one. SPIR-V declares its types and globals before any function.
    fn scopes(&self, function: usize) -> impl Iterator<Item = usize> {
        let has_globals = self.output.language() == Language::Spirv;
        let count = if has_globals { 2 } else { 1 };
        [function, 0].into_iter().take(count)
    }

    fn lookup(&self, function: usize, name: &'a WrittenName) -> Option<BoundName<'a>> {
        let mut scopes = self.scopes(function);
        scopes.find_map(|scope| self.bound.get(&(scope, name.key())).copied())
    }

    fn is_taken(&self, function: usize, actual: &[u8]) -> bool {
        self.scopes(function).any(|scope| self.taken.contains(&(scope, actual)))
    }

    /// The end of the name at `at`, if the piece `id` of `pattern` may stand for it.
    pub fn end(
        &self,
        pattern: &'a CheckPattern,
        id: usize,
        at: usize,
        slots: &Slots,
        rules: NameRules,
    ) -> Option<usize> {
        let Piece::Name(name) = &pattern.pieces[id] else {
            return None;
        };
        let actual = self.actual_at(name, at)?;
        let sigil_length = usize::from(!name.is_label());
        let end = at + sigil_length + actual.len();
        if rules.unbound {
            return Some(end);
        }
        let function = self.output.function_at(at);
        if let Some(bound) = self.lookup(function, name) {
            return (bound.actual == actual).then_some(end);
        }
        if actual != name.key() && !(self.may_rename_at(at, rules) && self.is_same_kind(name, actual)) {
            return None;
        }
        if !rules.negative && self.is_taken(function, actual) {
            return None;
        }
        // The earlier names of this match are not bound yet, and must be one to one with this name too.
        for piece in &pattern.pieces[..id] {
            let Piece::Name(earlier) = piece else { continue };
            let Some(span) = slots.group(earlier.group) else {
                continue;
            };
            let same_written = earlier.key() == name.key();
            let same_actual = without_sigil(&self.output.text[span]) == actual;
            let agrees = same_written == same_actual || (rules.negative && same_actual);
            if !agrees && self.is_variable(earlier) {
                return None;
            }
        }
        Some(end)
    }

    /// The name in the output at `at`, without its `%`. A label has none, and starts its line.
    fn actual_at(&self, name: &WrittenName, at: usize) -> Option<&'a [u8]> {
        let (before, rest) = self.output.text.split_at(at);
        if !name.is_label() {
            return listing::name_at(rest.strip_prefix(b"%")?);
        }
        if before.is_empty() || before.ends_with(b"\n") {
            return listing::name_at(rest);
        }
        None
    }

    fn may_rename_at(&self, at: usize, rules: NameRules) -> bool {
        if rules.as_written {
            return false;
        }
        let Some(only) = rules.confined_to else {
            return true;
        };
        only == self.output.function_at(at) || (rules.may_enter_header && self.output.is_in_header(at))
    }

    /// Whether `actual` is a value and, in assembly, a register as wide as `name`. In MLIR, `%c4` is never `%c8`.
    fn is_same_kind(&self, name: &WrittenName, actual: &[u8]) -> bool {
        if self.output.language() == Language::Assembly && register_class(actual) != register_class(name.key()) {
            return false;
        }
        if self.output.language() == Language::Mlir
            && let (Some(written), Some(found)) = (value_in_name(name.key()), value_in_name(actual))
        {
            return written == found;
        }
        self.is_value(actual)
    }

    /// The function that a search from `offset` should stay in. Otherwise a wrong operand there could match as a new
    /// name in the next function. A pattern that defines a bound name again is meant for a later function, and may
    /// leave.
    pub fn confinement(&self, pattern: &'a CheckPattern, offset: usize) -> Option<usize> {
        let function = self.output.function_at(offset);
        if function == 0 {
            return None;
        }
        let is_bound = |name| self.lookup(function, name).is_some_and(|bound| bound.scope == function);
        let redefines = match &pattern.pieces[..] {
            [Piece::Name(name), Piece::Text(text), ..] => text.starts_with(b" =") && is_bound(name),
            _ => false,
        };
        (pattern.names().any(is_bound) && !redefines).then_some(function)
    }

    /// Whether a match of `pattern` at `offset` would bind any name.
    pub fn would_bind(&self, pattern: &'a CheckPattern, offset: usize) -> bool {
        let is_unbound = |name| self.lookup(self.output.function_at(offset), name).is_none();
        pattern.names().any(|name| self.is_variable(name) && is_unbound(name))
    }

    /// Takes in the names of a match. `choice` is the directive that could have matched elsewhere instead.
    pub fn bind(&mut self, pattern: &'a CheckPattern, slots: &Slots, choice: Option<usize>) {
        for name in pattern.names() {
            if !self.is_variable(name) {
                continue;
            }
            let Some(span) = slots.group(name.group) else {
                continue;
            };
            let scope = self.output.function_at(span.start);
            let actual = without_sigil(&self.output.text[span.clone()]);
            let known = self.lookup(scope, name);
            if known.is_none() {
                self.bound
                    .insert((scope, name.key()), BoundName { scope, actual, choice });
                self.taken.insert((scope, actual));
            }
            self.uses.push(NameUse {
                name,
                actual,
                input: span,
                function: known.map_or(scope, |known| known.scope),
                binds: known.is_none(),
            });
        }
    }

    /// The bound names of `pattern` at `offset`, each with its actual name and the choice that led to it.
    pub fn bound_in(
        &self,
        pattern: &'a CheckPattern,
        offset: usize,
    ) -> impl Iterator<Item = (&'a WrittenName, &'a [u8], Option<usize>)> {
        pattern.names().filter_map(move |name| {
            let bound = self.lookup(self.output.function_at(offset), name)?;
            Some((name, bound.actual, bound.choice))
        })
    }

    /// A point that `undo` can return to.
    pub fn mark(&self) -> usize {
        self.uses.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for used in self.uses.drain(mark..).filter(|used| used.binds) {
            self.bound.remove(&(used.function, used.name.key()));
            self.taken.remove(&(used.function, used.actual));
        }
    }

    /// Every place where a name matched, in the order of the check file.
    pub fn bindings(mut self) -> Vec<NameBinding> {
        self.uses.sort_by_key(|used| (used.name.span.start, used.function));
        self.uses.dedup_by_key(|used| (used.name.span.start, used.function));
        let mut counts = FxHashMap::<_, usize>::default();
        for used in &self.uses {
            *counts.entry((used.function, used.name.key())).or_default() += 1;
        }
        let mut bindings = Vec::new();
        for used in &self.uses {
            let sigil = if used.name.is_label() { "" } else { "%" };
            bindings.push(NameBinding {
                written: lossy(&used.name.text),
                actual: format!("{sigil}{}", lossy(used.actual)),
                span: used.name.span.clone(),
                input: used.input.clone(),
                once: counts[&(used.function, used.name.key())] == 1,
            });
        }
        bindings
    }
}
