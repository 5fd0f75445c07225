//! Any-names mode: binds the value names written in patterns to the names in the output, one to one in each function.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{self, Language, Listing};
use super::pattern::{Pattern, Piece};
use super::regex::Slots;
use super::{Binding, Kind, lossy};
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
        let (mut names, mut at) = (Vec::new(), span.start);
        if at == 0
            && kind != Kind::Label
            && let Some(label) = listing::name_at(&pattern[..span.end])
            && let Some(rest) = pattern[label.len()..].strip_prefix(b":")
            && (rest.is_empty() || rest.starts_with(b" ;"))
        {
            names.push(name(0..label.len()));
            at = label.len();
        }
        while at < span.end {
            let found = (pattern[at] == b'%' && !*in_string).then(|| listing::name_at(&pattern[at + 1..span.end]));
            let end = at + 1 + found.flatten().map_or(0, <[u8]>::len);
            let touches = end == span.end && end < pattern.len() || at == span.start && pattern[..at].ends_with(b"}}");
            if end > at + 1 && !touches {
                names.push(name(at..end));
            }
            *in_string ^= pattern[at] == b'"';
            at = end;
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

fn without_sigil(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"%").unwrap_or(name)
}

/// What a virtual register's name says of its width. LLVM has moved floats into the integer registers.
fn register_class(name: &[u8]) -> Option<&[u8]> {
    let letters = name.trim_end_with(|digit| digit.is_ascii_digit());
    let is_virtual = letters.len() < name.len() && !letters.is_empty() && letters.iter().all(u8::is_ascii_lowercase);
    is_virtual.then_some(match letters {
        b"f" | b"hh" => b"r",
        b"fd" => b"rd",
        b"h" => b"rs",
        other => other,
    })
}

/// The rules for the names of one search.
#[derive(Clone, Copy, Default)]
pub struct Rules {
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
struct Use<'a> {
    name: &'a WrittenName,
    actual: &'a [u8],
    input: Span,
    function: usize,
    binds: bool,
}

/// A function and a name in it.
type Local<'a> = (usize, &'a [u8]);

pub struct Names<'a> {
    pub output: Listing<'a>,
    /// For each written name, the actual name and the directive whose choice of match led to it.
    bound: FxHashMap<Local<'a>, (&'a [u8], Option<usize>)>,
    taken: FxHashSet<Local<'a>>,
    uses: Vec<Use<'a>>,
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

    fn is_value(&self, name: &[u8]) -> bool {
        let is_special = || {
            let stem = name
                .split_str(".")
                .next()
                .unwrap_or(name)
                .trim_end_with(|digit| digit.is_ascii_digit());
            SPECIAL_REGISTERS.split(' ').any(|special| special.as_bytes() == stem)
        };
        let is_type = || {
            self.output.is_type(name)
                || NOT_VALUES
                    .iter()
                    .any(|start| listing::unquoted(name).starts_with_str(start))
        };
        match self.output.language() {
            Language::Assembly => register_class(name).is_some() && !is_special(),
            Language::Unknown => !is_type() && !is_special(),
            Language::Ir | Language::Spirv => !is_type(),
        }
    }

    pub fn is_variable(&self, name: &WrittenName) -> bool {
        (!name.is_label() || self.output.language() == Language::Ir) && self.is_value(name.key())
    }

    /// The functions whose bindings hold in this one. SPIR-V declares its types and globals before any function.
    fn scopes(&self, function: usize) -> impl Iterator<Item = usize> {
        [function]
            .into_iter()
            .chain((self.output.language() == Language::Spirv).then_some(0))
    }

    fn lookup(&self, function: usize, name: &'a WrittenName) -> Option<(usize, &'a [u8], Option<usize>)> {
        self.scopes(function).find_map(|scope| {
            self.bound
                .get(&(scope, name.key()))
                .map(|&(actual, by)| (scope, actual, by))
        })
    }

    /// The end of the name at `at`, if the piece `id` of `pattern` may stand for it.
    pub fn end(&self, pattern: &'a Pattern, id: usize, at: usize, slots: &Slots, rules: Rules) -> Option<usize> {
        let Piece::Name(name) = &pattern.pieces[id] else {
            return None;
        };
        let (before, rest) = self.output.text.split_at(at);
        let actual = match name.is_label() {
            true => listing::name_at(rest).filter(|_| before.last().is_none_or(|&byte| byte == b'\n'))?,
            false => listing::name_at(rest.strip_prefix(b"%")?)?,
        };
        let end = at + usize::from(!name.is_label()) + actual.len();
        if rules.unbound {
            return Some(end);
        }
        let function = self.output.function_at(at);
        if let Some((_, bound, _)) = self.lookup(function, name) {
            return (bound == actual).then_some(end);
        }
        let may_rename = !rules.as_written
            && rules
                .confined_to
                .is_none_or(|only| only == function || rules.may_enter_header && self.output.is_in_header(at));
        let same_class =
            self.output.language() != Language::Assembly || register_class(actual) == register_class(name.key());
        let fits = actual == name.key() || may_rename && same_class && self.is_value(actual);
        let is_free = rules.negative || !self.scopes(function).any(|scope| self.taken.contains(&(scope, actual)));
        let agrees = |earlier: &Piece| {
            let Piece::Name(earlier) = earlier else { return true };
            let Some(span) = slots.group(earlier.group) else {
                return true;
            };
            let (same_written, same_actual) = (
                earlier.key() == name.key(),
                without_sigil(&self.output.text[span]) == actual,
            );
            same_written == same_actual || rules.negative && same_actual || !self.is_variable(earlier)
        };
        (fits && is_free && pattern.pieces[..id].iter().all(agrees)).then_some(end)
    }

    /// The function that a search from `offset` should not leave, lest an operand that is wrong there be taken for a
    /// new name in the next one. A name defined a second time shows that the checks have moved on.
    pub fn confinement(&self, pattern: &'a Pattern, offset: usize) -> Option<usize> {
        let function = self.output.function_at(offset);
        let is_bound = |name| {
            self.lookup(function, name)
                .is_some_and(|(scope, ..)| scope == function && scope > 0)
        };
        let redefines = match &pattern.pieces[..] {
            [Piece::Name(name), Piece::Text(text), ..] => text.starts_with(b" =") && is_bound(name),
            _ => false,
        };
        (pattern.names().any(is_bound) && !redefines).then_some(function)
    }

    /// Whether a match of `pattern` at `offset` would bind any name.
    pub fn would_bind(&self, pattern: &'a Pattern, offset: usize) -> bool {
        pattern
            .names()
            .any(|name| self.is_variable(name) && self.lookup(self.output.function_at(offset), name).is_none())
    }

    /// Takes in the names of a match. `choice` is the directive that could have matched elsewhere instead.
    pub fn bind(&mut self, pattern: &'a Pattern, slots: &Slots, choice: Option<usize>) {
        for name in pattern.names() {
            let Some(span) = slots.group(name.group).filter(|_| self.is_variable(name)) else {
                continue;
            };
            let (here, actual) = (
                self.output.function_at(span.start),
                without_sigil(&self.output.text[span.clone()]),
            );
            let known = self.lookup(here, name).map(|(scope, ..)| scope);
            if known.is_none() {
                self.bound.insert((here, name.key()), (actual, choice));
                self.taken.insert((here, actual));
            }
            self.uses.push(Use {
                name,
                actual,
                input: span,
                function: known.unwrap_or(here),
                binds: known.is_none(),
            });
        }
    }

    /// The bound names of `pattern` at `offset`, each with its actual name and the choice that led to it.
    pub fn bound_in(
        &self,
        pattern: &'a Pattern,
        offset: usize,
    ) -> impl Iterator<Item = (&'a WrittenName, &'a [u8], Option<usize>)> {
        pattern.names().filter_map(move |name| {
            self.lookup(self.output.function_at(offset), name)
                .map(|(_, actual, by)| (name, actual, by))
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
    pub fn bindings(mut self) -> Vec<Binding> {
        self.uses.sort_by_key(|used| (used.name.span.start, used.function));
        self.uses.dedup_by_key(|used| (used.name.span.start, used.function));
        let mut counts = FxHashMap::<_, usize>::default();
        for used in &self.uses {
            *counts.entry((used.function, used.name.key())).or_default() += 1;
        }
        let binding = |used: &Use| Binding {
            written: lossy(&used.name.text),
            actual: if used.name.is_label() { "" } else { "%" }.to_owned() + &lossy(used.actual),
            span: used.name.span.clone(),
            input: used.input.clone(),
            once: counts[&(used.function, used.name.key())] == 1,
        };
        self.uses.iter().map(binding).collect()
    }
}
