//! The Linux side against ordinary files. CI also runs these for each ARM target.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, fork};
use nix::{libc, request_code_read, request_code_readwrite, request_code_write};
use tempfile::{NamedTempFile, TempDir};

use super::{
    HEAP_ALLOCATE, HeapAllocation, Linux, System, VCSM_ALLOCATE, VCSM_IMPORT, VcsmAllocation,
    VcsmImport, vcio_property,
};
use crate::v3d::sys::bindings::{BUFFER_SYNC, READ_WRITE_CLOSE_ON_EXEC, SYNC_READ};

const PAGE: usize = 4096;

fn file_of(len: u64) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len(len).unwrap();
    let path = file.path().to_str().unwrap().to_owned();
    (file, path)
}

#[test]
fn request_numbers_match_this_targets_own_encoding() {
    let property = request_code_readwrite!(100, 0, size_of::<*mut u8>());
    assert_eq!(vcio_property(usize::BITS) as libc::Ioctl, property);
    assert_eq!(
        VCSM_ALLOCATE as libc::Ioctl,
        request_code_read!(b'J', 0x5A, 64)
    );
    assert_eq!(
        [VCSM_IMPORT, HEAP_ALLOCATE, BUFFER_SYNC].map(|number| number as libc::Ioctl),
        [
            request_code_read!(b'J', 0x5B, 64),
            request_code_readwrite!(b'H', 0, 24),
            request_code_write!(b'b', 0, 8)
        ]
    );
    assert_eq!(
        READ_WRITE_CLOSE_ON_EXEC as i32,
        libc::O_RDWR | libc::O_CLOEXEC
    );
    assert_eq!(
        [vcio_property(32), vcio_property(64)],
        [0xC004_6400, 0xC008_6400]
    );
}

#[test]
fn ioctls_reach_the_kernel_and_bring_back_its_error() {
    let (_file, path) = file_of(PAGE as u64);
    let node = Linux::new().open(&path).unwrap();
    let property = node.property(&mut [12, 0, 0]).err();
    let allocation = node.allocate(&mut VcsmAllocation::default()).err();
    let from_heap = node
        .allocate_from_heap(&mut HeapAllocation::default())
        .err();
    let import = node.import(&mut VcsmImport::default()).err();
    let sync = node.map_cached(PAGE).unwrap().sync(SYNC_READ).err();
    for error in [property, allocation, from_heap, import, sync] {
        // qemu-user answers for itself when it does not know a request.
        assert!(matches!(
            error.unwrap().raw_os_error(),
            Some(libc::ENOTTY | libc::ENOSYS)
        ));
    }
}

#[test]
fn copies_of_every_alignment_and_length_move_just_their_words() {
    let (_file, path) = file_of(PAGE as u64);
    let system = Linux::new();
    let mapping = system.open(&path).unwrap().map(0, PAGE).unwrap();
    let source: Vec<u32> = (1..=80).map(|word| word * 0x0102_0305).collect();
    for (start, len) in (0..20).flat_map(|start| (0..70).map(move |len| (start, len))) {
        let (skew, mut expected) = (len % 3, [0; PAGE / 4]);
        mapping.store(0, &expected);
        mapping.store(4 * start, &source[skew..][..len]);
        system.barrier();
        expected[start..][..len].copy_from_slice(&source[skew..][..len]);
        assert!(fs::read(&path).unwrap() == expected.map(u32::to_ne_bytes).as_flattened());

        let mut loaded = [0; 80];
        mapping.load(4 * start, &mut loaded[skew..][..len]);
        let wanted = |word| {
            if (skew..skew + len).contains(&word) {
                source[word]
            } else {
                0
            }
        };
        assert_eq!(
            loaded,
            std::array::from_fn(wanted),
            "{len} words at {start}"
        );
    }
}

#[test]
fn a_mapping_at_the_registers_offset_outlives_its_descriptor() {
    use std::os::unix::fs::FileExt;
    const OFFSET: u64 = 0x3FC0_0000;
    let (file, path) = file_of(OFFSET + PAGE as u64);
    let mapping = Linux::new().open(&path).unwrap().map(OFFSET, PAGE).unwrap();
    mapping.store(0x43C, &[0x0001_0180]);
    let mut bytes = [0; 4];
    file.as_file()
        .read_exact_at(&mut bytes, OFFSET + 0x43C)
        .unwrap();
    assert_eq!(u32::from_ne_bytes(bytes), 0x0001_0180);
}

#[test]
fn an_unaligned_or_outside_access_panics() {
    let (_file, path) = file_of(2 * PAGE as u64);
    let mapping = Linux::new().open(&path).unwrap().map(0, PAGE).unwrap();
    for (offset, words) in [(2, 1), (PAGE, 1), (PAGE - 4, 2), (usize::MAX - 3, 1)] {
        let store = AssertUnwindSafe(|| mapping.store(offset, &[1; 2][..words]));
        assert!(catch_unwind(store).is_err(), "{words} words at {offset}");
    }
    assert!(fs::read(&path).unwrap().iter().all(|&byte| byte == 0));
}

/// qemu-user accepts this advice without passing it on.
#[test]
#[cfg(not(any(target_arch = "arm", target_arch = "aarch64")))]
fn a_mapping_is_hidden_from_children_and_core_dumps() {
    let (_file, path) = file_of(PAGE as u64);
    let _mapping = Linux::new().open(&path).unwrap().map(0, PAGE).unwrap();
    let (_file, cached_path) = file_of(PAGE as u64);
    let _cached = Linux::new()
        .open(&cached_path)
        .unwrap()
        .map_cached(PAGE)
        .unwrap();
    let maps = fs::read_to_string("/proc/self/smaps").unwrap();
    for path in [path, cached_path] {
        let mut entry = maps.lines().skip_while(|line| !line.ends_with(&path));
        let flags = entry.find(|line| line.starts_with("VmFlags")).unwrap();
        assert!(flags.contains(" dc") && flags.contains(" dd"), "{flags}");
    }
}

#[test]
fn a_cached_mapping_is_shared_and_has_every_page_touched() {
    let (_file, path) = file_of(0);
    let mut expected = vec![1; 3 * PAGE];
    fs::write(&path, &expected).unwrap();
    let mut mapping = Linux::new()
        .open(&path)
        .unwrap()
        .map_cached(3 * PAGE)
        .unwrap();
    mapping.store(5, &[7, 8, 9]);
    mapping.zero(6..7);
    let mut loaded = [0; 4];
    mapping.load(4, &mut loaded);
    assert_eq!(loaded, [1, 7, 0, 9]);
    expected[4..8].copy_from_slice(&loaded);
    expected.iter_mut().step_by(PAGE).for_each(|byte| *byte = 0);
    assert!(fs::read(&path).unwrap() == expected);
}

#[test]
fn a_lock_excludes_others_until_it_is_given_up() {
    let (_file, path) = file_of(0);
    let [first, second] = [(); 2].map(|()| Linux::new().open(&path).unwrap());
    assert!(first.try_lock().unwrap() && !second.try_lock().unwrap());
    first.unlock().unwrap();
    assert!(second.try_lock().unwrap());
}

#[test]
fn a_forked_child_keeps_neither_a_node_nor_its_lock() {
    let (_file, path) = file_of(0);
    let open = || Linux::new().open(&path).unwrap();
    let node = open();
    assert!(node.try_lock().unwrap());
    let (mut parents_end, mut childs_end) = UnixStream::pair().unwrap();
    // SAFETY: glibc keeps its allocator usable after a fork, and the child needs no other lock.
    let ForkResult::Parent { child } = unsafe { fork() }.unwrap() else {
        // One of these gets the node's number, which dropping the node must leave alone.
        let others = [(); 64].map(|()| fs::File::open(&path));
        drop((node, parents_end));
        let are_open = others.iter().flatten().all(|file| file.metadata().is_ok());
        _ = childs_end.write_all(&[are_open.into()]);
        _ = childs_end.read(&mut [0]);
        // SAFETY: ends the child before it returns into the test harness.
        unsafe { libc::_exit(0) }
    };
    let mut answer = [0];
    parents_end.read_exact(&mut answer).unwrap();
    // As at a kill, nobody unlocks.
    drop(node);
    // Another test's child may not have closed its copy yet.
    let is_free = (0..500).any(|turn| {
        std::thread::sleep(std::time::Duration::from_micros(20 * turn));
        open().try_lock().unwrap()
    });
    parents_end.write_all(&[0]).unwrap();
    waitpid(child, None).unwrap();
    assert_eq!((answer, is_free), ([1], true));
}

#[test]
fn a_written_file_is_private_and_no_link_is_followed() {
    let (system, folder) = (Linux::new(), TempDir::new().unwrap());
    let root = folder.path().to_str().unwrap();
    let [file, link] = ["file", "link"].map(|name| format!("{root}/{name}"));
    system.write(&file, b"a longer text").unwrap();
    system.write(&file, b"okay\0").unwrap();
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );

    symlink(&file, &link).unwrap();
    assert!(system.write(&link, b"other").is_err());
    assert_eq!(system.read_link(&link).unwrap(), file);
    assert_eq!(system.read_text(&file).unwrap(), "okay");
    system.remove(&file).unwrap();
    assert_eq!(system.list(root).unwrap(), ["link"]);
    assert_eq!(
        system.open(&file).err().unwrap().kind(),
        ErrorKind::NotFound
    );
}
