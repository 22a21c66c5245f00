//! Makes calls for the plugin `count.c` to count under qemu.
//!
//! Each argument is `gpu:` or `cpu:`, and a [`Point`]. The plugin prints two lines for each, of which
//! the second is the call.

use std::error::Error;
use std::hint::black_box;

use vc4_crypto::cipher::Array;
use vc4_crypto::cipher::consts::U16;
use vc4_crypto::{Device, Vc4AesCtr};
use workloads::{Point, Route};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut gpus, cpu) = (Route::ALL.map(|_| None), Device::cpu());
    for argument in std::env::args().skip(1) {
        let (processor, point) = argument.split_once(':').ok_or("no processor")?;
        let point = Point::named(point).ok_or("no such call")?;
        let device = match (processor, &mut gpus[point.route as usize]) {
            ("cpu", _) => &cpu,
            (_, Some(gpu)) => gpu,
            (_, unopened) => unopened.insert(open(point.route)?),
        };
        point.run(device, &mut point.row.input(point.amount)?, &mut |call| {
            instruction_lap();
            let outcome = call();
            instruction_lap();
            outcome
        })?;
    }
    Ok(())
}

/// A device whose worker thread has started, which happens once.
fn open(route: Route) -> vc4_crypto::Result<Device> {
    let ((_, device), zeros) = (route.open()?, Array::default());
    let mut ctr = Vc4AesCtr::<U16>::with_device(&device, &zeros, &zeros)?;
    ctr.start_apply(vec![0; 16]).wait().1?;
    Ok(device)
}

/// The plugin knows this function by its name.
#[inline(never)]
fn instruction_lap() {
    black_box(1);
}
