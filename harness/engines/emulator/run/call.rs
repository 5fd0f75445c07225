//! Calls, returns and the local stack.

use std::rc::Rc;

use super::Turn;
use super::paths::{Frame, Path};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet};
use crate::engines::emulator::memory::{MOST_LOCAL_BYTES, addresses};
use crate::engines::emulator::program::{FunctionCall, Op, ResultRegister, Site, Source};

/// A GPU's stack holds far fewer calls unless the host enlarges it.
const DEEPEST_CALL: usize = 1024;

impl Turn<'_, '_> {
    pub fn call(&mut self, call: &FunctionCall, path: Path) -> Result<(), Stop> {
        let functions = &self.launch.program.functions;
        for (address, part) in self.parted_by(call.callee, path, "which function is called")? {
            let Some(index) = addresses::function_at(address).filter(|&index| index < functions.len()) else {
                let fault = self.fault_here(
                    format!("a call goes to {address:#x}, where there is no function"),
                    lanes::first(part.lanes),
                );
                return Err(self.fatal(FaultRule::OutOfBounds, fault));
            };
            match functions[index].entry {
                Some(entry) => self.enter(call, index, entry, part)?,
                None => {
                    self.call_system(&functions[index].name, call, part.lanes)?;
                    self.warp.paths.add(part.resumed());
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, call: &FunctionCall, index: usize, entry: Site, path: Path) -> Result<(), Stop> {
        let functions = &self.launch.program.functions;
        let callee = &functions[index];
        let caller = Rc::clone(&path.frame);
        let lane = lanes::first(path.lanes);
        if caller.depth >= DEEPEST_CALL {
            let fault = self.fault_here(
                format!("the stack overflows: calls nest more than {DEEPEST_CALL} deep"),
                lane,
            );
            return Err(self.fatal(FaultRule::OutOfBounds, fault));
        }
        let base = caller.base + functions[caller.function].registers;
        let registers = &mut self.warp.registers;
        registers.enter(base, callee.registers, path.lanes, &mut self.launch.memory.allowance)?;
        // Where the two sides disagree, what is not passed stays undefined.
        for (&argument, &parameter) in call.arguments.iter().zip(&callee.parameters) {
            registers.pass(
                (caller.base, argument),
                (base, ResultRegister::whole(parameter)),
                path.lanes,
            );
        }
        registers.base = caller.base;
        let frame = Frame {
            function: index,
            base,
            depth: caller.depth + 1,
            caller: Some((caller, path.site)),
        };
        self.warp.paths.add(Path {
            site: entry,
            frame: Rc::new(frame),
            ..path
        });
        Ok(())
    }

    pub fn return_from(&mut self, path: Path) {
        let program = self.launch.program;
        let frame = &path.frame;
        let function = &program.functions[frame.function];
        let Some((caller, site)) = frame.caller.clone() else {
            self.warp.alive &= !path.lanes;
            return;
        };
        if let Some(mark) = function.stack_mark {
            self.lower_stacks(Source::Register(mark), path.lanes);
        }
        if let Op::Call(call) = &program.at(site).op {
            for (&result, &target) in function.results.iter().zip(&call.results) {
                let from = (frame.base, Source::Register(result));
                self.warp.registers.pass(from, (caller.base, target), path.lanes);
            }
        }
        self.warp.paths.add(Path {
            site: site + 1,
            frame: caller,
            ..path
        });
    }

    pub fn allocate(&mut self, size: Source, target: ResultRegister, lanes: LaneSet) -> Result<(), Stop> {
        self.require_defined(size, lanes, "the size of an allocation")?;
        for lane in lanes::each(lanes) {
            let bytes = self.warp.registers.values(size)[lane] as usize;
            let pushed = self.warp.stacks[lane].push(bytes, self.site, &mut self.launch.memory.allowance)?;
            let Some(address) = pushed else {
                let message = format!("the stack overflows: a thread has {MOST_LOCAL_BYTES} bytes of local memory");
                return Err(self.fatal(FaultRule::OutOfBounds, self.fault_here(message, lane)));
            };
            self.warp.registers.set(target, lane, Value::defined(address));
        }
        Ok(())
    }

    pub fn lower_stacks(&mut self, mark: Source, lanes: LaneSet) {
        let heights = self.warp.registers.values(mark);
        lanes::each(lanes).for_each(|lane| self.warp.stacks[lane].lower_to(heights[lane] as usize));
    }
}
