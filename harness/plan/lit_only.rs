//! Where warpcheck stands in for lit: finds the tests on which lit's verdict could differ from ours, for lit to run.

use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::{CellFeatures, PlannedFile, Request, RunScript, environment, script};
use crate::engines::matcher;
use crate::engines::shell::syntax::{Pipeline, Redirect, Simple, Stream};
use crate::engines::shell::{Call, Dialect, STATE_CHANGERS};
use crate::ground::{files, process};
use crate::test_files::parse;

/// `1>`, `0<`, `>&2` and `> /dev/stdout`, which we read as sh does. lit refuses the first two, writes a file named `2`,
/// and means its own output.
static SH_REDIRECTION: LazyLock<regex::Regex> = LazyLock::new(|| {
    regex::Regex::new(r"\s[01][<>]|>&\s*2|[<>]\s*/(dev/(std|fd)|proc/self)").expect("a valid pattern")
});

/// Commands that lit answers itself, and refuses in a pipeline or after `env`.
const BUILTINS: [&str; 4] = ["mkdir", "rm", ":", "@echo"];

/// `words` are those that this version of lit, or this run, reads in its own way.
pub fn reason_to_hand_over(request: &Request, planned: &PlannedFile, words: &[String]) -> Option<String> {
    let folder = planned.file.settings.lit.as_ref()?;
    // lit would wait for ever on a pipe.
    if !folder.is_unsupported && files::special_kind(&planned.file.path).is_some() {
        return None;
    }
    if folder.only_for_lit.is_some() || folder.is_unsupported {
        return folder.only_for_lit.clone();
    }
    let (Some(subject), [case]) = (planned.subject(request), planned.cases.as_slice()) else {
        return Some("it is no well-formed RUN test".into());
    };
    let source = parse::read(&planned.file).unwrap_or_default();
    if subject.test.matrix.is_some() {
        return Some("it is a MATRIX test".into());
    }
    if let Some(word) = words.iter().find(|word| source.contains_str(word)) {
        return Some(format!("it has `{word}`"));
    }
    if case.is_skipped() {
        return None;
    }
    if matcher::may_have_wildcard(&source) {
        return Some("it may have a wildcard name, which FileCheck lacks".into());
    }
    let features = CellFeatures::new(subject, &case.cell);
    let Ok(commands) = script::expand(features, Path::new("/scratch")) else {
        return Some("its substitutions are malformed".into());
    };
    let is_lits_shell = RunScript::dialect(&subject) != Dialect::Bash;
    for (_, command) in &commands {
        if let Some(word) = words.iter().find(|word| command.contains(*word)) {
            return Some(format!("a substitution has `{word}`"));
        }
        if is_lits_shell && command.contains(['<', '>']) && SH_REDIRECTION.is_match(command) {
            return Some("it has a redirection that lit reads in its own way".into());
        }
    }
    let Ok(RunScript::Lit(lines)) = RunScript::parse(&subject, commands) else {
        return Some("it needs bash, or has a line that we do not read".into());
    };
    let env = environment(&subject, case.cell.toolchain()).ok()?;
    let search_path = env.get(std::ffi::OsStr::new("PATH"))?;
    let is_found = |name: &str| name.contains('/') || process::which(name, search_path).is_some();
    let mut pipelines = lines.iter().flat_map(|(_, line)| line);
    pipelines.find_map(|(_, pipeline)| in_pipeline(pipeline, is_lits_shell, &is_found))
}

fn in_pipeline(pipeline: &Pipeline, is_lits_shell: bool, is_found: &dyn Fn(&str) -> bool) -> Option<String> {
    for (index, command) in pipeline.iter().enumerate() {
        let call = Call::new(&command.words);
        let name = call.program();
        let is_piped_on = index + 1 < pipeline.len();
        let is_read = is_piped_on || writes_to(command, Stream::Stdout) || writes_to(command, Stream::Stderr);
        let is_builtin = BUILTINS.contains(&call.word(0)) || STATE_CHANGERS.contains(&call.word(0));
        let calls_not = command.words.iter().any(|word| word.text == "not");
        let needs_not = calls_not && (!is_lits_shell || call.edits_environment());
        let reason = if call.words.is_empty() {
            "it has `env` or `not` with no command"
        } else if name.starts_with("FileCheck") && is_read {
            "it reads FileCheck's messages"
        } else if name.starts_with("FileCheck") && call.words.iter().any(|word| word.text == "--any-names") {
            "it has an option that FileCheck lacks"
        } else if !is_builtin && !is_found(call.word(0)) || needs_not && !is_found("not") {
            "it calls a program that is not on its PATH"
        } else if is_lits_shell && is_lits_own_form(command, &call, pipeline.len() > 1) {
            "it uses a builtin in a way that lit's shell has its own rules for"
        } else {
            continue;
        };
        return Some(reason.into());
    }
    None
}

fn is_lits_own_form(command: &Simple, call: &Call, is_in_pipeline: bool) -> bool {
    let arguments = &call.words[1..];
    let flags: Vec<_> = arguments
        .iter()
        .filter_map(|word| word.text.to_str()?.strip_prefix('-'))
        .collect();
    let has_flag_beyond = |letters: &str| flags.iter().any(|flag| !flag.chars().all(|c| letters.contains(c)));
    let is_wrapped = is_in_pipeline || call.edits_environment();
    match call.word(0) {
        "diff" | "@echo" => true,
        "cat" => !flags.is_empty() || arguments.is_empty(),
        "mkdir" => is_wrapped || has_flag_beyond("p"),
        "rm" => is_wrapped || has_flag_beyond("frR"),
        ":" => is_wrapped || !command.redirects.is_empty(),
        "echo" if is_in_pipeline => false,
        "echo" => {
            let has_glob = arguments.iter().any(|word| word.glob.is_some());
            let reads = command
                .redirects
                .iter()
                .any(|(redirect, _)| *redirect == Redirect::Read);
            is_wrapped || has_glob || command.redirects.len() > 1 || reads || writes_to(command, Stream::Stderr)
        }
        "export" | "umask" => arguments.len() != 1 || call.is_negated(),
        "ulimit" => arguments.len() != 2 || has_flag_beyond("vsnf") || call.is_negated(),
        "cd" | "pushd" | "popd" => call.is_negated(),
        _ => false,
    }
}

fn writes_to(command: &Simple, wanted: Stream) -> bool {
    command.redirects.iter().any(|(redirect, _)| match *redirect {
        Redirect::Read => false,
        Redirect::WriteBoth => true,
        Redirect::Write { stream, .. } | Redirect::Join(stream) => stream == wanted,
    })
}
