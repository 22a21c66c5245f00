//! Finds the vc4 driver's render node, whose lock keeps the two paths apart.
//!
//! Nothing would order a direct launch against a DRM job. So each process on the DRM path holds a
//! shared `flock` on the node, and the one on the direct path holds an exclusive one.

use crate::v3d::board::{Owner, if_present};
use crate::v3d::gpu::is_refusal;
use crate::v3d::host::report;
use crate::v3d::sys::{Node, System};
use crate::v3d::{Error, Result};

const FOLDER: &str = "/dev/dri";

/// Another driver's node would take our request numbers for others.
fn find(system: &dyn System) -> Result<Option<String>> {
    let names = if_present(system.list(FOLDER), FOLDER)?.unwrap_or_default();
    for name in names.iter().filter(|name| name.starts_with("renderD")) {
        let path = format!("/sys/class/drm/{name}/device/uevent");
        let facts = if_present(system.read_text(&path), &path)?.unwrap_or_default();
        if facts.lines().any(|line| line == "DRIVER=vc4-drm") {
            return Ok(Some(format!("{FOLDER}/{name}")));
        }
    }
    Ok(None)
}

pub(in crate::v3d) fn open_node(system: &dyn System, owner: &Owner) -> Result<Box<dyn Node>> {
    if *owner == Owner::Firmware {
        return Err(Error::NoRenderNode);
    }
    let path = find(system)?.ok_or(Error::NoRenderNode)?;
    system.open(&path).map_err(|error| match is_refusal(&error) {
        true => Error::PermissionDenied {
            tried: format!("{path}: {error}"),
            remedy: "join the group `render` (`sudo usermod -aG render $USER`) and log in again",
        },
        false => Error::during(format!("open {path}"))(error),
    })
}

/// The direct path's hold on the render node.
pub(in crate::v3d) struct Exclusion(Box<dyn Node>);

impl Exclusion {
    /// `None` if no node is within reach, as in some containers.
    pub(in crate::v3d) fn take(system: &dyn System, owner: &Owner) -> Result<Option<Self>> {
        let node = match open_node(system, owner) {
            Err(Error::NoRenderNode | Error::PermissionDenied { .. }) => return Ok(None),
            node => node?,
        };
        match (node.try_lock()).map_err(Error::during("lock the render node"))? {
            true => Ok(Some(Self(node))),
            false => Err(Error::GraphicsInUse {
                client: "a process on the DRM path".into(),
            }),
        }
    }

    pub(in crate::v3d) fn descriptor(&self) -> i32 {
        self.0.descriptor()
    }
}

impl Drop for Exclusion {
    fn drop(&mut self) {
        // A child shares the lock until it has closed its copy.
        report("unlock the render node", self.0.unlock());
    }
}
