//! Which path a device takes, and what it says if it has none.

use vc4_crypto::v3d::{self, AccessPath, Gpu, Options, PathChoice};
use vc4_crypto::{Device, Error};
use vc4_emu::{Board, Model, Setup, Surprise};

use crate::operation::{Case, Operation};
use crate::{assert_untouched, desktop, open, path_of};

fn open_by(board: &Board, path: PathChoice) -> vc4_crypto::Result<Device> {
    let mut options = Options::default();
    options.path = path;
    Device::emulated_with(board, options)
}

#[track_caller]
fn assert_says(outcome: vc4_crypto::Result<Device>, parts: &[&str]) {
    let message = outcome.expect_err("it must not open").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn auto_takes_the_direct_path_where_it_is_allowed_and_free() {
    for (setup, has_desktop, expected) in [
        (Setup::Stock, false, AccessPath::Kms),
        (Setup::Stock, true, AccessPath::Drm),
        (Setup::StockUser, false, AccessPath::Drm),
        (Setup::TrixieUser, true, AccessPath::Drm),
        (Setup::Mainline, false, AccessPath::Drm),
        (Setup::RootFree, false, AccessPath::RootFree),
    ] {
        let board = Board::new(Model::Pi3, setup);
        board.set_desktop(has_desktop);
        let device = Device::emulated_on(&board).unwrap();
        assert_eq!(path_of(&device), expected, "{setup:?}");
        Case::new(Operation::Ctr, 16, 5000, 1).check(&device);
        drop(device);
        assert_untouched(&board);
    }
}

#[test]
fn a_named_path_is_the_only_one_tried() {
    let root = Board::default();
    assert_eq!(
        path_of(&open_by(&root, PathChoice::Drm).unwrap()),
        AccessPath::Drm
    );
    let user = desktop(Model::Pi3);
    assert_says(
        open_by(&user, PathChoice::Direct),
        &["/dev/mem", "run as root"],
    );
    let without_kms = Board::new(Model::Pi3, Setup::FirmwareOwned);
    assert_says(
        open_by(&without_kms, PathChoice::Drm),
        &["dtoverlay=vc4-kms-v3d"],
    );

    let mut options = Options::default();
    options.path = PathChoice::Drm;
    let gpu = Gpu::emulated_on(&user, 4096, options);
    assert!(matches!(gpu, Err(v3d::Error::PermissionDenied { .. })));
    assert!(
        "DRM"
            .parse::<PathChoice>()
            .unwrap_err()
            .to_string()
            .contains("auto, direct or drm")
    );
}

#[test]
fn a_device_with_neither_path_says_what_each_lacks() {
    let guest = Board::new(Model::Pi3, Setup::StockGuest);
    let lacks = [
        "direct path",
        "/dev/vcio",
        "DRM path",
        "/dev/dri/renderD128",
        "group `render`",
        "root",
    ];
    assert_says(Device::emulated_on(&guest), &lacks);
    let without_kms = Board::new(Model::Pi3, Setup::Unprivileged);
    assert_says(
        Device::emulated_on(&without_kms),
        &["vc4-kms-v3d", "/dev/vcio", "root"],
    );
    [guest, without_kms].iter().for_each(assert_untouched);
}

#[test]
fn the_two_paths_never_have_the_gpu_at_once() {
    let board = Board::default();
    let (case, user) = (Case::new(Operation::Ctr, 16, 5000, 1), board.as_user());
    let direct = Device::emulated_on(&board).unwrap();
    for other in [&board, &user] {
        assert_eq!(
            Device::emulated_on(other).err(),
            Some(v3d::Error::Busy.into())
        );
    }
    case.check(&direct);
    drop(direct);

    let shared = open(&user);
    let mut careless = Options::default();
    (careless.path, careless.beside_graphics) = (PathChoice::Direct, true);
    assert_says(
        Device::emulated_with(&board, careless),
        &["a process on the DRM path"],
    );
    // Root then shares the GPU too.
    case.check(&open(&board));
    case.check(&shared);
    drop(shared);
    assert_eq!(
        path_of(&Device::emulated_on(&board).unwrap()),
        AccessPath::Kms
    );
    assert_untouched(&board);
}

#[test]
fn any_surprise_in_the_output_is_refused_at_opening() {
    use Surprise::{LaneOrder, OneSample, PixelLayout, SampleOrder, TileLayout};
    for surprise in [SampleOrder, OneSample, LaneOrder, PixelLayout, TileLayout] {
        let board = desktop(Model::Pi3).with_surprise(surprise);
        let error = Device::emulated_on(&board).unwrap_err();
        assert!(
            matches!(error, Error::SelfTest { .. }),
            "{surprise:?}: {error}"
        );
        assert_untouched(&board);
    }
}

#[test]
fn a_strict_device_refuses_what_has_no_shader() {
    let device = open(&desktop(Model::Pi3));
    let case = Case::new(Operation::CbcEncrypt, 16, 4096, 1);
    let mut data = case.input.clone();
    let error = case.cipher(&device)(data.as_mut_slice().into()).unwrap_err();
    assert_eq!(error, v3d::Error::DirectPathOnly.into());
    assert!(data == case.input && device.cpu_reason().is_none());
    Case::new(Operation::Ctr, 16, 100, 1).check(&device);
}

#[cfg(feature = "cpu-fallback")]
#[test]
fn the_fallback_takes_short_calls_and_what_has_no_shader() {
    let device = open(&desktop(Model::Pi3)).with_cpu_fallback();
    let on_cpu = Case::new(Operation::CbcEncrypt, 16, 1 << 16, 1).check(&device)
        + Case::new(Operation::EcbEncrypt, 16, 4096, 1).check(&device);
    let on_gpu = Case::new(Operation::EcbEncrypt, 16, 1 << 16, 1).check(&device);
    let stats = device.stats();
    assert_eq!(
        [stats.cpu_bytes, stats.gpu_bytes],
        [on_cpu as u64, on_gpu as u64]
    );
    assert_eq!(device.cpu_reason(), None);
}

#[cfg(feature = "iso-ciphers")]
#[test]
fn the_further_ciphers_have_no_shader() {
    use vc4_crypto::{Vc4Ctr, Vc4Seed};
    let apply = |device: &Device| {
        let mut ctr = Vc4Ctr::<Vc4Seed>::with_device(device, &[1; 16].into(), &[2; 16].into())?;
        let (data, outcome) = ctr.start_apply(vec![0; 1 << 16]).wait();
        outcome.map(|()| data)
    };
    let device = open(&desktop(Model::Pi3));
    assert_eq!(
        apply(&device).err(),
        Some(v3d::Error::DirectPathOnly.into())
    );
    #[cfg(feature = "cpu-fallback")]
    assert!(apply(&device.with_cpu_fallback()) == apply(&crate::support::strict()));
}
