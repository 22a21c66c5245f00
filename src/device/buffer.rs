//! Making a buffer for a device.

use super::Device;
use crate::dispatch::Vc4Buffer;

impl Vc4Buffer {
    /// `len` zeros, in the memory that suits `device` best.
    pub fn new(device: &Device, len: usize) -> Self {
        Self::for_engine(device.dispatcher.engine(), len)
    }
}
