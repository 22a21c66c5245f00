//! One loaded instance of the provider, and what it reports of itself.

use std::env;
use std::ffi::CStr;
use std::io::{self, Write};

use vc4_crypto::DeviceKind;

use crate::devices::Devices;
use crate::error::Result;
use crate::ffi::builtin::Library;
use crate::ffi::params::{self, Request};
use crate::ffi::sys::{self, OSSL_PARAM};

const NAME: &CStr = c"VideoCore IV GPU provider";
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\0");
/// In the order of [`Devices::totals`].
const COUNTERS: [&CStr; 3] = [c"launches", c"gpu_bytes", c"cpu_bytes"];

pub(crate) struct Provider {
    pub(crate) library: Library,
    pub(crate) devices: Devices,
    prints_stats: bool,
}

impl Provider {
    pub(crate) const GETTABLE: &[OSSL_PARAM] = &[
        params::text(sys::OSSL_PROV_PARAM_NAME),
        params::text(sys::OSSL_PROV_PARAM_VERSION),
        params::text(sys::OSSL_PROV_PARAM_BUILDINFO),
        params::number(sys::OSSL_PROV_PARAM_STATUS),
        params::number(COUNTERS[0]),
        params::number(COUNTERS[1]),
        params::number(COUNTERS[2]),
        params::END,
    ];

    pub(crate) fn new(library: Library) -> Self {
        Self {
            library,
            devices: Devices::new(DeviceKind::from_env()),
            prints_stats: env::var_os("VC4_CRYPTO_STATS").is_some_and(|value| value == "1"),
        }
    }

    pub(crate) fn get(&self, request: &mut Request<'_>) -> Result<()> {
        let version = CStr::from_bytes_until_nul(VERSION.as_bytes()).unwrap_or_default();
        request.text(sys::OSSL_PROV_PARAM_NAME, NAME)?;
        request.text(sys::OSSL_PROV_PARAM_VERSION, version)?;
        request.text(sys::OSSL_PROV_PARAM_BUILDINFO, version)?;
        request.number(sys::OSSL_PROV_PARAM_STATUS, 1)?;
        let mut counters = COUNTERS.into_iter().zip(self.devices.totals());
        counters.try_for_each(|(name, value)| request.count(name, value))
    }

    pub(crate) fn tear_down(&self) {
        if self.prints_stats {
            let [launches, gpu, cpu] = self.devices.totals();
            let line = format!("vc4: launches={launches} gpu_bytes={gpu} cpu_bytes={cpu}\n");
            // A daemon may have closed stderr.
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }
}
