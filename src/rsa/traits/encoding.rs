//! PKCS#1, PKCS#8 and X.509 forms of the keys. Decoded keys use [`Device::shared`](crate::Device).

use digest::Digest;
use digest::const_oid::AssociatedOid;
use rsa::pkcs1::{
    self, DecodeRsaPrivateKey, DecodeRsaPublicKey, RsaPrivateKeyRef, RsaPublicKeyRef,
};
use rsa::pkcs1v15::RsaSignatureAssociatedOid;
use rsa::pkcs8::der::{self, AnyRef, Decode};
use rsa::pkcs8::spki::{
    self, AlgorithmIdentifierOwned, AlgorithmIdentifierRef, AssociatedAlgorithmIdentifier,
    DynSignatureAlgorithmIdentifier, SignatureAlgorithmIdentifier, SubjectPublicKeyInfoRef,
};
use rsa::pkcs8::{
    self, Document, EncodePrivateKey, EncodePublicKey, PrivateKeyInfoRef, SecretDocument,
};

use super::super::key_file::{NOT_RSA, check_algorithm, numbers};
use super::{Vc4SigningKey, Vc4VerifyingKey};
use crate::error::{Error, KeyFileError};
use crate::gpu_rsa::{Pkcs1v15, Pss, Vc4Rsa, Vc4RsaPublic};

/// The decoders' errors cannot say that the device refused a well-formed key, so the log does.
fn refused(error: Error) -> der::Error {
    log::error!("cannot use the RSA key: {error}");
    der::ErrorKind::Failed.into()
}

/// Likewise for a key that is past a limit, or whose numbers do not fit together.
fn malformed<E>(opaque: E) -> impl FnOnce(KeyFileError) -> E {
    |error| {
        log::error!("cannot read the RSA key: {error}");
        opaque
    }
}

/// A key of the `rsa` crate, decoded under the limits of our key files.
struct Limited<K>(K);

impl DecodeRsaPrivateKey for Limited<rsa::PrivateKey> {
    fn from_pkcs1_der(bytes: &[u8]) -> pkcs1::Result<Self> {
        let key = numbers::private_key(&RsaPrivateKeyRef::from_der(bytes)?);
        key.map(Self).map_err(malformed(pkcs1::Error::KeyMalformed))
    }
}

impl DecodeRsaPublicKey for Limited<rsa::PublicKey> {
    fn from_pkcs1_der(bytes: &[u8]) -> pkcs1::Result<Self> {
        let key = numbers::public_key(&RsaPublicKeyRef::from_der(bytes)?);
        key.map(Self).map_err(malformed(pkcs1::Error::KeyMalformed))
    }
}

impl TryFrom<PrivateKeyInfoRef<'_>> for Limited<rsa::PrivateKey> {
    type Error = pkcs8::Error;

    fn try_from(info: PrivateKeyInfoRef<'_>) -> pkcs8::Result<Self> {
        require_rsa(&info.algorithm)?;
        let key = numbers::private_key(&RsaPrivateKeyRef::from_der(info.private_key.as_bytes())?);
        key.map(Self)
            .map_err(malformed(pkcs8::KeyError::Invalid.into()))
    }
}

impl TryFrom<SubjectPublicKeyInfoRef<'_>> for Limited<rsa::PublicKey> {
    type Error = spki::Error;

    fn try_from(info: SubjectPublicKeyInfoRef<'_>) -> spki::Result<Self> {
        require_rsa(&info.algorithm)?;
        let bytes = info.subject_public_key.as_bytes();
        let parts = RsaPublicKeyRef::from_der(bytes.ok_or(spki::Error::KeyMalformed)?)?;
        let key = numbers::public_key(&parts);
        key.map(Self).map_err(malformed(spki::Error::KeyMalformed))
    }
}

fn require_rsa(algorithm: &AlgorithmIdentifierRef<'_>) -> spki::Result<()> {
    check_algorithm(algorithm).map_err(|error| match error == NOT_RSA {
        true => spki::Error::OidUnknown { oid: algorithm.oid },
        false => malformed(spki::Error::KeyMalformed)(error),
    })
}

/// Decodes `$key` by decoding a `$inner` and passing it to `$wrap`.
macro_rules! decode {
    (private $key:ty $([$($bounds:tt)*])?, $inner:ty, $wrap:expr) => {
        decode!($key $([$($bounds)*])?, $inner, $wrap, DecodeRsaPrivateKey, PrivateKeyInfoRef, pkcs8);
    };
    (public $key:ty $([$($bounds:tt)*])?, $inner:ty, $wrap:expr) => {
        decode!($key $([$($bounds)*])?, $inner, $wrap, DecodeRsaPublicKey, SubjectPublicKeyInfoRef, spki);
    };
    ($key:ty $([$($bounds:tt)*])?, $inner:ty, $wrap:expr, $pkcs1:ident, $info:ident, $format:ident) => {
        impl$(<$($bounds)*>)? $pkcs1 for $key {
            fn from_pkcs1_der(bytes: &[u8]) -> pkcs1::Result<Self> {
                Ok($wrap(<$inner>::from_pkcs1_der(bytes)?).map_err(refused)?)
            }
        }

        impl$(<$($bounds)*>)? TryFrom<$info<'_>> for $key {
            type Error = $format::Error;

            fn try_from(info: $info<'_>) -> $format::Result<Self> {
                Ok($wrap(<$inner>::try_from(info)?).map_err(refused)?)
            }
        }
    };
}

decode!(private Vc4Rsa, Limited<rsa::PrivateKey>, |Limited(key)| Self::new(key));
decode!(public Vc4RsaPublic, Limited<rsa::PublicKey>, |Limited(key)| Self::new(key));
decode!(private Vc4SigningKey<Pkcs1v15, D> [D: Digest + AssociatedOid], Vc4Rsa, |key| Ok(Self::new(key)));
decode!(private Vc4SigningKey<Pss, D> [D: Digest], Vc4Rsa, |key| Ok(Self::new(key)));
decode!(public Vc4VerifyingKey<Pkcs1v15, D> [D: Digest + AssociatedOid], Vc4RsaPublic, |key| Ok(Self::new(key)));
decode!(public Vc4VerifyingKey<Pss, D> [D: Digest], Vc4RsaPublic, |key| Ok(Self::new(key)));

impl EncodePrivateKey for Vc4Rsa {
    fn to_pkcs8_der(&self) -> pkcs8::Result<SecretDocument> {
        self.as_ref().to_pkcs8_der()
    }
}

impl<S, D> EncodePrivateKey for Vc4SigningKey<S, D> {
    fn to_pkcs8_der(&self) -> pkcs8::Result<SecretDocument> {
        self.key.to_pkcs8_der()
    }
}

impl EncodePublicKey for Vc4RsaPublic {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        self.as_ref().to_public_key_der()
    }
}

impl<S, D> EncodePublicKey for Vc4VerifyingKey<S, D> {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        self.key.to_public_key_der()
    }
}

/// The identifiers of the key and of its signatures, which both halves of a pair share.
macro_rules! identify {
    ($key:ident) => {
        impl<S, D> AssociatedAlgorithmIdentifier for $key<S, D> {
            type Params = AnyRef<'static>;

            const ALGORITHM_IDENTIFIER: AlgorithmIdentifierRef<'static> = pkcs1::ALGORITHM_ID;
        }

        impl<D: Digest + RsaSignatureAssociatedOid> SignatureAlgorithmIdentifier
            for $key<Pkcs1v15, D>
        {
            type Params = AnyRef<'static>;

            const SIGNATURE_ALGORITHM_IDENTIFIER: AlgorithmIdentifierRef<'static> =
                rsa::pkcs1v15::SigningKey::<D>::SIGNATURE_ALGORITHM_IDENTIFIER;
        }

        impl<D: Digest + AssociatedOid> DynSignatureAlgorithmIdentifier for $key<Pss, D> {
            fn signature_algorithm_identifier(&self) -> spki::Result<AlgorithmIdentifierOwned> {
                pss_identifier::<D>(&self.scheme)
            }
        }
    };
}

identify!(Vc4SigningKey);
identify!(Vc4VerifyingKey);

fn pss_identifier<D: Digest + AssociatedOid>(
    scheme: &Pss,
) -> spki::Result<AlgorithmIdentifierOwned> {
    let salt_len =
        u8::try_from(scheme.salt_len()).map_err(|_| der::Error::from(der::ErrorKind::Overflow))?;
    let parameters = pkcs1::RsaPssParams::new::<D>(salt_len);
    Ok(AlgorithmIdentifierOwned {
        parameters: Some(der::Any::encode_from(&parameters)?),
        ..rsa::pss::get_default_pss_signature_algo_id::<D>()?
    })
}
