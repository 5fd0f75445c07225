//! Finds the valid spelling nearest to a misspelt word.

/// The candidate with the fewest edits from `word`, however far it is.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    candidates
        .into_iter()
        .min_by_key(|candidate| distance(word, candidate.as_ref()))
}

/// Edits between two words, ignoring case. A swap of neighbours is one edit.
pub fn distance(left: &str, right: &str) -> usize {
    // The comparison is quadratic, and no name that we suggest is this long.
    let fold = |word: &str| -> String { word.chars().take(128).flat_map(char::to_lowercase).collect() };
    strsim::osa_distance(&fold(left), &fold(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_the_closest_word() {
        assert_eq!(nearest("NETX", ["NOT", "NEXT", "SAME"]), Some("NEXT"));
        assert_eq!(nearest("SM_07", ["sm_70", "sm_90"]), Some("sm_70"));
        assert_eq!(nearest("x", Vec::<String>::new()), None);
    }
}
