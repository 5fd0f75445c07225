//! The commands that make a cell's outputs, resolved once for all of its steps.

use std::path::PathBuf;
use std::sync::Arc;

use super::assembling::Assembling;
use super::templates::{DEPTH_LIMIT, TemplateError, Templates};
use super::{Cell, CellFeatures, HeaderSet, Programs, Request};
use crate::engines::functions::ptx_tokens;
use crate::engines::inspect::{Format, Validator};
use crate::engines::matcher;
use crate::ground::byte_order;
use crate::ground::llvm_names;
use crate::ground::process::Command;
use crate::test_files::Subject;
use crate::test_files::config::{Advice, Backend, Step};
use crate::test_files::parse::cell_directives::CellDirectives;
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

pub struct Build {
    pub matrix: Arc<MatrixTest>,
    pub directives: Arc<CellDirectives>,
    pub programs: Arc<Programs>,
    /// In the order in which they are made.
    pub products: Vec<Product>,
    /// The place in `products` of the one that is inspected, validated and run.
    module: usize,
    /// With `architecture`, what the module must be made for.
    pub validator: Option<Validator>,
    pub architecture: Option<String>,
    /// The module is compiled to be linked with others.
    pub is_relocatable: bool,
    /// What the compiler would have passed on to ptxas.
    pub assembler_flags: Vec<String>,
    /// The test is the module itself.
    pub is_module_given: bool,
    /// It has PTX and a launch.
    pub is_emulated: bool,
    /// For a command that fails.
    pub advice: Vec<Advice>,
    /// For its validator. The actions' commands say for themselves whether they may be forked.
    pub may_fork: bool,
    pub never_fork: Vec<String>,
}

pub struct Product {
    pub name: String,
    /// How it is matched in this cell. It has no prefix if it is not.
    pub matching: matcher::Options,
    /// The test's own file and its code, where that is the input of the first action.
    pub given: Option<(PathBuf, Arc<Vec<u8>>)>,
    pub actions: Vec<BuildAction>,
}

/// One command on the way to a product.
pub struct BuildAction {
    pub makes: String,
    pub format: Option<Format>,
    pub command: Command,
    /// The vendor's headers that it may take precompiled.
    pub headers: Option<HeaderSet>,
    /// It takes the product of the action before it from [`super::INPUT_FILE`], and not from standard input.
    pub reads_file: bool,
    /// It leaves its product in [`super::OUTPUT_FILE`], and not on standard output.
    pub writes_file: bool,
}

impl Build {
    /// Has the module too, whether or not `products` names it.
    pub fn new(
        request: &Request,
        subject: Subject,
        matrix: &Arc<MatrixTest>,
        cell: &Cell,
        backend: &Backend,
        products: &[&str],
    ) -> Result<Self, TemplateError> {
        let templates = Templates::new(CellFeatures::new(subject, cell), backend);
        let module = backend.module_name();
        let mut names = products.to_vec();
        if !names.contains(&module) {
            names.push(module);
        }
        let mut given = None;
        if backend.is_module_given {
            let text = matrix.source.strip_prefix(byte_order::MARK).unwrap_or(&matrix.source);
            given = Some((subject.file.path.clone(), Arc::new(ptx_tokens::without_comments(text))));
        }
        let mut resolved = Vec::new();
        for &name in &names {
            let mut matching = matrix.matcher_options(name, backend, &cell.values, cell.llvm_version());
            matching.any_names |= subject.any_names();
            resolved.push(Product {
                name: name.to_owned(),
                matching,
                given: given.clone(),
                actions: actions(templates, name, request.may_fork, &subject.settings().never_fork)?,
            });
        }
        let assembling = Assembling::of(templates)?;
        let advice = backend.advice.iter().filter(|it| it.when.holds(&templates.features));
        Ok(Self {
            matrix: Arc::clone(matrix),
            directives: Arc::clone(&cell.directives),
            programs: Arc::clone(&cell.programs),
            products: resolved,
            module: names.iter().position(|name| *name == module).unwrap_or_default(),
            validator: backend.validator,
            architecture: cell.value("arch").map(str::to_owned),
            is_relocatable: assembling.is_relocatable,
            assembler_flags: assembling.flags,
            is_module_given: backend.is_module_given,
            is_emulated: backend.has_ptx_module() && cell.directives.script.launches(),
            advice: advice.cloned().collect(),
            may_fork: request.may_fork,
            never_fork: subject.settings().never_fork.clone(),
        })
    }

    pub fn module(&self) -> &Product {
        &self.products[self.module]
    }

    pub fn product(&self, name: &str) -> Option<&Product> {
        self.products.iter().find(|product| product.name == name)
    }
}

/// What a cell must compile, in order: outputs that are matched, the IR for a launch's types, and the module.
pub fn needed_products<'a>(matrix: &MatrixTest, backend: &'a Backend, cell: &Cell) -> Vec<&'a str> {
    let mut products = Vec::new();
    for output in &backend.outputs {
        let mut prefixes = matrix.prefixes.iter().filter(|prefix| prefix.output == *output);
        let is_matched = prefixes.any(|prefix| prefix.applies(backend, &cell.values, cell.llvm_version()));
        let gives_types = output == DEFAULT_OUTPUT && cell.directives.script.launches();
        if is_matched || gives_types {
            products.push(output.as_str());
        }
    }
    let module = backend.module_name();
    if !products.contains(&module) {
        products.push(module);
    }
    products
}

fn actions(
    templates: Templates,
    product: &str,
    may_fork: bool,
    never_fork: &[String],
) -> Result<Vec<BuildAction>, TemplateError> {
    let mut actions = Vec::new();
    for step in steps(templates, product)? {
        let command = templates.command(&step.run)?;
        let names = |placeholder| step.run.iter().any(|word| word.contains(placeholder));
        let may_fork = may_fork && !command.is_one_of(never_fork);
        let command = Command { may_fork, ..command };
        actions.push(BuildAction {
            makes: step.makes.clone(),
            format: step.format,
            headers: headers(templates, step, &command),
            command,
            reads_file: names("{input}"),
            writes_file: names("{output}"),
        });
    }
    Ok(actions)
}

/// Whatever turns forking off turns this shortcut off too. The prelude is too small to gain from it.
fn headers(templates: Templates, step: &Step, command: &Command) -> Option<HeaderSet> {
    let parses_toolkit = templates.backend.toolkit.is_some() && step.run[0] == "{llvm}/clang" && step.input.is_none();
    if !parses_toolkit || !command.may_fork || templates.features.cell.llvm_version()? < HeaderSet::OLDEST_CLANG {
        return None;
    }
    HeaderSet::of(command, &templates.features.subject.file.path, templates.source())
}

/// The steps that lead to `product`, in order.
pub(super) fn steps<'a>(templates: Templates<'a>, product: &str) -> Result<Vec<&'a Step>, TemplateError> {
    let backend = templates.backend;
    let mut steps = Vec::new();
    let mut wanted = Some(product);
    while let Some(product) = wanted {
        if backend.is_module_given && product == backend.module_name() {
            break;
        }
        match backend
            .steps
            .iter()
            .find(|step| step.makes == product && step.when.holds(&templates.features))
        {
            Some(step) if steps.len() < DEPTH_LIMIT => {
                steps.push(step);
                wanted = step.input.as_deref();
            }
            _ => {
                let cause = format!("no chain of steps in {} makes {product} for this cell", backend.name);
                return Err(TemplateError::Invalid(cause));
            }
        }
    }
    steps.reverse();
    Ok(steps)
}

/// Says which compiler these products need and the cell's toolchain lacks.
pub(super) fn missing_compiler(templates: Templates, products: &[&str]) -> Option<String> {
    let programs = &templates.features.cell.programs;
    let params = &templates.features.subject.overrides.params;
    for product in products {
        for step in steps(templates, product).unwrap_or_default() {
            let Some(name) = step.run[0].strip_prefix("{llvm}/") else {
                continue;
            };
            let is_supplied = programs.is_replaced(name) || params.contains_key(name);
            if llvm_names::COMPILERS.contains(&name) && !is_supplied && programs.toolchain.tool(name).is_none() {
                return Some(programs.toolchain.lacks(name));
            }
        }
    }
    None
}
