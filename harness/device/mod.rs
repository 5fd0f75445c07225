//! Loads modules and launches kernels on a device.

pub fn serve_if_worker() {}
