//! One loaded instance of the provider, and what it reports of itself.

use std::ffi::CStr;
use std::io::{self, Write};
use std::{env, process};

use crate::devices::Devices;
use crate::error::Result;
use crate::ffi::builtin::Library;
use crate::ffi::fork::Watcher;
use crate::ffi::params::{self, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::rsa::Forms;

const NAME: &CStr = c"VideoCore IV GPU provider";
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\0");
/// In the order of [`Devices::totals`].
const COUNTERS: [&CStr; 4] = [c"launches", c"gpu_bytes", c"cpu_bytes", c"gpu_microseconds"];

pub(crate) struct Provider {
    pub(crate) library: Library,
    pub(crate) forms: Forms,
    pub(crate) devices: Devices,
    stats: Option<Detail>,
}

/// How much `VC4_CRYPTO_STATS` asks for.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Work,
    TimeAndProcess,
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
        params::number(COUNTERS[3]),
        params::END,
    ];

    pub(crate) fn new(library: Library) -> Self {
        Self {
            library,
            forms: Forms::default(),
            devices: Devices::from_env(),
            stats: match env::var("VC4_CRYPTO_STATS").as_deref() {
                Ok("1") => Some(Detail::Work),
                Ok("2") => Some(Detail::TimeAndProcess),
                _ => None,
            },
        }
    }

    pub(crate) fn prints_stats(&self) -> bool {
        self.stats.is_some()
    }

    pub(crate) fn get(&self, request: &mut Request<'_>) -> Result<()> {
        let version = CStr::from_bytes_until_nul(VERSION.as_bytes()).unwrap_or_default();
        request.text(sys::OSSL_PROV_PARAM_NAME, NAME)?;
        request.text(sys::OSSL_PROV_PARAM_VERSION, version)?;
        request.text(sys::OSSL_PROV_PARAM_BUILDINFO, version)?;
        request.count(sys::OSSL_PROV_PARAM_STATUS, 1)?;
        let mut counters = COUNTERS.into_iter().zip(self.devices.totals());
        counters.try_for_each(|(name, value)| request.count(name, value))
    }

    pub(crate) fn tear_down(&self) {
        let Some(detail) = self.stats else { return };
        let [launches, gpu, cpu, time] = self.devices.totals();
        let more = match detail {
            Detail::Work => String::new(),
            Detail::TimeAndProcess => format!(" gpu_microseconds={time} pid={}", process::id()),
        };
        let line = format!("vc4: launches={launches} gpu_bytes={gpu} cpu_bytes={cpu}{more}\n");
        // A daemon may have closed stderr.
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

impl Watcher for Provider {
    fn before_fork(&self) {
        self.forms.before_fork();
        self.devices.before_fork();
    }
}
