//! The colours of text on a terminal.

#[derive(Clone, Copy)]
pub enum Colour {
    Red,
    BoldRed,
    Green,
    Yellow,
    Bold,
}

impl Colour {
    pub fn paint(self, text: &str) -> String {
        let code = match self {
            Self::Red => "31",
            Self::BoldRed => "1;31",
            Self::Green => "32",
            Self::Yellow => "33",
            Self::Bold => "1",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}
