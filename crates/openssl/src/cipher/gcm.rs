//! GCM: messages in pieces, and the records of TLS 1.2 (RFC 5288).

use std::mem;
use std::sync::Arc;

use ctutils::CtEq;
use vc4_crypto::{AesKeySize, GcmStream, ModeError, Vc4AesGcm};
use zeroize::{Zeroize, Zeroizing};

use super::{Cipher, Direction, Shape, new_aes};
use crate::error::{Error, Result};
use crate::ffi::buffers::Buffers;
use crate::ffi::params::{self, Params, Request};
use crate::ffi::sys::{self, OSSL_PARAM};
use crate::provider::Provider;

const TAG: usize = sys::EVP_GCM_TLS_TAG_LEN;
const FIXED_FIELD: usize = sys::EVP_GCM_TLS_FIXED_IV_LEN;
const INVOCATION_FIELD: usize = sys::EVP_GCM_TLS_EXPLICIT_IV_LEN;
const USUAL_IV: usize = FIXED_FIELD + INVOCATION_FIELD;
/// OpenSSL's limit.
const MAX_IV: usize = 128;

/// A record's associated data, which ends in the length of the payload.
type RecordHeader = [u8; sys::EVP_AEAD_TLS1_AAD_LEN];

#[derive(Clone)]
pub(crate) struct Gcm<K: AesKeySize> {
    provider: Arc<Provider>,
    direction: Direction,
    gcm: Option<Vc4AesGcm<K>>,
    iv: [u8; MAX_IV],
    iv_len: usize,
    /// Whether the IV is a fixed field and a counter (NIST SP 800-38D, 8.2.1).
    has_fixed_field: bool,
    message: Message,
    /// The one that encryption gave, or that decryption expects. Empty until then.
    tag: Vec<u8>,
    /// Makes the next update a whole record.
    record_header: Option<RecordHeader>,
    record_overhead: usize,
}

#[derive(Clone)]
enum Message {
    NoIv,
    Ready,
    Running(GcmStream),
    /// The IV has been used, and must not be used again.
    Over,
}

impl<K: AesKeySize> Gcm<K> {
    fn iv(&self) -> &[u8] {
        &self.iv[..self.iv_len]
    }

    fn start(&mut self) -> Result<()> {
        let gcm = self.gcm.as_ref().ok_or(Error::NoKey)?;
        self.message = Message::Running(gcm.stream(self.iv())?);
        Ok(())
    }

    /// The running message, which this starts if need be. Encryption makes up a missing IV.
    fn stream(&mut self) -> Result<&mut GcmStream> {
        match self.message {
            Message::NoIv if self.direction == Direction::Encrypt && self.iv_len >= USUAL_IV => {
                getrandom::fill(&mut self.iv[..self.iv_len])?;
                self.start()?;
            }
            Message::Ready => self.start()?,
            _ => {}
        }
        match &mut self.message {
            Message::Running(stream) => Ok(stream),
            _ => Err(Error::Usage("each GCM message needs a new IV")),
        }
    }

    fn set_iv_len(&mut self, len: usize) -> Result<()> {
        if !(1..=MAX_IV).contains(&len) {
            return Err(Error::IvLength(len));
        }
        if mem::replace(&mut self.iv_len, len) != len && !matches!(self.message, Message::NoIv) {
            self.message = Message::Over;
        }
        Ok(())
    }

    fn set_tag(&mut self, tag: &[u8]) -> Result<()> {
        if self.direction == Direction::Encrypt || !(1..=TAG).contains(&tag.len()) {
            return Err(Error::Tag("only decryption takes a tag, of 1 to 16 bytes"));
        }
        self.tag = tag.to_vec();
        Ok(())
    }

    /// Encryption starts the counter at a random value, unless `field` is the whole IV.
    fn set_fixed_field(&mut self, field: &[u8], is_whole: bool) -> Result<()> {
        let fits = field.len() >= FIXED_FIELD && field.len() + INVOCATION_FIELD <= self.iv_len;
        if !(is_whole || fits) {
            return Err(Error::IvLength(field.len()));
        }
        let (fixed, counter) = self.iv[..self.iv_len].split_at_mut(field.len());
        fixed.copy_from_slice(field);
        if self.direction == Direction::Encrypt {
            getrandom::fill(counter)?;
        }
        (self.has_fixed_field, self.message) = (true, Message::Ready);
        Ok(())
    }

    /// Starts a message with the current IV, returns that, and counts on.
    fn take_iv(&mut self) -> Result<Vec<u8>> {
        if !self.has_fixed_field || self.iv_len < INVOCATION_FIELD {
            return Err(Error::Usage("the IV has no fixed field and counter"));
        }
        self.start()?;
        let taken = self.iv().to_vec();
        if let Some(counter) = self.iv[..self.iv_len].last_chunk_mut() {
            *counter = u64::from_be_bytes(*counter).wrapping_add(1).to_be_bytes();
        }
        Ok(taken)
    }

    /// Starts a message whose IV ends in what the sender chose.
    fn set_invocation_field(&mut self, field: &[u8]) -> Result<()> {
        if !self.has_fixed_field || self.direction == Direction::Encrypt {
            return Err(Error::Usage(
                "only decryption with a fixed field takes the rest of the IV",
            ));
        }
        let start = self.iv_len.checked_sub(field.len());
        let start = start.ok_or(Error::IvLength(field.len()))?;
        self.iv[start..self.iv_len].copy_from_slice(field);
        self.start()
    }

    /// The length in `header` includes the explicit IV, and the tag too if there is one yet.
    fn set_record_header(&mut self, header: &[u8]) -> Result<()> {
        let mut header = RecordHeader::try_from(header).or(Err(Error::RecordHeader))?;
        let overhead = match self.direction {
            Direction::Encrypt => INVOCATION_FIELD,
            Direction::Decrypt => INVOCATION_FIELD + TAG,
        };
        let [.., high, low] = &mut header;
        let len = u16::from_be_bytes([*high, *low]).checked_sub(overhead as u16);
        [*high, *low] = len.ok_or(Error::RecordHeader)?.to_be_bytes();
        (self.record_header, self.record_overhead) = (Some(header), TAG);
        Ok(())
    }

    /// Takes explicit IV, payload and tag, with room for the first and the last when encrypting.
    fn process_record(&mut self, header: &RecordHeader, record: &mut [u8]) -> Result<usize> {
        let record_len = record.len();
        let payload_len = record_len.checked_sub(INVOCATION_FIELD + TAG);
        let payload_len = payload_len.ok_or(Error::Usage("the TLS record is too short"))?;
        let (field, rest) = record.split_at_mut(INVOCATION_FIELD);
        let (payload, tag) = rest.split_at_mut(payload_len);

        let direction = self.direction;
        match direction {
            Direction::Encrypt => {
                let iv = self.take_iv()?;
                field.copy_from_slice(&iv[iv.len() - INVOCATION_FIELD..]);
            }
            Direction::Decrypt => self.set_invocation_field(field)?,
        }
        let stream = self.stream()?;
        stream.update_associated_data(header)?;
        if direction == Direction::Encrypt {
            stream.encrypt(payload)?;
            tag.copy_from_slice(&stream.tag()?);
            return Ok(record_len);
        }
        let outcome = stream.decrypt(payload).and_then(|()| stream.verify(tag));
        outcome.inspect_err(|_| payload.zeroize())?;
        Ok(payload_len)
    }

    fn update_record(&mut self, header: &RecordHeader, buffers: Buffers<'_>) -> Result<usize> {
        let outcome = if buffers.is_in_place() {
            buffers.in_output(0, |record| self.process_record(header, record))
        } else {
            Err(Error::Usage("a TLS record is processed in place"))
        };
        self.message = Message::Over;
        outcome
    }
}

impl<K: AesKeySize + Send> Cipher for Gcm<K> {
    const SHAPE: Shape = Shape {
        mode: sys::EVP_CIPH_GCM_MODE,
        key_len: K::USIZE,
        iv_len: USUAL_IV,
        block_len: 1,
    };
    const GETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_KEYLEN),
        params::number(sys::OSSL_CIPHER_PARAM_IVLEN),
        params::number(sys::OSSL_CIPHER_PARAM_AEAD_TAGLEN),
        params::octets(sys::OSSL_CIPHER_PARAM_IV),
        params::octets(sys::OSSL_CIPHER_PARAM_UPDATED_IV),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG),
        params::number(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_AAD_PAD),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN),
        params::END,
    ];
    const SETTABLE: &[OSSL_PARAM] = &[
        params::number(sys::OSSL_CIPHER_PARAM_IVLEN),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_AAD),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED),
        params::octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV),
        params::END,
    ];

    fn new(provider: Arc<Provider>) -> Self {
        Self {
            provider,
            direction: Direction::Decrypt,
            gcm: None,
            iv: [0; MAX_IV],
            iv_len: USUAL_IV,
            has_fixed_field: false,
            message: Message::NoIv,
            tag: Vec::new(),
            record_header: None,
            record_overhead: 0,
        }
    }

    fn init(&mut self, direction: Direction, key: Option<&[u8]>, iv: Option<&[u8]>) -> Result<()> {
        self.direction = direction;
        if let Some(iv) = iv {
            self.set_iv_len(iv.len())?;
            self.iv[..iv.len()].copy_from_slice(iv);
            self.message = Message::Ready;
        }
        if let Some(key) = key {
            self.gcm = Some(new_aes(&self.provider, key)?.into());
            if let Message::Running(_) = self.message {
                self.message = Message::Over;
            }
        }
        Ok(())
    }

    /// Input without an output is associated data.
    fn update(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let len = buffers.input().len();
        if len == 0 {
            return Ok(0);
        }
        if let Some(header) = self.record_header.take() {
            return self.update_record(&header, buffers);
        }
        let apply = match self.direction {
            Direction::Encrypt => GcmStream::encrypt,
            Direction::Decrypt => GcmStream::decrypt,
        };
        let stream = self.stream()?;
        if buffers.has_output() {
            buffers.in_output(0, |data| Ok(apply(stream, data)?))?;
        } else {
            stream.update_associated_data(buffers.input())?;
        }
        Ok(len)
    }

    fn finish(&mut self, _: Buffers<'_>) -> Result<usize> {
        if self.direction == Direction::Decrypt && self.tag.is_empty() {
            return Err(Error::Tag("decryption needs the tag before it ends"));
        }
        let tag = Zeroizing::new(self.stream()?.tag()?);
        self.message = Message::Over;
        if self.direction == Direction::Encrypt {
            self.tag = tag.to_vec();
        } else if !tag[..self.tag.len()].ct_eq(&self.tag[..]).to_bool() {
            return Err(ModeError::Authentication.into());
        }
        Ok(0)
    }

    /// No input ends the message.
    fn raw(&mut self, buffers: Buffers<'_>) -> Result<usize> {
        let len = buffers.input().len();
        let step = if buffers.has_input() {
            Self::update
        } else {
            Self::finish
        };
        step(self, buffers).and(Ok(len))
    }

    fn get(&mut self, request: &mut Request<'_>) -> Result<()> {
        let tag_len = if self.tag.is_empty() {
            TAG
        } else {
            self.tag.len()
        };
        request.number(sys::OSSL_CIPHER_PARAM_KEYLEN, K::USIZE)?;
        request.number(sys::OSSL_CIPHER_PARAM_IVLEN, self.iv_len)?;
        request.number(sys::OSSL_CIPHER_PARAM_AEAD_TAGLEN, tag_len)?;
        request.number(
            sys::OSSL_CIPHER_PARAM_AEAD_TLS1_AAD_PAD,
            self.record_overhead,
        )?;
        for name in [sys::OSSL_CIPHER_PARAM_IV, sys::OSSL_CIPHER_PARAM_UPDATED_IV] {
            if request.size(name).is_some() && matches!(self.message, Message::NoIv) {
                return Err(Error::Usage("no IV has been set"));
            }
            request.octets(name, self.iv())?;
        }
        if let Some(len) = request.size(sys::OSSL_CIPHER_PARAM_AEAD_TAG) {
            if self.direction == Direction::Decrypt || !(1..=self.tag.len()).contains(&len) {
                return Err(Error::Tag(
                    "only finished encryption gives a tag, of 1 to 16 bytes",
                ));
            }
            request.octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG, &self.tag[..len])?;
        }
        if request
            .size(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN)
            .is_some()
        {
            request.invocation_field(&self.take_iv()?)?;
        }
        Ok(())
    }

    fn set(&mut self, params: Params<'_>) -> Result<()> {
        if let Some(tag) = params.octets(sys::OSSL_CIPHER_PARAM_AEAD_TAG)? {
            self.set_tag(tag)?;
        }
        if let Some(len) = params.number(sys::OSSL_CIPHER_PARAM_IVLEN)? {
            self.set_iv_len(len)?;
        }
        if let Some(header) = params.octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_AAD)? {
            self.set_record_header(header)?;
        }
        if let Some((field, is_whole)) = params.fixed_field(self.iv_len)? {
            self.set_fixed_field(field, is_whole)?;
        }
        if let Some(field) = params.octets(sys::OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV)? {
            self.set_invocation_field(field)?;
        }
        Ok(())
    }
}
