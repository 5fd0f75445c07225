//! The part of OpenCL's C API that we use.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use crate::engines::device::driver::DriverError;
use crate::engines::device::driver::library::{Handle, functions, text};

pub type ClStatus = i32;
type Callback = *const c_void;

functions!(Functions from "libOpenCL.so.1" {
    fn clGetPlatformIDs(u32, *mut Handle, *mut u32) -> ClStatus;
    fn clGetPlatformInfo(Handle, u32, usize, *mut u8, *mut usize) -> ClStatus;
    fn clGetDeviceIDs(Handle, u64, u32, *mut Handle, *mut u32) -> ClStatus;
    fn clGetDeviceInfo(Handle, u32, usize, *mut u8, *mut usize) -> ClStatus;
    fn clCreateContext(*const isize, u32, *const Handle, Callback, *mut c_void, *mut ClStatus) -> Handle;
    fn clCreateCommandQueueWithProperties(Handle, Handle, *const u64, *mut ClStatus) -> Handle;
    fn clCreateProgramWithIL(Handle, *const u8, usize, *mut ClStatus) -> Handle;
    fn clBuildProgram(Handle, u32, *const Handle, *const c_char, Callback, *mut c_void) -> ClStatus;
    fn clGetProgramBuildInfo(Handle, Handle, u32, usize, *mut u8, *mut usize) -> ClStatus;
    fn clCreateKernel(Handle, *const c_char, *mut ClStatus) -> Handle;
    fn clSetKernelArg(Handle, u32, usize, *const c_void) -> ClStatus;
    fn clCreateBuffer(Handle, u64, usize, *const u8, *mut ClStatus) -> Handle;
    fn clCreateSubBuffer(Handle, u64, u32, *const [usize; 2], *mut ClStatus) -> Handle;
    fn clEnqueueReadBuffer(Handle, Handle, u32, usize, usize, *mut u8, u32, *const Handle, *mut Handle) -> ClStatus;
    fn clEnqueueNDRangeKernel(
        Handle, Handle, u32, *const usize, *const usize, *const usize, u32, *const Handle, *mut Handle,
    ) -> ClStatus;
    fn clWaitForEvents(u32, *const Handle) -> ClStatus;
    fn clFinish(Handle) -> ClStatus;
    fn clReleaseEvent(Handle) -> ClStatus;
    fn clReleaseMemObject(Handle) -> ClStatus;
    fn clReleaseKernel(Handle) -> ClStatus;
    fn clReleaseProgram(Handle) -> ClStatus;
});

pub const DEVICE_NOT_FOUND: ClStatus = -1;
pub const INVALID_VALUE: ClStatus = -30;
pub const PLATFORM_NOT_FOUND: ClStatus = -1001;

pub const PLATFORM_NAME: u32 = 0x0902;
pub const DEVICE_TYPE_GPU: u64 = 1 << 2;
pub const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
pub const DEVICE_ADDRESS_BITS: u32 = 0x100d;
pub const DEVICE_NAME: u32 = 0x102b;
pub const DRIVER_VERSION: u32 = 0x102d;
pub const DEVICE_VERSION: u32 = 0x102f;
pub const DEVICE_EXTENSIONS: u32 = 0x1030;
pub const DEVICE_IL_VERSION: u32 = 0x105b;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const BUFFER_CREATE_TYPE_REGION: u32 = 0x1220;
pub const MEM_READ_WRITE: u64 = 1;
pub const MEM_ALLOC_HOST_PTR: u64 = 1 << 4;
pub const MEM_COPY_HOST_PTR: u64 = 1 << 5;

/// The errors that these functions can return. OpenCL has no call that names them.
const ERRORS: [(ClStatus, &str); 27] = [
    (-2, "DEVICE_NOT_AVAILABLE"),
    (-3, "COMPILER_NOT_AVAILABLE"),
    (-4, "MEM_OBJECT_ALLOCATION_FAILURE"),
    (-5, "OUT_OF_RESOURCES"),
    (-6, "OUT_OF_HOST_MEMORY"),
    (-11, "BUILD_PROGRAM_FAILURE"),
    (-13, "MISALIGNED_SUB_BUFFER_OFFSET"),
    (-14, "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"),
    (-30, "INVALID_VALUE"),
    (-33, "INVALID_DEVICE"),
    (-34, "INVALID_CONTEXT"),
    (-36, "INVALID_COMMAND_QUEUE"),
    (-38, "INVALID_MEM_OBJECT"),
    (-42, "INVALID_BINARY"),
    (-44, "INVALID_PROGRAM"),
    (-45, "INVALID_PROGRAM_EXECUTABLE"),
    (-46, "INVALID_KERNEL_NAME"),
    (-47, "INVALID_KERNEL_DEFINITION"),
    (-49, "INVALID_ARG_INDEX"),
    (-50, "INVALID_ARG_VALUE"),
    (-51, "INVALID_ARG_SIZE"),
    (-52, "INVALID_KERNEL_ARGS"),
    (-54, "INVALID_WORK_GROUP_SIZE"),
    (-55, "INVALID_WORK_ITEM_SIZE"),
    (-59, "INVALID_OPERATION"),
    (-61, "INVALID_BUFFER_SIZE"),
    (-63, "INVALID_GLOBAL_WORK_SIZE"),
];

pub fn name_of(code: ClStatus) -> String {
    match ERRORS.iter().find(|(known, _)| *known == code) {
        Some((_, name)) => format!("CL_{name}"),
        None => format!("error {code}"),
    }
}

pub fn check(call: &str, code: ClStatus) -> Result<(), DriverError> {
    if code == 0 {
        Ok(())
    } else {
        Err(DriverError::refused(call, name_of(code)))
    }
}

/// Calls a function that returns an object and writes its status.
pub fn create(call: &str, make: impl FnOnce(*mut ClStatus) -> Handle) -> Result<Handle, DriverError> {
    let mut code = 0;
    let handle = make(&mut code);
    check(call, code)?;
    Ok(handle)
}

/// Asks for a string's size and then for the string. Empty if the driver does not know the question.
pub fn query_text(call: &str, query: impl Fn(usize, *mut u8, *mut usize) -> ClStatus) -> Result<String, DriverError> {
    let mut size = 0;
    match query(0, null_mut(), &mut size) {
        INVALID_VALUE => return Ok(String::new()),
        code => check(call, code)?,
    }
    let mut bytes = vec![0; size];
    if size > 0 {
        check(call, query(size, bytes.as_mut_ptr(), null_mut()))?;
    }
    Ok(text(&bytes))
}

/// Asks for a list's length and then for the list.
pub fn query_handles(
    call: &str,
    query: impl Fn(u32, *mut Handle, *mut u32) -> ClStatus,
) -> Result<Vec<Handle>, DriverError> {
    let mut count = 0;
    match query(0, null_mut(), &mut count) {
        DEVICE_NOT_FOUND | PLATFORM_NOT_FOUND => return Ok(Vec::new()),
        code => check(call, code)?,
    }
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        check(call, query(count, handles.as_mut_ptr(), null_mut()))?;
    }
    Ok(handles)
}
