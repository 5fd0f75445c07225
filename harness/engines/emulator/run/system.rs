//! The functions that CUDA's driver gives every module: `printf`, `assert`, `malloc` and `free`.

use std::sync::LazyLock;

use fish_printf::Arg;
use regex::Regex;

use super::Turn;
use super::access::WantedAccess;
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::program::{FunctionCall, Scope};
use crate::engines::emulator::types::{low_bits, sign_extend};

/// As much as the message of a device's failure shows.
const KEPT_OUTPUT: usize = 2048;
const LONGEST_STRING: u64 = 1 << 16;
/// A call takes about as long as this many instructions, for each lane.
const WEIGHT: u64 = 8;

static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"%(?<style>[-+ #0]*(?:\*|[0-9]{0,4})(?:\.(?:\*|[0-9]{0,4}))?)(?<length>hh?|ll?|[zjt])?(?<kind>[diuoxXcspaAeEfFgG%])";
    Regex::new(pattern).expect("a valid pattern")
});

impl Turn<'_, '_> {
    pub fn call_system(&mut self, name: &str, call: &FunctionCall, lanes: LaneSet) -> Result<(), Stop> {
        for &argument in &call.arguments {
            self.require_defined(argument, lanes, &format!("an argument of `{name}`"))?;
        }
        for lane in lanes::each(lanes) {
            let values = call
                .arguments
                .iter()
                .map(|&argument| self.warp.registers.values(argument)[lane]);
            let result = match (name, &values.collect::<Vec<_>>()[..]) {
                ("vprintf", &[format, arguments]) => self.print(lane, format, arguments)?,
                ("malloc", &[size]) => self.launch.memory.malloc(size as usize)?,
                ("free", &[address]) => self.free(lane, address).map(|()| 0)?,
                ("__assertfail", &[text, file, line, ..]) => {
                    let (text, file) = (self.string(lane, text)?, self.string(lane, file)?);
                    let fault =
                        self.fault_here(format!("the assertion `{text}` fails at {file}:{}", line as u32), lane);
                    return Err(self.launch.failure(fault));
                }
                _ => {
                    return Err(Stop::Unsupported(format!(
                        "the emulator does not have the function `{name}`"
                    )));
                }
            };
            if let Some(&target) = call.results.first() {
                self.warp.registers.set(target, lane, Value::defined(result));
            }
            self.launch.count(WEIGHT)?;
        }
        Ok(())
    }

    fn free(&mut self, lane: usize, address: u64) -> Result<(), Stop> {
        self.known_region = None;
        if address == 0 || self.launch.memory.free(address) {
            return Ok(());
        }
        let fault = self.fault_here(
            "`free` is given what `malloc` did not return, or what was freed before",
            lane,
        );
        self.launch.report(FaultRule::OutOfBounds, "malloc", fault)
    }

    fn fetch(&mut self, lane: usize, address: u64, size: usize) -> Result<u64, Stop> {
        match self.locate(
            lane,
            address,
            WantedAccess::aligned(Space::Generic, size, AccessKind::Read),
        )? {
            Some(place) => Ok(self.read(lane, place, size, Scope::Weak)?.bits),
            None => Ok(0),
        }
    }

    fn string(&mut self, lane: usize, address: u64) -> Result<String, Stop> {
        if address == 0 {
            return Ok("(null)".to_owned());
        }
        let mut bytes = Vec::new();
        for offset in 0..LONGEST_STRING {
            match self.fetch(lane, address.wrapping_add(offset), 1)? {
                0 => break,
                byte => bytes.push(byte as u8),
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Returns the number of arguments, as CUDA's does.
    fn print(&mut self, lane: usize, format: u64, mut next: u64) -> Result<u64, Stop> {
        if format == 0 {
            return Ok(u32::MAX.into());
        }
        let format = self.string(lane, format)?;
        let mut count = 0;
        let mut take = |turn: &mut Self, size: usize| {
            let address = next.wrapping_add(next.wrapping_neg() % size as u64);
            next = address.wrapping_add(size as u64);
            count += 1;
            turn.fetch(lane, address, size)
        };
        let mut text = String::new();
        let mut copied = 0;
        for found in CONVERSION.captures_iter(&format) {
            text += &format[copied..found.get_match().start()];
            copied = found.get_match().end();
            let mut arguments = Vec::new();
            for _ in found["style"].matches('*') {
                arguments.push(Arg::SInt(sign_extend(take(self, 4)?, 32).clamp(-9999, 9999), 32));
            }
            let bits: u8 = match found.name("length").map(|length| length.as_str()) {
                Some("hh") => 8,
                Some("h") => 16,
                None => 32,
                Some(_) => 64,
            };
            let size = usize::from(bits / 8).max(4);
            match &found["kind"] {
                "%" => {}
                "d" | "i" => arguments.push(Arg::SInt(sign_extend(take(self, size)?, bits.into()), bits)),
                "u" | "o" | "x" | "X" => arguments.push(Arg::UInt(take(self, size)? & low_bits(bits.into()))),
                "c" => arguments.push(Arg::UInt(take(self, 4)? & 0xff)),
                "p" => arguments.push(Arg::UInt(take(self, 8)?)),
                "s" => {
                    let address = take(self, 8)?;
                    arguments.push(Arg::String(self.string(lane, address)?));
                }
                _ => arguments.push(Arg::Float(f64::from_bits(take(self, 8)?))),
            }
            let conversion = format!("%{}{}", &found["style"], &found["kind"]);
            if fish_printf::printf_c_locale(&mut text, conversion.as_str(), &mut arguments).is_err() {
                text += &found[0];
            }
        }
        text += &format[copied..];
        keep_end(self.launch.printed, &text);
        Ok(count)
    }
}

fn keep_end(printed: &mut String, text: &str) {
    printed.push_str(text);
    let excess = printed.len().saturating_sub(KEPT_OUTPUT);
    let cut = (excess..)
        .find(|&index| printed.is_char_boundary(index))
        .unwrap_or_default();
    printed.drain(..cut);
}
