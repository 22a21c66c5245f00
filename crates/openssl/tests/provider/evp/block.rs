//! ECB and CBC.

use super::context::{Context, DECRYPT, ENCRYPT};
use super::{assert_queued, isolated, same, same_on_gpu, stock};
use crate::setup::data;

/// Every way to begin and end within a block or at its edge.
const PIECES: [usize; 12] = [0, 5, 3, 8, 16, 0, 1, 47, 32, 17, 40, 7];

fn encrypt(name: &str, pads: bool, plaintext: &[u8]) -> Vec<u8> {
    let mut context = Context::new(name, ENCRYPT);
    context.0.set_padding(pads);
    [
        context.update(plaintext).unwrap(),
        context.finish().unwrap(),
    ]
    .concat()
}

/// The output of each of [`PIECES`] and of the end. A copy of the context takes over each time.
fn in_pieces(
    mut context: Context,
    mut input: &[u8],
    offset: Option<usize>,
) -> Vec<Option<Vec<u8>>> {
    let mut outputs = Vec::new();
    for len in PIECES {
        let piece = input.split_off(..len).unwrap();
        outputs.push(context.update_at(piece, offset.unwrap_or(len)));
        context = context.copy();
    }
    outputs.push(context.finish());
    outputs
}

#[test]
fn partial_updates_and_overlapping_buffers_match() {
    isolated("emulator", || {
        let ciphers = ["AES-128-ECB", "AES-192-CBC"];
        let directions = [
            (ENCRYPT, true),
            (ENCRYPT, false),
            (DECRYPT, true),
            (DECRYPT, false),
        ];
        for (name, (direction, pads)) in ciphers
            .into_iter()
            .flat_map(|name| directions.map(|way| (name, way)))
        {
            let input = stock(|| encrypt(name, true, &data(170)));
            let run = |offset| {
                let mut context = Context::new(name, direction);
                context.0.set_padding(pads);
                in_pieces(context, &input, offset)
            };
            let apart = same_on_gpu(|| run(None));
            assert!(apart.iter().all(Option::is_some));
            assert_eq!(run(Some(0)), apart);
            assert_eq!(run(Some(9)), apart);
        }
    });
}

#[test]
fn padding_is_judged_alike() {
    isolated("emulator", || {
        let mut blocks: Vec<_> = (0..=17).map(|count| [count; 16]).collect();
        for wrong in [0, 11, 12, 14] {
            for count in [4, 16] {
                blocks.push(std::array::from_fn(|index| {
                    count + u8::from(index == wrong)
                }));
            }
        }
        let mut valid = 0;
        for block in blocks {
            let ciphertext = stock(|| encrypt("AES-256-ECB", false, &block));
            let end = same_on_gpu(|| {
                let mut context = Context::new("AES-256-ECB", DECRYPT);
                context.update(&ciphertext);
                context.finish()
            });
            valid += usize::from(end.is_some());
        }
        assert_eq!(valid, 18);
        assert_queued("bad decrypt");
    });
}

#[test]
fn messages_end_alike() {
    isolated("emulator", || {
        for direction in [ENCRYPT, DECRYPT] {
            for (pads, len) in [(true, 0), (false, 0), (true, 15), (false, 15), (false, 16)] {
                same(|| {
                    let mut context = Context::new("AES-128-CBC", direction);
                    context.0.set_padding(pads);
                    (context.update(&data(len)), context.finish())
                });
            }
        }
        assert_eq!(
            Context::bare("AES-128-CBC", ENCRYPT).update(&data(16)),
            None
        );
        assert_queued("no key set");
    });
}

#[test]
fn initialising_again_matches() {
    isolated("emulator", || {
        let (key, iv) = (&data(40)[..32], &data(40)[..16]);
        for direction in [ENCRYPT, DECRYPT] {
            same_on_gpu(|| {
                let mut context = Context::new("AES-256-CBC", direction);
                let changes = [
                    (None, None),
                    (Some(key), None),
                    (None, Some(iv)),
                    (None, None),
                ];
                changes.map(|(key, iv)| {
                    let before = (context.update(&data(37)), context.ivs());
                    assert!(context.init(direction, key, iv));
                    (before, context.ivs(), context.raw(Some(&data(32))))
                })
            });
        }
    });
}

fn tls_context(direction: i32, version: u32, mac_len: u32) -> Context {
    let mut context = Context::new("AES-128-CBC", direction);
    assert!(context.set(c"tls-version", version) && context.set(c"tls-mac-size", mac_len));
    context
}

#[test]
fn tls_records_match() {
    isolated("emulator", || {
        for version in [0x300, 0x301, 0x303, 0xfefd] {
            for len in [36, 47, 48] {
                let seal = || tls_context(ENCRYPT, version, 20).update_at(&data(len), 0);
                // Only the last byte of SSL 3's padding is fixed.
                let record = if version == 0x300 {
                    seal()
                } else {
                    same_on_gpu(seal)
                };
                let (_, mac) = same_on_gpu(|| {
                    let mut context = tls_context(DECRYPT, version, 20);
                    (
                        context.update_at(record.as_ref().unwrap(), 0),
                        context.tls_mac(),
                    )
                });
                assert_eq!(mac, data(len)[len - 20..]);
            }
        }
    });
}

#[test]
fn bad_tls_padding_shows_only_in_the_mac() {
    isolated("emulator", || {
        let open = |plaintext: &[u8], mac_len| {
            let record = stock(|| encrypt("AES-128-CBC", false, plaintext));
            move || {
                let mut context = tls_context(DECRYPT, 0x303, mac_len);
                let payload = context.update_at(&record, 0);
                payload.map(|payload| (payload.len(), context))
            }
        };
        let longest = [data(64), vec![255; 256]].concat();
        let open_longest = open(&longest, 48);
        let found =
            same_on_gpu(|| open_longest().map(|(len, mut context)| (len, context.tls_mac())));
        assert_eq!(found, Some((0, longest[16..64].to_vec())));

        let mut damaged = longest.clone();
        damaged[64] = 254;
        let too_long = [data(48), vec![255; 256]].concat();
        for plaintext in [&damaged, &too_long] {
            let open = open(plaintext, 48);
            assert!(same_on_gpu(|| open().map(|(len, _)| len)).is_some());
            assert_ne!(open().unwrap().1.tls_mac(), open().unwrap().1.tls_mac());
        }
        for (plaintext, mac_len) in [(&damaged[..], 0), (&[0; 64], 48), (&[0; 16], 0)] {
            let open = open(plaintext, mac_len);
            assert!(same_on_gpu(|| open().is_none()));
        }
    });
}
