//! Seals records for many connections from one thread, without blocking it.
//!
//! ```sh
//! VC4_CRYPTO_DEVICE=emulator cargo run --release --example non_blocking
//! ```
//!
//! Each connection is a task with its own key. The calls that are under way share launches, so there
//! are far fewer launches than records.

use std::error::Error;

use futures_executor::LocalPool;
use futures_util::future::try_join_all;
use vc4_crypto::{Device, Vc4Aes128Gcm};

const CONNECTIONS: usize = 16;
const RECORDS_EACH: u8 = 4;
const RECORD_BYTES: usize = 16 << 10;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::shared()?;

    // Any executor will do.
    let connections = (0..CONNECTIONS).map(|_| connection(&device));
    LocalPool::new().run_until(try_join_all(connections))?;

    // Without one, start a call, do other work, and then wait for it.
    let pending = new_cipher(&device)?.start_encrypt(&[0; 12], b"", vec![0; RECORD_BYTES]);
    println!("ready at once: {}", pending.is_ready());
    let (_ciphertext, tag) = pending.wait();
    tag?;

    let (records, stats) = (CONNECTIONS * usize::from(RECORDS_EACH) + 1, device.stats());
    let (kind, launches) = (device.kind(), stats.launches);
    println!("{records} records on the {kind} device, in {launches} launches");
    Ok(())
}

/// Seals each record and opens it again, as the two ends of a connection would.
async fn connection(device: &Device) -> Result<(), Box<dyn Error>> {
    let gcm = new_cipher(device)?;
    for number in 0..RECORDS_EACH {
        // The call owns the buffer until it ends, and gives it back even after an error.
        let (nonce, record) = ([number; 12], vec![number; RECORD_BYTES]);
        let (sealed, tag) = gcm.start_encrypt(&nonce, b"header", record).await;
        let (opened, verdict) = gcm.start_decrypt(&nonce, b"header", sealed, &tag?).await;
        verdict?;
        assert_eq!(opened, [number; RECORD_BYTES]);
    }
    Ok(())
}

fn new_cipher(device: &Device) -> Result<Vc4Aes128Gcm, Box<dyn Error>> {
    let mut key = [0; 16];
    getrandom::fill(&mut key)?;
    Ok(Vc4Aes128Gcm::with_device(device, &key.into())?)
}
