//! What locks or opens a file, read from the files that the options name.

use std::fmt::Display;
use std::path::Path;

use zeroize::Zeroizing;

use crate::args::{Decryption, Encryption, Files};
use crate::envelope::RECIPIENTS;
use crate::failure::{Failure, Result};
use crate::input::{Input, read_fully};
use crate::recipients::{BadKey, Identity, Recipient};
use crate::secret::{Key, Passphrase};

const MAX_SECRET_FILE: usize = 4096;
const MAX_RSA_FILE: usize = 1 << 20;

/// `Rsa` is public keys for encryption, and a private key for decryption.
pub(crate) enum Access<Rsa> {
    Key(Key),
    /// `None` until the user has been asked.
    Passphrase(Option<Passphrase>),
    Rsa(Rsa),
}

/// The input and the key files, none of which the output may replace.
pub(crate) struct Sources {
    pub(crate) input: Input,
    key_files: Vec<Input>,
}

impl Sources {
    pub(crate) fn open(files: &Files) -> Result<Self> {
        Ok(Self {
            input: Input::open(files.input.as_deref())?,
            key_files: Vec::new(),
        })
    }

    pub(crate) fn all(&self) -> Vec<&Input> {
        self.key_files.iter().chain([&self.input]).collect()
    }

    pub(crate) fn for_encryption(
        &mut self,
        options: &Encryption,
    ) -> Result<Access<Vec<Recipient>>> {
        let (count, max) = (options.recipient.len(), *RECIPIENTS.end() as usize);
        if count == 0 {
            return self.secret(&options.files);
        } else if count > max {
            return Err(Failure::misuse(format!(
                "there are {count} recipients, and a file can have at most {max}"
            )));
        }
        let paths = options.recipient.iter();
        let keys = paths.map(|path| self.rsa_key("the recipient", path, Recipient::from_file));
        keys.collect::<Result<_>>().map(Access::Rsa)
    }

    pub(crate) fn for_decryption(&mut self, options: &Decryption) -> Result<Access<Identity>> {
        match &options.identity {
            Some(path) => {
                (self.rsa_key("the identity", path, Identity::from_file)).map(Access::Rsa)
            }
            None => self.secret(&options.files),
        }
    }

    fn secret<Rsa>(&mut self, files: &Files) -> Result<Access<Rsa>> {
        if let Some(path) = &files.key_file {
            let key = self.load("the key file", path, MAX_SECRET_FILE, Key::from_file)?;
            return Ok(Access::Key(key));
        }
        let (role, parse) = ("the passphrase file", Passphrase::from_file);
        let path = files.passphrase_file.as_deref();
        let given = path.map(|path| self.load(role, path, MAX_SECRET_FILE, parse));
        given.transpose().map(Access::Passphrase)
    }

    fn rsa_key<K>(
        &mut self,
        role: &'static str,
        path: &Path,
        parse: fn(&[u8]) -> Result<K, BadKey>,
    ) -> Result<K> {
        self.load(role, path, MAX_RSA_FILE, |contents| {
            parse(contents).map_err(|why| format!("cannot be used: {why}"))
        })
    }

    /// An error of `parse` continues a sentence about the file.
    fn load<T, E: Display>(
        &mut self,
        role: &'static str,
        path: &Path,
        limit: usize,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<T> {
        let mut file = Input::open_as(role, Some(path))?;
        if file.is_same_file(self.input.metadata()) {
            return Err(Failure::misuse(format!("{file} is also the input")));
        }
        let mut contents = Zeroizing::new(vec![0; limit + 1]);
        let len = read_fully(&mut file, &mut contents)?;
        if len > limit {
            return Err(Failure::misuse(format!(
                "{file} has more than {limit} bytes; is it the right file?"
            )));
        }
        let parsed = parse(&contents[..len]);
        let parsed = parsed.map_err(|why| Failure::misuse(format!("{file} {why}")))?;
        self.key_files.push(file);
        Ok(parsed)
    }
}
