//! A target id, such as `amdgcn-amd-amdhsa--gfx90a:xnack+`, in the parts that LLVM's tools take.

/// Version 2 of the code object gives a processor another name when XNACK is on.
const XNACK_NAMES: [(&str, &str); 4] = [
    ("gfx901", "gfx900"),
    ("gfx903", "gfx902"),
    ("gfx905", "gfx904"),
    ("gfx907", "gfx906"),
];

pub struct TargetId<'a> {
    pub triple: &'a str,
    pub processor: &'a str,
    /// Spelt like `+xnack`.
    pub features: Vec<String>,
    /// Whether it is spelt as only version 3 of the code object does, like `gfx90a+xnack+sram-ecc`.
    pub is_version_3: bool,
}

impl<'a> TargetId<'a> {
    pub fn parse(id: &'a str) -> Self {
        let mut parts = id.split(':');
        let head = parts.next().unwrap_or(id);
        // A triple has four parts here, and a processor such as `gfx9-generic` has dashes of its own.
        let (triple, mut processor) = match head.match_indices('-').nth(3) {
            Some((dash, _)) => (&head[..dash], &head[dash + 1..]),
            None => (head, ""),
        };
        let mut features: Vec<_> = parts.map(feature).collect();
        let is_version_3 = processor.contains('+');
        if let Some((bare, listed)) = processor.split_once('+') {
            processor = bare;
            // A feature that is not listed is off.
            for (spelling, name) in [("xnack", "xnack"), ("sram-ecc", "sramecc")] {
                let sign = if listed.contains(spelling) { '+' } else { '-' };
                features.push(format!("{sign}{name}"));
            }
        }
        if let Some((_, bare)) = XNACK_NAMES.iter().find(|(name, _)| *name == processor) {
            processor = bare;
            features.push("+xnack".to_owned());
        }
        Self {
            triple: triple.trim_end_matches('-'),
            processor,
            features,
            is_version_3,
        }
    }

    /// The processor and its features as today's tools spell them: `gfx900:xnack+` for `gfx901`.
    pub fn architecture(&self) -> String {
        let mut features: Vec<_> = self.features.iter().map(|feature| feature.split_at(1)).collect();
        features.sort_by_key(|&(_, name)| name);
        let mut architecture = self.processor.to_owned();
        for (sign, name) in features {
            architecture += &format!(":{name}{sign}");
        }
        architecture
    }
}

fn feature(part: &str) -> String {
    match part.strip_suffix('-') {
        Some(name) => format!("-{name}"),
        None => format!("+{}", part.trim_end_matches('+')),
    }
}
