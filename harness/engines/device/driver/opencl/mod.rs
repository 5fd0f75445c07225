//! OpenCL devices that take SPIR-V, through the ICD loader.

#![allow(unsafe_code, reason = "a driver has only a C interface")]

mod api;
mod find;
mod needs;

use std::collections::HashMap;
use std::ops::Range;
use std::ptr::{null, null_mut};

use self::api::{Functions, check, create, query_text};
use self::find::device_text;
pub use self::needs::uses_local_memory;
use super::library::{Handle, c_string};
use super::{Driver, DriverError};
use crate::engines::device::Description;
use crate::engines::device::script::{KernelCall, Passed};
use crate::engines::inspect;
use crate::ground::obstacle::Obstacle;

struct ClAllocation {
    whole: Handle,
    /// The part between the guards, which kernels are given.
    inner: Handle,
}

pub struct OpenCl {
    api: Functions,
    device: Handle,
    description: Description,
    context: Handle,
    queue: Handle,
    program: Handle,
    kernels: HashMap<String, Handle>,
    buffers: Vec<ClAllocation>,
}

fn is_about_the_module(error: &DriverError) -> bool {
    let refusals = [
        "CL_BUILD_PROGRAM_FAILURE",
        "CL_INVALID_VALUE",
        "CL_INVALID_BINARY",
        "CL_INVALID_OPERATION",
    ];
    matches!(error, DriverError::Refused { code, .. } if refusals.contains(&code.as_str())) && !error.is_shortage()
}

impl OpenCl {
    pub fn open() -> Result<Self, Obstacle> {
        let api = find::load()?;
        let device = find::device(&api)?;
        let about = |name| device_text(&api, device, name);
        let version = about(api::DEVICE_VERSION)?;
        let first_words: Vec<_> = version.split(' ').take(3).collect();
        let driver = format!("{} ({})", about(api::DRIVER_VERSION)?, first_words.join(" "));
        let description = Description {
            name: about(api::DEVICE_NAME)?,
            driver,
            capability: None,
        };
        Ok(Self {
            api,
            device,
            description,
            context: null_mut(),
            queue: null_mut(),
            program: null_mut(),
            kernels: HashMap::new(),
            buffers: Vec::new(),
        })
    }

    /// What `module` needs that this device does not claim to have.
    fn lacks(&self, module: &[u8]) -> Option<String> {
        let module = inspect::read_spirv(module).ok()?;
        let wanted = module.version.as_deref()?;
        let name = &self.description.name;
        let versions = device_text(&self.api, self.device, api::DEVICE_IL_VERSION).ok()?;
        let newest = versions
            .split(' ')
            .filter_map(|version| version.strip_prefix("SPIR-V_"))
            .max()?;
        if wanted > newest {
            return Some(format!(
                "the module is SPIR-V {wanted}, and {name} reads SPIR-V up to {newest}"
            ));
        }
        let extensions = device_text(&self.api, self.device, api::DEVICE_EXTENSIONS).ok()?;
        for (capability, extension) in needs::extensions(&module) {
            if !extensions.split(' ').any(|present| present == extension) {
                return Some(format!("the module needs {capability:?}, and {name} lacks {extension}"));
            }
        }
        None
    }

    /// A driver may take a module with the wrong size of address, and then run it wrongly.
    fn check_address_size(&self, module: &[u8]) -> Result<(), DriverError> {
        let Some(wanted) = needs::address_bits(module) else {
            return Ok(());
        };
        let mut own = 0_u32;
        // SAFETY: the answer to this query is one `u32`.
        let code = unsafe {
            (self.api.clGetDeviceInfo)(
                self.device,
                api::DEVICE_ADDRESS_BITS,
                4,
                (&raw mut own).cast(),
                null_mut(),
            )
        };
        check("clGetDeviceInfo", code)?;
        if u64::from(own) != wanted {
            let name = &self.description.name;
            let reason = format!("the module has {wanted}-bit addresses, and {name} has {own}-bit ones");
            return Err(DriverError::Unsupported(reason));
        }
        Ok(())
    }

    fn build(&mut self, module: &[u8]) -> Result<(), DriverError> {
        let api = &self.api;
        let context = &self.context;
        let device = &self.device;
        // SAFETY: the context and device are live, each buffer has the length given, and there is no callback.
        unsafe {
            let make = |code| (api.clCreateProgramWithIL)(*context, module.as_ptr(), module.len(), code);
            self.program = create("clCreateProgramWithIL", make)?;
            let code = (api.clBuildProgram)(self.program, 1, device, c"".as_ptr(), null(), null_mut());
            if code == 0 {
                return Ok(());
            }
            let log = query_text("clGetProgramBuildInfo", |size, text, needed| {
                (api.clGetProgramBuildInfo)(self.program, *device, api::PROGRAM_BUILD_LOG, size, text, needed)
            });
            Err(DriverError::Refused {
                call: "clBuildProgram".to_owned(),
                code: api::name_of(code),
                log: log.unwrap_or_default(),
            })
        }
    }
}

impl Driver for OpenCl {
    fn description(&self) -> &Description {
        &self.description
    }

    fn prepare(&mut self) -> Result<(), DriverError> {
        if !self.queue.is_null() {
            return Ok(());
        }
        let api = &self.api;
        let device = &self.device;
        // SAFETY: the device is live, and there are no properties and no callback.
        unsafe {
            let make = |code| (api.clCreateContext)(null(), 1, device, null(), null_mut(), code);
            self.context = create("clCreateContext", make)?;
            let make = |code| (api.clCreateCommandQueueWithProperties)(self.context, *device, null(), code);
            self.queue = create("clCreateCommandQueueWithProperties", make)?;
        }
        Ok(())
    }

    fn load(&mut self, module: &[u8], kernels: &[&str]) -> Result<(), DriverError> {
        self.check_address_size(module)?;
        // Drivers accept more than they claim to, so their claims are consulted only after a refusal.
        match self.build(module) {
            Err(error) if is_about_the_module(&error) => {
                return Err(self.lacks(module).map_or(error, DriverError::Unsupported));
            }
            built => built?,
        }
        for &name in kernels {
            let symbol = c_string(name)?;
            // SAFETY: the program is built and the name ends in NUL.
            let make = |code| unsafe { (self.api.clCreateKernel)(self.program, symbol.as_ptr(), code) };
            let kernel = create(&format!("clCreateKernel({name})"), make)?;
            self.kernels.insert(name.to_owned(), kernel);
        }
        Ok(())
    }

    fn allocate(&mut self, contents: &[u8], guard: usize, mapped: bool) -> Result<(), DriverError> {
        let Self { api, context, .. } = &*self;
        let mut flags = api::MEM_READ_WRITE | api::MEM_COPY_HOST_PTR;
        if mapped {
            flags |= api::MEM_ALLOC_HOST_PTR;
        }
        let region = [guard, contents.len() - 2 * guard];
        // SAFETY: the driver copies `contents` and `region` before it returns.
        unsafe {
            let make = |code| (api.clCreateBuffer)(*context, flags, contents.len(), contents.as_ptr(), code);
            let whole = create("clCreateBuffer", make)?;
            let make = |code| (api.clCreateSubBuffer)(whole, 0, api::BUFFER_CREATE_TYPE_REGION, &region, code);
            let inner = create("clCreateSubBuffer", make)?;
            self.buffers.push(ClAllocation { whole, inner });
        }
        Ok(())
    }

    fn adopt_variable(&mut self, _: &str, _: &[u8]) -> Result<Option<usize>, DriverError> {
        let reason = "OpenCL gives the host no access to a program's variables";
        Err(DriverError::Unsupported(reason.to_owned()))
    }

    fn launch(&mut self, call: &KernelCall) -> Result<(), DriverError> {
        if call.launch.shared > 0 {
            return Err(DriverError::Misuse(
                "OpenCL takes local memory as an argument, such as `shared(1024)`",
            ));
        }
        let api = &self.api;
        let kernel = self.kernels[call.symbol];
        for (argument, index) in call.arguments.iter().zip(0..) {
            let (size, value) = match argument {
                &Passed::Buffer(Some(buffer)) => (size_of::<Handle>(), (&raw const self.buffers[buffer].inner).cast()),
                Passed::Buffer(None) => (size_of::<Handle>(), null()),
                &Passed::Shared(bytes) => (bytes as usize, null()),
                Passed::Value(value) if value.addresses.is_empty() => (value.bytes.len(), value.bytes.as_ptr().cast()),
                Passed::Value(_) => {
                    return Err(DriverError::Unsupported(
                        "OpenCL cannot pass a buffer in a struct".to_owned(),
                    ));
                }
            };
            // SAFETY: `value` is null or points to `size` bytes, which the driver copies.
            let code = unsafe { (api.clSetKernelArg)(kernel, index, size, value) };
            check(&format!("clSetKernelArg({index})"), code)?;
        }
        let local = call.launch.block.map(|size| size as usize);
        let global = [0, 1, 2].map(|axis| call.launch.grid[axis] as usize * local[axis]);

        let mut event = null_mut();
        // SAFETY: both sizes have three entries. What the kernel does is not safe at all, which is why this process
        // is a worker.
        unsafe {
            let enqueue = api.clEnqueueNDRangeKernel;
            let code = enqueue(
                self.queue,
                kernel,
                call.launch.dimensions,
                null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                &mut event,
            );
            check("clEnqueueNDRangeKernel", code)?;
            // Only the event tells of a kernel that failed.
            check("clWaitForEvents", (api.clWaitForEvents)(1, &event))?;
            check("clReleaseEvent", (api.clReleaseEvent)(event))?;
            check("clFinish", (api.clFinish)(self.queue))
        }
    }

    fn read(&mut self, buffer: usize, bytes: Range<usize>) -> Result<Vec<u8>, DriverError> {
        let mut read = vec![0; bytes.len()];
        let whole = self.buffers[buffer].whole;
        let into = read.as_mut_ptr();
        // SAFETY: the read blocks, and fills a buffer of its own length.
        let code = unsafe {
            (self.api.clEnqueueReadBuffer)(
                self.queue,
                whole,
                1,
                bytes.start,
                bytes.len(),
                into,
                0,
                null(),
                null_mut(),
            )
        };
        check("clEnqueueReadBuffer", code)?;
        Ok(read)
    }

    fn clear(&mut self) -> Result<(), DriverError> {
        let program = std::mem::replace(&mut self.program, null_mut());
        // SAFETY: each handle is live, and is forgotten as it is released.
        unsafe {
            for (_, kernel) in self.kernels.drain() {
                check("clReleaseKernel", (self.api.clReleaseKernel)(kernel))?;
            }
            for memory in self.buffers.drain(..).flat_map(|buffer| [buffer.inner, buffer.whole]) {
                check("clReleaseMemObject", (self.api.clReleaseMemObject)(memory))?;
            }
            if program.is_null() {
                Ok(())
            } else {
                check("clReleaseProgram", (self.api.clReleaseProgram)(program))
            }
        }
    }
}
