//! What a device is, and which targets are beyond it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub driver: String,
    /// An NVIDIA GPU's compute capability, such as 90.
    pub capability: Option<u32>,
}

impl Description {
    /// Why code for `architecture`, such as `sm_100`, cannot run here. An unknown name is left to the driver.
    pub fn cannot_run(&self, architecture: &str) -> Option<String> {
        let own = self.capability?;
        let target = architecture.strip_prefix("sm_")?;
        let digits = target.trim_end_matches(['a', 'f']);
        let wanted: u32 = digits.parse().ok()?;
        let runs = match &target[digits.len()..] {
            "a" => own == wanted,
            "f" => own >= wanted && own / 10 == wanted / 10,
            _ => own >= wanted,
        };
        if runs {
            return None;
        }
        Some(format!(
            "the target is {architecture}, and the {} is sm_{own}",
            self.name
        ))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.name)?;
        if let Some(capability) = self.capability {
            write!(formatter, " (sm_{capability})")?;
        }
        write!(formatter, ", driver {}", self.driver)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_ties_a_target_to_one_architecture_or_family() {
        let device = |capability| Description {
            name: "GPU".into(),
            driver: "1".into(),
            capability,
        };
        let targets = ["sm_70", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f"];
        let runnable = |own| {
            targets
                .into_iter()
                .filter(|target| device(own).cannot_run(target).is_none())
                .collect::<Vec<_>>()
        };
        assert_eq!(runnable(Some(90)), ["sm_70", "sm_90", "sm_90a"]);
        assert_eq!(runnable(Some(103)), ["sm_70", "sm_90", "sm_100", "sm_100f"]);
        assert_eq!(runnable(Some(120)), ["sm_70", "sm_90", "sm_100"]);
        assert_eq!(runnable(None), targets);
        assert_eq!(
            device(Some(90)).cannot_run("sm_100").unwrap(),
            "the target is sm_100, and the GPU is sm_90"
        );
    }
}
