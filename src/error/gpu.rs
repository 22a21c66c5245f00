//! What can go wrong between a program and the GPU, and what to do about it.

use std::io;
use std::time::Duration;

/// Where the firmware's settings are. A later system has a decoy in the earlier place.
const BOOT_FOLDER: &str = "/boot/firmware (/boot up to Bullseye)";

/// Why the GPU could not be opened, or why a job failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This machine is not a Raspberry Pi running Linux.
    #[error(
        "this is not a Raspberry Pi running Linux ({evidence}); use the `cpu` or `emulator` device"
    )]
    #[non_exhaustive]
    NotRaspberryPi {
        /// What was looked at.
        evidence: String,
    },
    /// A Raspberry Pi 4 or later.
    #[error(
        "this board's {soc} has no VideoCore IV, which only the Raspberry Pi 0 to 3 have; \
         use the `cpu` device"
    )]
    #[non_exhaustive]
    UnsupportedBoard {
        /// The chip that was found.
        soc: String,
    },
    /// No access path is open to this user.
    #[error("no permission to use the GPU: {tried}; {remedy}")]
    #[non_exhaustive]
    PermissionDenied {
        /// Each file that was tried, and the answer.
        tried: String,
        /// What would help.
        remedy: &'static str,
    },
    /// The kernel lacks the firmware's mailbox device.
    #[error("/dev/vcio is missing; use Raspberry Pi's own kernel, and pass it into any container")]
    NoMailbox,
    /// The device tree gives the GPU to Linux, but no driver took it.
    #[error(
        "the device tree gives the GPU to the vc4 driver, which is not loaded; run `modprobe vc4`, \
         or remove the vc4-kms-v3d overlay from config.txt in {BOOT_FOLDER} and reboot"
    )]
    NoDriver,
    /// A graphics program is using the GPU.
    #[error(
        "{client} is using the GPU for graphics; stop the desktop \
         (`sudo systemctl stop display-manager`) or that program"
    )]
    #[non_exhaustive]
    GraphicsInUse {
        /// Who it is.
        client: String,
    },
    /// Another process, or another handle in this one, holds the GPU.
    #[error(
        "another process holds the GPU; wait for it to end (`sudo fuser -v /dev/vcio` names it)"
    )]
    Busy,
    /// The firmware has too little memory.
    #[error(
        "the firmware cannot spare {needed} bytes of its {total}; set gpu_mem=64 or more in \
         config.txt in {BOOT_FOLDER} and reboot"
    )]
    #[non_exhaustive]
    GpuMemory {
        /// Bytes asked for.
        needed: usize,
        /// Bytes that the firmware has in all.
        total: usize,
    },
    /// Linux's pool of contiguous memory is exhausted.
    #[error(
        "Linux cannot spare {needed} bytes of contiguous memory; add cma=128M to \
         cmdline.txt in {BOOT_FOLDER} and reboot"
    )]
    #[non_exhaustive]
    ContiguousMemory {
        /// Bytes asked for.
        needed: usize,
    },
    /// A system call failed.
    #[error("cannot {action}: {message}")]
    #[non_exhaustive]
    System {
        /// What was tried.
        action: String,
        /// The class of the operating system's error.
        kind: io::ErrorKind,
        /// Its text.
        message: String,
    },
    /// The firmware ignored or refused a request.
    #[error("the firmware {problem} the request to {request}; update it, or reboot")]
    #[non_exhaustive]
    Firmware {
        /// What it was asked.
        request: &'static str,
        /// What it did: "skipped", "refused" or "garbled".
        problem: &'static str,
    },
    /// The board contradicts what is known of it.
    #[error("unexpected hardware: {0}; please report this with the output of `vc4crypt doctor`")]
    Unexpected(String),
    /// The GPU has no power.
    #[error("the GPU is powered off; stop other programs that use it, in any container, or reboot")]
    Unpowered,
    /// A job that was started earlier, perhaps by another program, has not ended.
    #[error(
        "the GPU is still running an earlier job; stop other programs that use it, in any \
         container, or reboot"
    )]
    Stuck,
    /// The job did not end in time. The device is now poisoned.
    #[error("a GPU job did not end within {0:?}; restart the program, and reboot if that fails")]
    Timeout(Duration),
    /// The job was reported as ended but did not confirm it. The device is now poisoned.
    #[error(
        "a GPU job ended without confirming its work; restart the program, and reboot if that fails"
    )]
    Unconfirmed,
    /// An earlier job may still be running, so the GPU and that job's buffers are out of use.
    #[error("the GPU is out of use since a job failed; restart the program")]
    Poisoned,
    /// The handle was opened by another process.
    #[error("the GPU was opened before a fork and belongs to the parent; open it after forking")]
    Forked,
    /// The process is exiting and has given the GPU back.
    #[error("the GPU has been closed because the process is exiting")]
    Closed,
    /// A call that cannot be carried out as it stands. Nothing was launched.
    #[error("invalid use of the GPU: {0}")]
    InvalidUse(&'static str),
    /// The emulator saw something that real hardware forbids, or is not known to allow.
    #[error("the emulator stopped: {0}")]
    Emulator(String),
    /// Linux's runtime power management will not power the GPU.
    #[error("Linux cannot power the GPU, whose runtime_status is `{status}`; {remedy}")]
    #[non_exhaustive]
    PowerManagement {
        /// What `power/runtime_status` says.
        status: String,
        /// What would help.
        remedy: &'static str,
    },
    /// The DRM path needs a render node of Linux's vc4 driver.
    #[error(
        "the vc4 driver has no render node here; put dtoverlay=vc4-kms-v3d in config.txt in \
         {BOOT_FOLDER} and reboot, and pass /dev/dri into any container"
    )]
    NoRenderNode,
    /// Each path failed for a reason of its own.
    #[error("neither path to the GPU is open. Direct: {direct}. DRM: {drm}")]
    #[non_exhaustive]
    NeitherPath {
        /// What the direct path lacks.
        direct: Box<Error>,
        /// What the DRM path lacks.
        drm: Box<Error>,
    },
    /// A job on the DRM path stopped short, and its output was withheld.
    #[error(
        "a GPU job did not run to its end, as happens when Linux resets the GPU (`dmesg` says so); \
         the call can be repeated"
    )]
    Reset,
    /// The DRM path has no kernel for the work that a strict device was given.
    #[error(
        "the GPU's DRM path has no kernel for this cipher or mode; use a device with the CPU \
         fallback, or the direct path, which needs root and no desktop"
    )]
    DirectPathOnly,
}

impl Error {
    /// For `map_err`: names the action that an I/O error stopped.
    pub(crate) fn during(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::System {
            action: action.into(),
            kind: error.kind(),
            message: error.to_string(),
        }
    }
}
