//! Finds what a driver objects to when it refuses PTX without a word, by blanking parts and asking again.
//!
//! May depend on `inspect`, which lists the instructions of each function.

use crate::engines::inspect::ptx::{PtxFunction, PtxInstruction, outline};
use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// A driver drops code whose result is unused, so these remain only to feed the cause or to keep it alive.
const PLUMBING: [&str; 8] = ["ld", "st", "mov", "cvta", "call", "bra", "setp", "ret"];
const SHOWN_COMPANIONS: usize = 6;

/// Whether the driver still refuses this module, with these kernels, in the same way.
pub type Oracle<'a> = &'a mut dyn FnMut(&[u8], &[&str]) -> bool;

/// Adds the cause to `refusal`.
pub fn explain(refusal: Diagnostic, module: &[u8], kernels: &[&str], refuses: Oracle) -> Diagnostic {
    let functions = outline(module).unwrap_or_default();
    let narrowing = Narrowing::new(module, &functions);
    let spans = narrowing.instruction_spans();
    let still_refuses = |kept: &[usize]| refuses(&keep_only(module, &spans, kept), kernels);
    let Some(needed) = minimise(spans.len(), still_refuses) else {
        return refusal.note("the driver does not refuse it every time, so it cannot be narrowed down");
    };
    match needed.iter().min_by_key(|&&index| narrowing.is_plumbing(index)) {
        Some(&cause) => narrowing.blame_instruction(refusal, cause, &needed),
        None => narrowing.blame_function(refusal, kernels, refuses),
    }
}

struct Narrowing<'a> {
    module: Text<'a>,
    functions: &'a [PtxFunction],
    instructions: Vec<(&'a PtxFunction, &'a PtxInstruction)>,
}

impl<'a> Narrowing<'a> {
    fn new(module: &'a [u8], functions: &'a [PtxFunction]) -> Self {
        let mut instructions = Vec::new();
        for function in functions {
            for instruction in &function.instructions {
                instructions.push((function, instruction));
            }
        }
        let module = Text {
            name: "the module's PTX",
            bytes: module,
        };
        Self {
            module,
            functions,
            instructions,
        }
    }

    fn words(&self, span: &Span) -> String {
        String::from_utf8_lossy(&self.module.bytes[span.clone()]).into_owned()
    }

    fn instruction_spans(&self) -> Vec<Span> {
        self.instructions.iter().map(|(_, it)| it.span.clone()).collect()
    }

    fn is_plumbing(&self, index: usize) -> bool {
        let (_, instruction) = self.instructions[index];
        let opcode = self.words(&instruction.opcode);
        PLUMBING.contains(&opcode.split('.').next().unwrap_or(""))
    }

    fn blame_instruction(&self, refusal: Diagnostic, cause: usize, needed: &[usize]) -> Diagnostic {
        let (function, instruction) = self.instructions[cause];
        let opcode = self.words(&instruction.opcode);
        let name = self.words(&function.name);
        let method = format!(
            "found by narrowing the module down to {} of its {} instructions",
            needed.len(),
            self.instructions.len()
        );
        let mut found = Diagnostic::new(format!("the driver refuses `{opcode}` in `{name}`"))
            .at(self.module, instruction.span.clone(), "")
            .note(method);
        let companions = needed.iter().filter(|&&index| index != cause);
        for &index in companions.take(SHOWN_COMPANIONS) {
            let (_, companion) = self.instructions[index];
            found = found.at(self.module, companion.span.clone(), "needed with it");
        }
        found.notes.push(refusal.title);
        found.notes.extend(refusal.notes);
        found
    }

    /// For a module that the driver refuses even with no instructions.
    fn blame_function(&self, refusal: Diagnostic, kernels: &[&str], refuses: Oracle) -> Diagnostic {
        let hollow = keep_only(self.module.bytes, &self.instruction_spans(), &[]);
        let spans: Vec<_> = self.functions.iter().map(|it| it.whole.clone()).collect();
        let names: Vec<_> = self.functions.iter().map(|it| self.words(&it.name)).collect();
        let needed = minimise(spans.len(), |kept| {
            let mut kept_kernels = kernels.to_vec();
            kept_kernels.retain(|kernel| kept.iter().any(|&index| names[index] == *kernel));
            refuses(&keep_only(&hollow, &spans, kept), &kept_kernels)
        });
        match needed.as_deref() {
            Some(&[.., last]) => {
                let note = format!(
                    "narrowing shows that it refuses `{}` even with no instructions",
                    names[last]
                );
                refusal
                    .at(self.module, self.functions[last].name.clone(), "")
                    .note(note)
            }
            Some([]) => refusal.note("narrowing shows that the cause lies outside every function"),
            None => refusal.note("narrowing shows that no instruction is the cause"),
        }
    }
}

/// `module` with spaces over each of `parts` but those `kept`, so that nothing moves.
fn keep_only(module: &[u8], parts: &[Span], kept: &[usize]) -> Vec<u8> {
    let mut cut = module.to_vec();
    for part in parts {
        cut[part.clone()].fill(b' ');
    }
    for part in kept.iter().map(|&at| &parts[at]) {
        cut[part.clone()].copy_from_slice(&module[part.clone()]);
    }
    cut
}

/// A set of `0..count`, in order, for which `fails` holds and from which nothing can be dropped. It takes about
/// log(count) trials for each member. `None` if not even the whole fails.
fn minimise(count: usize, mut fails: impl FnMut(&[usize]) -> bool) -> Option<Vec<usize>> {
    let all: Vec<_> = (0..count).collect();
    if !fails(&all) {
        return None;
    }
    let mut needed = Vec::new();
    let mut candidates = &all[..];
    while !candidates.is_empty() && !fails(&needed) {
        // Find the shortest prefix of the candidates that still fails. Its last part is needed.
        let is_too_short = |&last: &usize| !fails(&[&all[..=last], &needed].concat());
        let last = candidates[..candidates.len() - 1].partition_point(is_too_short);
        needed.insert(0, last);
        candidates = &all[..last];
    }
    Some(needed)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "\
.version 8.0
.target sm_70
.visible .entry fine() { ret; }
.visible .entry odd(.param .u64 p) .maxntid 7
{
\tld.param.u64 %rd1, [p];
\tadd.s32 %r2, 1, 2;
\tfrob.x.b32 %r1, [%rd1];
\tst.global.u32 [%rd1], %r1;
\tret;
}
";

    fn explained(needles: &[&str]) -> String {
        let refuses = &mut |module: &[u8], _: &[&str]| {
            needles
                .iter()
                .all(|needle| String::from_utf8_lossy(module).contains(needle))
        };
        explain(Diagnostic::new("refused"), MODULE.as_bytes(), &["fine", "odd"], refuses).to_string()
    }

    #[test]
    fn any_needed_set_is_found_in_few_trials() {
        let mut random = fastrand::Rng::with_seed(5);
        for count in (0..40).chain([5000]) {
            let mut wanted = random.choose_multiple(0..count, count % 3 + 1);
            wanted.sort_unstable();
            let mut trials = 0;
            let found = minimise(count, |kept| {
                trials += 1;
                wanted.iter().all(|part| kept.contains(part))
            });
            assert!(trials <= 2 + 15 * wanted.len());
            assert_eq!(found, Some(wanted));
        }
    }

    #[test]
    fn the_cause_is_told_from_what_keeps_it_alive() {
        let message = explained(&["ld.param", "frob", "st.global"]);
        assert!(
            message.starts_with("error: the driver refuses `frob.x.b32` in `odd`"),
            "{message}"
        );
        assert!(message.contains("3 of its 6 instructions"), "{message}");
    }

    #[test]
    fn a_cause_that_is_no_instruction_is_placed() {
        assert!(explained(&[".maxntid"]).contains("refuses `odd` even with no instructions"));
        assert!(explained(&[".target"]).contains("outside every function"));
        assert!(explained(&["absent"]).contains("cannot be narrowed"));
    }
}
