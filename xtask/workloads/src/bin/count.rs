//! Makes calls for the plugin `count.c` to count under qemu.
//!
//! Each argument is `gpu|cpu:ROW:AMOUNT:first|later`. The plugin prints two lines for each, of which
//! the second is the call. A `first` call includes setting up its key.

use std::error::Error;
use std::hint::black_box;

use vc4_crypto::Device;
use workloads::Row;

fn main() -> Result<(), Box<dyn Error>> {
    let (gpu, cpu) = (Device::emulated()?, Device::cpu());
    // Or a self-test would run inside the first call that needs its kernel.
    for (_, outcome) in gpu.test_kernels() {
        outcome?;
    }
    for argument in std::env::args().skip(1) {
        let [device, row, amount, key] = argument.split(':').collect::<Vec<_>>()[..] else {
            return Err(format!("`{argument}` does not have four parts").into());
        };
        let device = if device == "gpu" { &gpu } else { &cpu };
        let (row, amount) = (Row::named(row).ok_or("no such row")?, amount.parse()?);
        let mut call = row.call(device)?;
        let mut data = row.input(amount)?;
        if key == "first" {
            counted(|| row.call(device)?(&mut data))?;
        } else {
            row.warm_up(&mut call, amount)?;
            counted(|| call(&mut data))?;
        }
    }
    Ok(())
}

fn counted<T>(action: impl FnOnce() -> T) -> T {
    instruction_lap();
    let outcome = action();
    instruction_lap();
    outcome
}

/// The plugin knows this function by its name.
#[inline(never)]
fn instruction_lap() {
    black_box(1);
}
