//! The commands that make a cell's outputs, resolved once for all of its steps.

use std::sync::Arc;

use super::templates::{DEPTH_LIMIT, TemplateError, Templates};
use super::{Cell, CellFeatures, Programs, Request};
use crate::engines::inspect::{Format, Validator};
use crate::ground::llvm_names;
use crate::ground::process::Command;
use crate::test_files::Subject;
use crate::test_files::config::{Backend, Step};
use crate::test_files::parse::matrix::MatrixTest;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

pub struct Build {
    pub matrix: Arc<MatrixTest>,
    pub programs: Arc<Programs>,
    /// In the order in which they are made.
    pub products: Vec<Product>,
    /// The place in `products` of the one that is inspected, validated and run.
    module: usize,
    /// With `architecture`, what the module must be made for.
    pub validator: Option<Validator>,
    pub architecture: Option<String>,
}

pub struct Product {
    pub name: String,
    /// The check prefixes that are matched against it in this cell.
    pub prefixes: Vec<String>,
    pub actions: Vec<BuildAction>,
}

/// One command on the way to a product.
pub struct BuildAction {
    pub makes: String,
    pub format: Option<Format>,
    pub command: Command,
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
        let module = module_of(backend);
        let mut names = products.to_vec();
        if !names.contains(&module) {
            names.push(module);
        }
        let mut resolved = Vec::new();
        for &name in &names {
            let prefixes = prefixes_of(matrix, backend, cell, name);
            let actions = actions(templates, name, request.may_fork)?;
            resolved.push(Product {
                name: name.to_owned(),
                prefixes,
                actions,
            });
        }
        Ok(Self {
            matrix: Arc::clone(matrix),
            programs: Arc::clone(&cell.programs),
            products: resolved,
            module: names.iter().position(|name| *name == module).unwrap_or_default(),
            validator: backend.validator,
            architecture: cell.value("arch").map(str::to_owned),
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
        let is_matched = !prefixes_of(matrix, backend, cell, output).is_empty();
        let gives_types = output == DEFAULT_OUTPUT && matrix.script.launches();
        if is_matched || gives_types {
            products.push(output.as_str());
        }
    }
    let module = module_of(backend);
    if !products.contains(&module) {
        products.push(module);
    }
    products
}

fn module_of(backend: &Backend) -> &str {
    backend
        .module
        .as_ref()
        .or(backend.outputs.last())
        .map_or(DEFAULT_OUTPUT, String::as_str)
}

fn prefixes_of(matrix: &MatrixTest, backend: &Backend, cell: &Cell, output: &str) -> Vec<String> {
    let mut names = Vec::new();
    for prefix in &matrix.prefixes {
        if prefix.output == output && prefix.applies(backend, &cell.values, cell.llvm_version()) {
            names.push(prefix.name.clone());
        }
    }
    names
}

fn actions(templates: Templates, product: &str, may_fork: bool) -> Result<Vec<BuildAction>, TemplateError> {
    let mut actions = Vec::new();
    for step in steps(templates, product)? {
        let command = templates.command(&step.run)?;
        let names = |placeholder| step.run.iter().any(|word| word.contains(placeholder));
        actions.push(BuildAction {
            makes: step.makes.clone(),
            format: step.format,
            command: Command { may_fork, ..command },
            reads_file: names("{input}"),
            writes_file: names("{output}"),
        });
    }
    Ok(actions)
}

/// The steps that lead to `product`, in order.
fn steps<'a>(templates: Templates<'a>, product: &str) -> Result<Vec<&'a Step>, TemplateError> {
    let backend = templates.backend;
    let mut steps = Vec::new();
    let mut wanted = Some(product);
    while let Some(product) = wanted {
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
