//! The device tree, sysfs, `/proc`, `/run` and the device nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};

use super::drm::NODE;
use super::machine::{Machine, Object};
use super::{Model, Setup};

const DESKTOP_DESCRIPTOR: &str = "/proc/815/fd/9";
const NODE_DEVICE: &str = "/sys/class/drm/renderD128/device";
/// Keeps the numbers of emulated processes clear of the system's own.
const FIRST_PID: u32 = 1000;

impl Machine {
    pub(super) fn read_file(&self, path: &str) -> io::Result<Vec<u8>> {
        self.tree().remove(path).ok_or(ErrorKind::NotFound.into())
    }

    pub(super) fn list_folder(&self, path: &str) -> io::Result<Vec<String>> {
        let prefix = format!("{path}/");
        let tree = self.tree();
        let inside = tree
            .keys()
            .filter_map(|file| file.strip_prefix(&prefix)?.split('/').next());
        let names: BTreeSet<_> = inside.map(str::to_owned).collect();
        if names.is_empty() {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok(Vec::from_iter(names))
        }
    }

    pub(super) fn read_link(&self, path: &str) -> io::Result<String> {
        if path == "/proc/self" {
            return Ok((FIRST_PID + self.caller).to_string());
        }
        if !path.contains("/fd/") && !path.ends_with("/driver") {
            return Err(ErrorKind::InvalidInput.into());
        }
        Ok(String::from_utf8_lossy(&self.read_file(path)?).into_owned())
    }

    pub(super) fn write_file(&mut self, path: &str, content: &[u8]) -> io::Result<()> {
        self.require_root()?;
        if self.setup.has_vc4_driver() && path == format!("{}/power/control", self.v3d_device()) {
            self.set_power_control(content)
        } else if path.starts_with("/run/") {
            self.files.insert(path.to_owned(), content.to_vec());
            Ok(())
        } else {
            Err(self.violate(format!("a write to {path}")))
        }
    }

    pub(super) fn remove_file(&mut self, path: &str) -> io::Result<()> {
        self.require_root()?;
        self.files
            .remove(path)
            .map(drop)
            .ok_or(ErrorKind::NotFound.into())
    }

    pub(super) fn open_node(&mut self, path: &str) -> io::Result<u32> {
        if !self.model.has_videocore_iv() {
            return Err(self.violate(format!("{path} was opened on a board with another GPU")));
        }
        let object = match (path, self.setup) {
            ("/dev/mem", _) => self.require_root().map(|()| Object::PhysicalMemory)?,
            (NODE, setup) if !setup.has_render_node() => return Err(ErrorKind::NotFound.into()),
            (NODE, setup) if setup != Setup::StockGuest => {
                let client = self.new_id();
                self.drm.open(client);
                Object::RenderNode(client)
            }
            (_, Setup::Mainline) => return Err(ErrorKind::NotFound.into()),
            (_, Setup::Unprivileged | Setup::StockGuest) => {
                return Err(ErrorKind::PermissionDenied.into());
            }
            ("/dev/vcio", setup) if !setup.may_open_mailbox() => {
                return Err(ErrorKind::PermissionDenied.into());
            }
            ("/dev/vcio", _) => Object::Mailbox,
            ("/dev/vcsm-cma", _) => Object::Allocator,
            _ if self.heap_path.as_deref() == Some(path) => Object::Heap,
            _ => return Err(ErrorKind::NotFound.into()),
        };
        Ok(self.open_object(object))
    }

    fn require_root(&self) -> io::Result<()> {
        (self.setup.is_root() && !self.users.contains(&self.caller))
            .then_some(())
            .ok_or(ErrorKind::PermissionDenied.into())
    }

    fn v3d_device(&self) -> String {
        let address = self.model.v3d_base();
        format!("/sys/bus/platform/drivers/vc4_v3d/{address:x}.v3d")
    }

    /// Every file with its content as it is now. A link's content is its target.
    fn tree(&self) -> BTreeMap<String, Vec<u8>> {
        let mut tree = self.files.clone();
        let mut add = |path: &str, content: &[u8]| tree.insert(path.to_owned(), content.to_vec());
        let boot_id = format!("{:08x}-0000-4000-8000-000000000000\n", self.boots);
        add("/proc/sys/kernel/random/boot_id", boot_id.as_bytes());
        let patch = if self.power.can_switch_off { 83 } else { 82 };
        add(
            "/proc/sys/kernel/osrelease",
            format!("6.12.{patch}-emulated\n").as_bytes(),
        );
        add("/proc/1/comm", b"systemd\n");
        add("/proc/1/fd/0", b"/dev/null");
        add("/proc/412/comm", b"systemd-logind\n");
        // logind opens the display for a desktop and stores it in systemd. Either may close it late.
        if self.desktop_has_run {
            add("/proc/1/fd/40", b"/dev/dri/card0");
            add("/proc/412/fd/20", b"/dev/dri/card0");
        }
        if self.desktop {
            add("/proc/815/comm", b"labwc\n");
            add(DESKTOP_DESCRIPTOR, b"/dev/dri/card0");
        }
        for (id, object) in &self.objects {
            if matches!(object, Object::RenderNode(_)) {
                let process = format!("/proc/{}", FIRST_PID + self.owners[id]);
                add(&format!("{process}/comm"), b"emulated\n");
                add(&format!("{process}/fd/{id}"), NODE.as_bytes());
            }
        }
        if self.model.has_videocore_iv() && self.setup.has_render_node() {
            add("/dev/dri/card0", b"");
            add(NODE, b"");
            let driver = b"../../../../bus/platform/drivers/vc4-drm";
            add(&format!("{NODE_DEVICE}/driver"), driver);
            add(&format!("{NODE_DEVICE}/uevent"), b"DRIVER=vc4-drm\n");
        }
        if self.model != Model::Pc {
            for (name, content) in self.device_tree() {
                add(&format!("/proc/device-tree/{name}"), &content);
            }
        }
        if self.model.has_videocore_iv() && self.setup.has_vc4_driver() {
            let device = self.v3d_device();
            let control = if self.power.wanted { "on\n" } else { "auto\n" };
            add("/sys/bus/platform/drivers/vc4_v3d/bind", b"");
            add(&format!("{device}/power/control"), control.as_bytes());
            add(
                &format!("{device}/power/runtime_status"),
                format!("{}\n", self.runtime_status()).as_bytes(),
            );
        }
        tree
    }

    fn device_tree(&self) -> Vec<(&'static str, Vec<u8>)> {
        let facts = self.model.facts();
        let mut nodes = vec![
            (
                "model",
                format!("Raspberry Pi {} (emulated)\0", facts.name).into(),
            ),
            (
                "compatible",
                format!("raspberrypi,{}\0brcm,bcm{}\0", facts.compatible, facts.chip).into(),
            ),
        ];
        let ranges = if self.model.has_videocore_iv() {
            let status = if self.setup.has_v3d_node() {
                "okay\0"
            } else {
                "disabled\0"
            };
            nodes.push(("soc/v3d@7ec00000/status", status.into()));
            vec![0x7E00_0000, self.model.peripheral_base(), 0x0100_0000]
        } else {
            vec![0x7E00_0000, 0, 0xFE00_0000, 0x0180_0000]
        };
        nodes.push((
            "soc/ranges",
            ranges.into_iter().flat_map(u32::to_be_bytes).collect(),
        ));
        nodes
    }
}
