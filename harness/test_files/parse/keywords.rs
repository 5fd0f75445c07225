//! The keywords that a test may use: lit's, which count anywhere on a line, and our own, which must start a comment.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    Matrix,
    Axis,
    Flags,
    Names,
    Exports,
    Waive,
    Budget,
    Buffer,
    Launch,
    Expect,
    Agree,
}

impl Keyword {
    pub const OF_LIT: [Self; 7] = [
        Self::Run,
        Self::Define,
        Self::Redefine,
        Self::Requires,
        Self::Unsupported,
        Self::Xfail,
        Self::AllowRetries,
    ];

    pub const OURS: [Self; 11] = [
        Self::Matrix,
        Self::Axis,
        Self::Flags,
        Self::Names,
        Self::Exports,
        Self::Waive,
        Self::Budget,
        Self::Buffer,
        Self::Launch,
        Self::Expect,
        Self::Agree,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::OF_LIT.into_iter().chain(Self::OURS)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|keyword| keyword.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "RUN",
            Self::Define => "DEFINE",
            Self::Redefine => "REDEFINE",
            Self::Requires => "REQUIRES",
            Self::Unsupported => "UNSUPPORTED",
            Self::Xfail => "XFAIL",
            Self::AllowRetries => "ALLOW_RETRIES",
            Self::Matrix => "MATRIX",
            Self::Axis => "AXIS",
            Self::Flags => "FLAGS",
            Self::Names => "NAMES",
            Self::Exports => "EXPORTS",
            Self::Waive => "WAIVE",
            Self::Budget => "BUDGET",
            Self::Buffer => "BUFFER",
            Self::Launch => "LAUNCH",
            Self::Expect => "EXPECT",
            Self::Agree => "AGREE",
        }
    }

    pub fn is_ours(self) -> bool {
        Self::OURS.contains(&self)
    }

    /// Whether a MATRIX test may limit it to some cells, as in `FLAGS-NVCC`.
    pub fn takes_limits(self) -> bool {
        let is_condition = matches!(self, Self::Requires | Self::Unsupported | Self::Xfail);
        is_condition || self.is_ours() && self != Self::Matrix
    }

    /// Whether its text is a part of lit's script.
    pub fn is_script(self) -> bool {
        matches!(self, Self::Run | Self::Define | Self::Redefine)
    }
}
