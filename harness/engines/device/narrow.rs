//! Finds what a driver objects to when it refuses PTX without a word, by blanking parts and asking again.

use crate::engines::inspect::ptx::{Function, Instruction, outline};
use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// A driver drops code whose result is unused, so these remain only to feed the cause or to keep it alive.
const PLUMBING: [&str; 8] = ["ld", "st", "mov", "cvta", "call", "bra", "setp", "ret"];
const SHOWN_COMPANIONS: usize = 6;

/// Whether the driver still refuses this module, with these kernels, in the same way.
pub type Oracle<'a> = &'a mut dyn FnMut(&[u8], &[&str]) -> bool;

/// Adds the cause to `refusal`.
pub fn explain(refusal: Diagnostic, module: &[u8], kernels: &[&str], refuses: Oracle) -> Diagnostic {
    let text = Text {
        name: "the module's PTX",
        bytes: module,
    };
    let words = |span: &Span| String::from_utf8_lossy(&module[span.clone()]).into_owned();
    let functions = outline(module).unwrap_or_default();
    let instructions: Vec<(&Function, &Instruction)> = functions
        .iter()
        .flat_map(|function| function.instructions.iter().map(move |inner| (function, inner)))
        .collect();

    let spans: Vec<_> = instructions
        .iter()
        .map(|(_, instruction)| instruction.span.clone())
        .collect();
    let Some(needed) = minimise(spans.len(), |kept| refuses(&keep_only(module, &spans, kept), kernels)) else {
        return refusal.note("the driver does not refuse it every time, so it cannot be narrowed down");
    };
    let is_plumbing = |at: usize| PLUMBING.contains(&words(&instructions[at].1.opcode).split('.').next().unwrap_or(""));
    if let Some(&cause) = needed.iter().min_by_key(|&&at| is_plumbing(at)) {
        let (function, instruction) = instructions[cause];
        let (opcode, name) = (words(&instruction.opcode), words(&function.name));
        let mut found = Diagnostic::new(format!("the driver refuses `{opcode}` in `{name}`"))
            .at(text, instruction.span.clone(), "")
            .note(format!(
                "found by narrowing the module down to {} of its {} instructions",
                needed.len(),
                spans.len()
            ));
        for &at in needed.iter().filter(|&&at| at != cause).take(SHOWN_COMPANIONS) {
            found = found.at(text, spans[at].clone(), "needed with it");
        }
        found.notes.extend([refusal.title].into_iter().chain(refusal.notes));
        return found;
    }

    let hollow = keep_only(module, &spans, &[]);
    let spans: Vec<_> = functions
        .iter()
        .map(|function| function.header.start..function.body.end)
        .collect();
    let needed = minimise(spans.len(), |kept| {
        let names: Vec<_> = kept.iter().map(|&at| words(&functions[at].name)).collect();
        let kernels: Vec<_> = kernels
            .iter()
            .copied()
            .filter(|kernel| names.iter().any(|name| name == kernel))
            .collect();
        refuses(&keep_only(&hollow, &spans, kept), &kernels)
    });
    match needed.as_deref() {
        Some([.., last]) => {
            let name = &functions[*last].name;
            let note = format!(
                "narrowing shows that it refuses `{}` even with no instructions",
                words(name)
            );
            refusal.at(text, name.clone(), "").note(note)
        }
        Some([]) => refusal.note("narrowing shows that the cause lies outside every function"),
        None => refusal.note("narrowing shows that no instruction is the cause"),
    }
}

/// `module` with spaces over each of `parts` but those `kept`, so that nothing moves.
fn keep_only(module: &[u8], parts: &[Span], kept: &[usize]) -> Vec<u8> {
    let mut cut = module.to_vec();
    parts.iter().for_each(|part| cut[part.clone()].fill(b' '));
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
    let (mut needed, mut candidates) = (Vec::new(), &all[..]);
    while !candidates.is_empty() && !fails(&needed) {
        // The shortest run from the start that fails ends in a part that is needed.
        let last =
            candidates[..candidates.len() - 1].partition_point(|&last| !fails(&[&all[..=last], &needed].concat()));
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
