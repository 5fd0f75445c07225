//! The passes over a whole script: parsing it, binding its launches to kernels, and computing its values.

use super::{
    Action, Buffer, BufferValues, Evaluator, KernelCall, ParsedScript, ScriptDirective, ScriptFailure, directives,
    signature,
};
use crate::ground::diagnostic::Diagnostic;
use crate::ground::kernel::Kernel;

impl ParsedScript {
    pub fn parse(directives: &[ScriptDirective]) -> Result<Self, ScriptFailure> {
        let mut reader = directives::ScriptReader::default();
        for (index, directive) in directives.iter().enumerate() {
            reader.read(directive).map_err(|mistake| mistake.in_directive(index))?;
        }
        reader.program.check_buffers_are_used(reader.launched)?;
        Ok(reader.program)
    }

    /// A call for each launch, in order.
    pub fn bind<'a>(&'a self, kernels: &'a [Kernel]) -> Result<Vec<KernelCall<'a>>, ScriptFailure> {
        let mut calls = Vec::new();
        for (index, action) in self.actions.iter().enumerate() {
            if let Action::Launch(launch) = action {
                let call = signature::bind(launch, kernels).map_err(|mistake| mistake.in_directive(index))?;
                calls.push(call);
            }
        }
        Ok(calls)
    }

    fn check_buffers_are_used(&self, mut used: Vec<bool>) -> Result<(), ScriptFailure> {
        // Backwards, since a buffer that only an unused one reads is unused too.
        for (index, action) in self.actions.iter().enumerate().rev() {
            let values = match action {
                &Action::Allocate(buffer) if !used[buffer] => {
                    let Buffer { name, span, .. } = &self.buffers[buffer];
                    let unused = Diagnostic::new(format!("no LAUNCH is given `{name}`")).help(directives::IF_VARIABLE);
                    return Err(ScriptFailure::at(index, span, unused));
                }
                &Action::Allocate(buffer) => self.buffers[buffer].initial.as_ref(),
                Action::Expect(expect) => Some(&expect.values),
                Action::Launch(_) | Action::Agree(_) => None,
            };
            for (buffer, ..) in values.into_iter().flat_map(BufferValues::reads) {
                used[buffer] = true;
            }
        }
        Ok(())
    }

    /// Computes the values of one directive, after all those above it. Returns what an EXPECT wants to see, if that
    /// is known before any launch.
    pub fn evaluate(&self, directive: usize, evaluator: &mut Evaluator) -> Result<Vec<u8>, ScriptFailure> {
        let evaluated = match &self.actions[directive] {
            &Action::Allocate(buffer) => evaluator.declare(&self.buffers[buffer]).map(|()| Vec::new()),
            Action::Expect(expect) if expect.new_buffers().is_empty() => {
                evaluator.expected(self.buffers[expect.buffer].element, expect)
            }
            _ => Ok(Vec::new()),
        };
        evaluated.map_err(|mistake| mistake.in_directive(directive))
    }

    pub(super) fn check_values(&self) -> Result<(), ScriptFailure> {
        let mut evaluator = Evaluator::default();
        for directive in 0..self.actions.len() {
            self.evaluate(directive, &mut evaluator)?;
        }
        Ok(())
    }
}
