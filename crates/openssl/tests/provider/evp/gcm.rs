//! GCM.

use std::ffi::c_int;

use openssl_sys::{EVP_CTRL_GCM_GET_TAG, EVP_CTRL_GCM_SET_TAG};

use super::context::{Context, DECRYPT, ENCRYPT};
use super::{isolated, measure, queued_codes, same, same_on_gpu, stock};
use crate::setup::data;

// From openssl/evp.h.
pub(super) const SET_IV_FIXED: c_int = 0x12;
pub(super) const IV_GEN: c_int = 0x13;
pub(super) const TLS1_AAD: c_int = 0x16;

pub(super) fn tag(context: &mut Context, len: usize) -> Option<Vec<u8>> {
    let answer = context.control(EVP_CTRL_GCM_GET_TAG, len as c_int, &vec![0; len]);
    answer.map(|(_, tag)| tag)
}

pub(super) fn expect_tag(context: &mut Context, tag: &[u8]) -> bool {
    context
        .control(EVP_CTRL_GCM_SET_TAG, tag.len() as c_int, tag)
        .is_some()
}

fn with_iv(name: &str, direction: c_int, iv: &[u8]) -> Context {
    let mut context = Context::bare(name, direction);
    context.0.set_iv_length(iv.len()).unwrap();
    assert!(context.init(direction, Some(&data(context.0.key_length())), None));
    assert!(context.init(direction, None, Some(iv)));
    context
}

/// Feeds associated data and `input` in uneven pieces, to ever new copies of the context.
fn feed(context: &mut Context, input: &[u8]) -> Vec<u8> {
    assert!([3, 0, 30].iter().all(|&len| context.associate(&data(len))));
    let pieces = input.split_inclusive(|&byte| byte == 0).enumerate();
    let update = |(index, piece): (usize, &[u8])| {
        *context = context.copy();
        context.update_at(piece, index % 2 * piece.len()).unwrap()
    };
    pieces.flat_map(update).collect()
}

#[test]
fn messages_match() {
    isolated("emulator", || {
        for (bits, iv_len, len) in [(128, 12, 3000), (192, 1, 700), (256, 128, 16), (256, 12, 1)] {
            let (name, iv) = (format!("AES-{bits}-GCM"), data(iv_len));
            let (ciphertext, tag) = same_on_gpu(|| {
                let mut context = with_iv(&name, ENCRYPT, &iv);
                let ciphertext = feed(&mut context, &data(len));
                context.finish().unwrap();
                (ciphertext, tag(&mut context, 16).unwrap())
            });
            let mut forged = tag.clone();
            forged[15] ^= 1;
            for (tag, is_valid) in [(&tag[..], true), (&tag[..5], true), (&forged, false)] {
                let opened = same_on_gpu(|| {
                    let mut context = with_iv(&name, DECRYPT, &iv);
                    let plaintext = feed(&mut context, &ciphertext);
                    assert!(expect_tag(&mut context, tag));
                    (plaintext, context.finish().is_some())
                });
                assert_eq!(opened, (data(len), is_valid));
            }
            assert_eq!(queued_codes(), []);
        }
    });
}

#[test]
fn calls_out_of_order_fail_alike() {
    isolated("emulator", || {
        let (outcomes, _) = same(|| {
            let mut context = Context::new("AES-128-GCM", ENCRYPT);
            let mut outcomes = vec![
                tag(&mut context, 16).is_some(),
                expect_tag(&mut context, &[0; 16]),
            ];
            context.update(&data(5)).unwrap();
            outcomes.push(context.associate(&data(1)));
            context.finish().unwrap();
            outcomes.extend([
                tag(&mut context, 17).is_some(),
                context.update(&data(5)).is_some(),
            ]);
            // A new key does not make the old IV usable.
            assert!(context.init(ENCRYPT, Some(&[1; 16]), None));
            outcomes.push(context.update(&data(5)).is_some());

            let mut context = Context::new("AES-128-GCM", DECRYPT);
            outcomes.extend([
                expect_tag(&mut context, &[0; 17]),
                context.finish().is_some(),
            ]);
            outcomes.push(context.0.set_iv_length(129).is_ok());
            outcomes
        });
        assert_eq!(outcomes, [false; 9]);
    });
}

#[test]
fn a_missing_iv_is_made_up() {
    isolated("emulator", || {
        let seal = |iv: Option<&[u8]>| {
            let mut context = Context::bare("AES-128-GCM", ENCRYPT);
            assert!(context.init(ENCRYPT, Some(&data(16)), iv));
            (context.update(&data(20)).unwrap(), context.ivs())
        };
        let (sealed, stats) = measure(|| seal(None));
        stats.assert_gpu_only();
        assert_eq!(stock(|| seal(Some(&sealed.1[0]))), sealed);
        assert_ne!(seal(None), sealed);
    });
}

/// OpenSSH sets the whole IV as the fixed field, and has it counted for each packet.
#[test]
fn counted_ivs_match() {
    isolated("emulator", || {
        same_on_gpu(|| {
            let mut context = Context::new("AES-256-GCM", ENCRYPT);
            let iv = [[9; 4], [0xff; 4], [0xff; 4]].concat();
            context.control(SET_IV_FIXED, -1, &iv).unwrap();
            [1, 8, -1].map(|len| {
                let iv = context.control(IV_GEN, len, &[0; 12]).unwrap();
                assert!(context.associate(&data(4)));
                let packet = context.raw(Some(&data(48))).unwrap();
                context.raw(None).unwrap();
                (iv, packet, tag(&mut context, 16).unwrap())
            })
        });
    });
}

/// Processes a TLS 1.2 record. Returns the buffer, and the length of the output.
fn record(direction: c_int, record: &[u8]) -> (Vec<u8>, Option<usize>) {
    let mut context = Context::new("AES-128-GCM", direction);
    context.control(SET_IV_FIXED, 4, &data(4)).unwrap();
    let len = record.len() - if direction == ENCRYPT { 16 } else { 0 };
    let header = [&data(11)[..], &(len as u16).to_be_bytes()].concat();
    assert_eq!(context.control(TLS1_AAD, 13, &header).unwrap().0, 16);
    context.update_buffer(record, 0)
}

#[test]
fn tls_records_match() {
    isolated("emulator", || {
        for len in [0, 100] {
            let blank = [&[0; 8], &data(len)[..], &[0; 16]].concat();
            let (mut sealed, sealed_len) = record(ENCRYPT, &blank);
            assert_ne!(record(ENCRYPT, &blank).0[..8], sealed[..8]);
            sealed.truncate(sealed_len.unwrap());

            let (opened, opened_len) = same(|| record(DECRYPT, &sealed)).0;
            assert_eq!(opened[8..][..opened_len.unwrap()], data(len));
            sealed[9] ^= 1;
            let (wiped, refused) = same(|| record(DECRYPT, &sealed)).0;
            assert_eq!((&wiped[8..][..len], refused), (&vec![0; len][..], None));
        }
        assert!(super::stats().launches > 0);
    });
}
