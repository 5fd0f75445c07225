//! The names of one function, in nested scopes. A register gets its number when it is first used.

use rustc_hash::FxHashMap;

use crate::engines::inspect::ptx::PtxStatement;

#[derive(Clone, Copy)]
pub enum ScopeSymbol {
    Register {
        number: u32,
        width: u32,
    },
    /// An argument or a result, held in consecutive registers.
    Passed {
        first: u32,
        size: usize,
    },
    /// A local variable, whose address is in this register.
    Local(u32),
    Fixed(u64),
    /// The index of its statement.
    Label(usize),
    /// Of a type that the emulator lacks.
    Opaque,
}

#[derive(Default)]
struct PtxScope<'a> {
    symbols: FxHashMap<&'a str, ScopeSymbol>,
    /// For `%r<5>`: the 5, and the registers' width.
    families: FxHashMap<&'a str, (u64, u32)>,
}

pub struct Scopes<'a> {
    open: Vec<PtxScope<'a>>,
    /// The scopes to come, last first. They have their labels already, since a branch may go forwards.
    unopened: Vec<PtxScope<'a>>,
    pub registers: u32,
}

impl<'a> Scopes<'a> {
    pub fn new(body: &[PtxStatement<'a>]) -> Self {
        let mut all = vec![PtxScope::default()];
        let mut nesting = Vec::new();
        let mut current = 0;
        for (index, statement) in body.iter().enumerate() {
            match statement {
                PtxStatement::ScopeStart => {
                    nesting.push(current);
                    current = all.len();
                    all.push(PtxScope::default());
                }
                PtxStatement::ScopeEnd => current = nesting.pop().unwrap_or_default(),
                PtxStatement::Label(name) => drop(all[current].symbols.insert(name, ScopeSymbol::Label(index))),
                _ => {}
            }
        }
        all.reverse();
        let mut scopes = Self {
            open: Vec::new(),
            unopened: all,
            registers: 0,
        };
        scopes.enter();
        scopes
    }

    pub fn enter(&mut self) {
        self.open.extend(self.unopened.pop());
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// The first of `count` new registers.
    pub fn fresh(&mut self, count: usize) -> u32 {
        let first = self.registers;
        self.registers += count as u32;
        first
    }

    pub fn define(&mut self, name: &'a str, symbol: ScopeSymbol) {
        if let Some(scope) = self.open.last_mut() {
            scope.symbols.insert(name, symbol);
        }
    }

    pub fn define_family(&mut self, stem: &'a str, count: u64, width: u32) {
        if let Some(scope) = self.open.last_mut() {
            scope.families.insert(stem, (count, width));
        }
    }

    pub fn find(&mut self, name: &'a str) -> Option<ScopeSymbol> {
        for scope in self.open.iter_mut().rev() {
            if let Some(symbol) = scope.symbols.get(name) {
                return Some(*symbol);
            }
            if let Some(width) = scope.width_in_family(name) {
                let number = self.registers;
                self.registers += 1;
                let symbol = ScopeSymbol::Register { number, width };
                scope.symbols.insert(name, symbol);
                return Some(symbol);
            }
        }
        None
    }
}

impl PtxScope<'_> {
    /// A family's stem may itself end in a digit.
    fn width_in_family(&self, name: &str) -> Option<u32> {
        let shortest = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        (shortest..name.len()).find_map(|length| {
            let (count, width) = self.families.get(&name[..length])?;
            (name[length..].parse::<u64>().ok()? < *count).then_some(*width)
        })
    }
}
