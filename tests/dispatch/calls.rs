//! Every kind of call, blocking or not, beside the reference crates' result.

use std::pin::Pin;
use std::sync::LazyLock;

use aes_gcm::Aes128Gcm;
use aes_gcm::aead::{Aead, KeyInit};
use rsa::PrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use sha2::{Digest, Sha256};
use vc4_crypto::cipher::consts::U16;
use vc4_crypto::{
    Device, Pending, Pkcs1v15, Result, Vc4Aes128CbcDec, Vc4Aes128CfbDec, Vc4Aes128Ctr,
    Vc4Aes128Gcm, Vc4Rsa, XtsSectors,
};

use crate::operation::Operation::{self, *};
use crate::operation::{Case, Secrets};
use crate::support::{assert_same, random_bytes};

const TAG: usize = 16;

pub(crate) static RSA_KEYS: LazyLock<[PrivateKey; 2]> = LazyLock::new(|| {
    [
        include_str!("../rsa/keys/1024.pem"),
        include_str!("../rsa/keys/1024-other.pem"),
    ]
    .map(|pem| PrivateKey::from_pkcs8_pem(pem).unwrap())
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Mode(Operation),
    Seal,
    Open,
    Sign,
    Verify,
}

impl Kind {
    pub(crate) fn all() -> Vec<Self> {
        let others = [Self::Seal, Self::Open, Self::Sign, Self::Verify];
        Operation::all().map(Self::Mode).chain(others).collect()
    }

    pub(crate) fn non_blocking() -> Vec<Self> {
        Vec::from_iter(Self::all().into_iter().filter(|kind| kind.can_start()))
    }

    pub(crate) fn can_start(self) -> bool {
        self != Self::Mode(CbcEncrypt)
    }
}

/// A call with keys of its own.
pub(crate) struct Call {
    pub(crate) kind: Kind,
    secrets: Secrets,
    rsa_key: &'static PrivateKey,
    input: Vec<u8>,
    /// The tag or the signature that comes with the input.
    proof: Vec<u8>,
    pub(crate) expected: Vec<u8>,
}

impl Call {
    /// The seed decides the keys and the data. `len` is cut to what the kind takes or can afford.
    pub(crate) fn new(kind: Kind, len: usize, seed: u64) -> Self {
        let mut call = Self {
            kind,
            secrets: Secrets::new(16, seed),
            rsa_key: &RSA_KEYS[seed as usize % 2],
            input: random_bytes(seed, len),
            proof: Vec::new(),
            expected: Vec::new(),
        };
        // A counter's last bytes are public.
        call.secrets.iv[12..].fill(0);
        let sealed = || {
            let gcm = Aes128Gcm::new_from_slice(&call.secrets.key).unwrap();
            gcm.encrypt(&call.nonce().into(), &call.input[..]).unwrap()
        };
        match kind {
            Kind::Mode(operation) => {
                let most = if operation == CbcEncrypt { 64 } else { len };
                let len = len.min(most).max(operation.unit());
                call.input = Case::new(operation, 16, len, seed).input;
                call.expected = operation.expected(&call.secrets, &call.input);
            }
            Kind::Seal => call.expected = sealed(),
            Kind::Open => {
                let mut ciphertext = sealed();
                call.proof = ciphertext.split_off(ciphertext.len() - TAG);
                call.expected = std::mem::replace(&mut call.input, ciphertext);
            }
            Kind::Sign => call.expected = signature(call.rsa_key, &call.input),
            Kind::Verify => call.proof = signature(call.rsa_key, &call.input),
        }
        call
    }

    /// What the call adds to a device's statistics.
    pub(crate) fn bytes(&self) -> u64 {
        match self.kind {
            Kind::Sign | Kind::Verify => 128,
            _ => self.input.len() as u64,
        }
    }

    pub(crate) fn run(&self, device: &Device) -> Result<Vec<u8>> {
        let (mut data, nonce, scheme) = (self.input.clone(), self.nonce(), scheme());
        match self.kind {
            Kind::Mode(operation) => operation.on(device, &self.secrets)((&mut data[..]).into())?,
            Kind::Seal => {
                let tag = self.gcm(device).try_encrypt(&nonce, &[], &mut data)?;
                data.extend(tag);
            }
            Kind::Open => (self.gcm(device)).try_decrypt(&nonce, &[], &mut data, &self.proof)?,
            Kind::Sign => data = self.rsa(device).sign(&scheme, &data)?,
            Kind::Verify => {
                self.rsa(device).verify(&scheme, &data, &self.proof)?;
                data.clear();
            }
        }
        Ok(data)
    }

    /// The ciphers are dropped before this returns.
    pub(crate) fn start(&self, device: &Device) -> Box<dyn Handle> {
        let (data, nonce, secrets) = (self.input.clone(), self.nonce(), &self.secrets);
        let xts = || secrets.xts::<U16>(device).unwrap();
        let sectors = |size| XtsSectors::plain64(size, secrets.first_sector());
        let pending = match self.kind {
            Kind::Mode(EcbEncrypt) => secrets.aes::<U16>(device).start_encrypt_blocks(data),
            Kind::Mode(EcbDecrypt) => secrets.aes::<U16>(device).start_decrypt_blocks(data),
            Kind::Mode(CbcEncrypt) => panic!("CBC encryption always blocks"),
            Kind::Mode(CbcDecrypt) => {
                (secrets.mode::<_, Vc4Aes128CbcDec>(device)).start_decrypt(data)
            }
            Kind::Mode(CfbDecrypt) => {
                (secrets.mode::<_, Vc4Aes128CfbDec>(device)).start_decrypt(data)
            }
            Kind::Mode(Ctr) => secrets.mode::<_, Vc4Aes128Ctr>(device).start_apply(data),
            Kind::Mode(XtsEncrypt(size)) => xts().start_encrypt(sectors(size), data),
            Kind::Mode(XtsDecrypt(size)) => xts().start_decrypt(sectors(size), data),
            Kind::Open => (self.gcm(device)).start_decrypt(&nonce, &[], data, &self.proof),
            Kind::Seal => {
                let pending = self.gcm(device).start_encrypt(&nonce, &[], data);
                return handle(pending, |(data, tag)| Ok([&data[..], &tag?[..]].concat()));
            }
            Kind::Sign => return handle(self.rsa(device).start_sign(&scheme(), &data), |s| s),
            Kind::Verify => {
                let key = self.rsa(device);
                let pending = key.public_key().start_verify(&scheme(), &data, &self.proof);
                return handle(pending, |verdict| verdict.map(|()| Vec::new()));
            }
        };
        handle(pending, |(data, outcome)| outcome.map(|()| data))
    }

    #[track_caller]
    pub(crate) fn assert_right(&self, result: Result<Vec<u8>>) {
        let output = result.unwrap_or_else(|error| panic!("{:?}: {error}", self.kind));
        assert_same(&output, &self.expected, self.kind);
    }

    #[track_caller]
    pub(crate) fn check(&self, device: &Device) {
        self.assert_right(self.run(device));
    }

    fn nonce(&self) -> [u8; 12] {
        self.secrets.iv[..12].try_into().unwrap()
    }

    fn gcm(&self, device: &Device) -> Vc4Aes128Gcm {
        self.secrets.aes(device).into()
    }

    fn rsa(&self, device: &Device) -> Vc4Rsa {
        Vc4Rsa::with_device(device, self.rsa_key.clone()).unwrap()
    }
}

/// One that goes to the GPU on any device.
pub(crate) fn ctr_call(seed: u64) -> Call {
    Call::new(Kind::Mode(Ctr), 16 << 10, seed)
}

pub(crate) fn scheme() -> Pkcs1v15 {
    Pkcs1v15::new::<Sha256>()
}

pub(crate) fn signature(key: &PrivateKey, message: &[u8]) -> Vec<u8> {
    let padding = rsa::Pkcs1v15Sign::new::<Sha256>();
    key.sign(padding, &Sha256::digest(message)).unwrap()
}

pub(crate) type Output = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

/// A `Pending` of any type.
pub(crate) trait Handle: Send {
    fn is_ready(&self) -> bool;
    fn wait(self: Box<Self>) -> Result<Vec<u8>>;
    fn future(self: Box<Self>) -> Output;
}

fn handle<T: 'static>(pending: Pending<T>, output: fn(T) -> Result<Vec<u8>>) -> Box<dyn Handle> {
    Box::new((pending, output))
}

impl<T: 'static> Handle for (Pending<T>, fn(T) -> Result<Vec<u8>>) {
    fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    fn wait(self: Box<Self>) -> Result<Vec<u8>> {
        self.1(self.0.wait())
    }

    fn future(self: Box<Self>) -> Output {
        let (pending, output) = *self;
        Box::pin(async move { output(pending.await) })
    }
}
