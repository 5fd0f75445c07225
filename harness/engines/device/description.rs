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
            "a" => renumbered(own) == renumbered(wanted),
            "f" => renumbered(own) >= renumbered(wanted) && renumbered(own) / 10 == renumbered(wanted) / 10,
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

/// CUDA 13 renamed sm_101 to sm_110. It was never of the family of sm_100 and sm_103.
fn renumbered(capability: u32) -> u32 {
    if capability == 101 { 110 } else { capability }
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

    /// As ptxas 13 has it.
    #[test]
    fn sm_101_is_the_old_name_of_sm_110() {
        let runs_on = |target| {
            let can_run = |&own: &u32| {
                let device = Description {
                    name: "GPU".into(),
                    driver: "1".into(),
                    capability: Some(own),
                };
                device.cannot_run(target).is_none()
            };
            [100, 101, 103, 110, 120]
                .into_iter()
                .filter(can_run)
                .collect::<Vec<_>>()
        };
        for target in ["sm_101a", "sm_101f", "sm_110a", "sm_110f"] {
            assert_eq!(runs_on(target), [101, 110], "{target}");
        }
        assert_eq!(runs_on("sm_100f"), [100, 103]);
        assert_eq!(runs_on("sm_101"), [101, 103, 110, 120]);
    }
}
