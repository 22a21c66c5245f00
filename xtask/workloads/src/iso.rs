//! The rows of the ciphers in src/iso/list.rs.

use vc4_crypto::cipher::{Array, BlockSizeUser, KeySizeUser};
use vc4_crypto::{Device, Result};

use super::calls;
use super::rows::Operation::{self, *};
use super::rows::{self, Call, Row, array};

macro_rules! ciphers {
    ($($folder:ident::$cipher:ident in $slicing:ident {
        $($(#[$docs:meta])* $name:ident {
            block: $block:ident, key: $key:ident, lengths: $lengths:expr, row: $row:literal
        })*
    })*) => {
        pub(super) fn rows() -> Vec<Row> {
            [$($(rows_of::<vc4_crypto::$name>($row),)*)*].concat()
        }

        pub(super) fn call(cipher: &str, operation: Operation, device: &Device) -> Result<Call> {
            match cipher {
                $($($row => call!(vc4_crypto::$name, $block, operation, device),)*)*
                _ => panic!("no listed cipher has the rows `{cipher}`"),
            }
        }
    };
}

macro_rules! call {
    ($cipher:ty, U16, $operation:ident, $device:ident) => {
        match $operation {
            XtsEncrypt | XtsDecrypt => calls::xts::<$cipher>($operation, $device),
            _ => call!($cipher, U8, $operation, $device),
        }
    };
    ($cipher:ty, U8, $operation:ident, $device:ident) => {{
        let key = array(rows::key(0, <$cipher>::key_size()));
        let cipher = <$cipher>::with_device($device, key)?;
        Ok(match $operation {
            EcbEncrypt => {
                Box::new(move |data| cipher.try_encrypt_blocks(Array::slice_as_chunks_mut(data).0))
            }
            EcbDecrypt => {
                Box::new(move |data| cipher.try_decrypt_blocks(Array::slice_as_chunks_mut(data).0))
            }
            _ => calls::stream($operation, cipher),
        })
    }};
}

include!("../../../src/iso/list.rs");

fn rows_of<C: KeySizeUser + BlockSizeUser>(name: &'static str) -> Vec<Row> {
    let mut operations = vec![EcbEncrypt, EcbDecrypt, Ctr, CbcDecrypt];
    if C::block_size() == 16 {
        operations.extend([XtsEncrypt, XtsDecrypt]);
    }
    let row = |operation| Row {
        iso: Some(name),
        ..Row::new(operation, 8 * C::key_size())
    };
    operations.into_iter().map(row).collect()
}
