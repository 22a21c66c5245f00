//! What a device with the CPU fallback leaves to the CPU.

use sha2::Sha256;
use vc4_crypto::{Device, Oaep, Pss, Vc4Rsa, Vc4RsaPublic};

use crate::common::*;

fn lenient_device() -> Device {
    Device::emulated().unwrap().with_cpu_fallback()
}

#[test]
fn the_cpu_takes_what_the_gpu_cannot() {
    for (device, key) in [
        (Device::cpu(), key("1025")),
        (lenient_device(), key("4104")),
        (lenient_device(), three_prime_key()),
    ] {
        let inputs = inputs(&key, 2, 1);
        let ours = Vc4Rsa::with_device(&device, key.clone()).unwrap();
        assert_eq!(
            all(ours.raw_private_batch(&inputs)),
            private_reference(&key, &inputs)
        );
        let stats = device.stats();
        assert_eq!(
            (stats.launches, stats.cpu_bytes),
            (0, 2 * inputs[0].len() as u64)
        );

        let scheme = Oaep::new::<Sha256>();
        let ciphertexts = all(ours.public_key().encrypt_batch(&scheme, &["a", "b"]));
        assert_eq!(all(ours.decrypt_batch(&scheme, &ciphertexts)), [b"a", b"b"]);
    }
}

#[test]
fn only_a_lone_public_operation_stays_on_the_cpu() {
    let device = lenient_device();
    let key = Vc4Rsa::with_device(&device, key("1024")).unwrap();
    let bytes = || (device.stats().gpu_bytes, device.stats().cpu_bytes);
    let scheme = Pss::new::<Sha256>();
    let signature = all(key.sign_batch(&scheme, &["text"])).remove(0);
    assert_eq!(bytes(), (128, 0));
    all(key
        .public_key()
        .verify_batch(&scheme, &[("text", &signature)]));
    // 32-bit arithmetic is so slow that even one operation pays for a launch.
    let on_cpu = if usize::BITS < 64 { 0 } else { 128 };
    assert_eq!(bytes(), (256 - on_cpu, on_cpu));
    all(key
        .public_key()
        .verify_batch(&scheme, &[("text", &signature); 2]));
    assert_eq!(bytes(), (512 - on_cpu, on_cpu));
}

#[test]
fn a_mixed_batch_is_split_between_the_processors() {
    let (device, scheme) = (lenient_device(), Pss::new::<Sha256>());
    let keys = ["1024", "4104", "1024"].map(key);
    let items = keys.each_ref().map(|key| {
        let signer = Vc4Rsa::with_device(&Device::cpu(), key.clone()).unwrap();
        (
            key.as_public_key(),
            "text",
            all(signer.sign_batch(&scheme, &["text"])).remove(0),
        )
    });
    all(Vc4RsaPublic::verify_mixed_batch(&device, &scheme, &items));
    assert_eq!(
        (device.stats().gpu_bytes, device.stats().cpu_bytes),
        (256, 513)
    );
}
