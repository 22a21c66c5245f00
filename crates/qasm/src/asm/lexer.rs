//! Splits a line into tokens, and walks over them.

use std::fmt;

use crate::error::{Error, Result};

#[derive(PartialEq)]
pub(super) enum Token {
    Name(String),
    /// Anything that starts with a digit, numbered labels included.
    Number(String),
    /// A directive or a suffix, without its dot.
    Dotted(String),
    /// `:name`
    Label(String),
    /// `name:`
    Tag(String),
    Quoted(String),
    Symbol(&'static str),
    /// An error, but only if its line is run.
    Stray(char),
    /// Stands for the rest of a line that is too long.
    Overflow,
}

/// vc4asm silently cuts lines a little beyond this length.
const MAX_LINE_BYTES: usize = 1000;

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    ",", ";", "(", ")", "[", "]", "+", "-", "~", "/", "%", "**", "*", "><<<", ">>><", "><<", ">><",
    ">>>", ">>", ">=", ">", "<<<", "<<", "<=>", "<=", "<", "===", "==", "!==", "!=", "!^^", "!^",
    "!", "&&", "&", "||", "|", "^^", "^",
];

pub(super) fn tokenize(line: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => break,
            ' ' | '\t' => 1,
            _ => {
                let (token, length) = first_token(rest, first);
                if line.len() - rest.len() + length > MAX_LINE_BYTES {
                    tokens.push(Token::Overflow);
                    break;
                }
                tokens.push(token);
                length
            }
        };
        rest = &rest[length..];
    }
    tokens
}

fn first_token(text: &str, first: char) -> (Token, usize) {
    let stray = (Token::Stray(first), first.len_utf8());
    match first {
        'a'..='z' | 'A'..='Z' | '_' => {
            let length = word_length(text, false);
            let name = text[..length].into();
            if text[length..].starts_with(':') {
                (Token::Tag(name), length + 1)
            } else {
                (Token::Name(name), length)
            }
        }
        '0'..='9' => {
            let length = word_length(text, true);
            (Token::Number(text[..length].into()), length)
        }
        '.' | ':' => match word_length(&text[1..], false) {
            0 => stray,
            length if first == ':' => (Token::Label(text[1..=length].into()), length + 1),
            length => (Token::Dotted(text[1..=length].into()), length + 1),
        },
        '"' => match text[1..].split_once('"') {
            Some((inside, _)) => (Token::Quoted(inside.into()), inside.len() + 2),
            None => stray,
        },
        _ => match SYMBOLS.iter().find(|&&symbol| text.starts_with(symbol)) {
            Some(symbol) => (Token::Symbol(symbol), symbol.len()),
            None => stray,
        },
    }
}

fn word_length(text: &str, with_dots: bool) -> usize {
    let belongs =
        |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || with_dots && byte == b'.';
    text.bytes().take_while(|&byte| belongs(byte)).count()
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(text) | Self::Number(text) => write!(f, "`{text}`"),
            Self::Dotted(text) => write!(f, "`.{text}`"),
            Self::Label(text) => write!(f, "`:{text}`"),
            Self::Tag(text) => write!(f, "`{text}:`"),
            Self::Overflow => write!(f, "a line longer than {MAX_LINE_BYTES} bytes"),
            Self::Quoted(text) => write!(f, "{text:?}"),
            Self::Symbol(text) => write!(f, "`{text}`"),
            Self::Stray(character) => write!(f, "the stray character {character:?}"),
        }
    }
}

/// The unread part of a line.
pub(super) struct Cursor<'a>(pub(super) &'a [Token]);

impl<'a> Cursor<'a> {
    pub(super) fn peek(&self) -> Option<&'a Token> {
        self.0.first()
    }

    pub(super) fn skip(&mut self, count: usize) {
        self.0 = &self.0[count..];
    }

    pub(super) fn sees(&self, symbol: &str) -> bool {
        matches!(self.0, [Token::Symbol(next), ..] if *next == symbol)
    }

    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.sees(symbol);
        self.skip(found.into());
        found
    }

    pub(super) fn eat_dotted(&mut self) -> Option<&'a str> {
        let Token::Dotted(name) = self.peek()? else {
            return None;
        };
        self.skip(1);
        Some(name)
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{symbol}`")))
        }
    }

    pub(super) fn name(&mut self) -> Result<&'a str> {
        let Some(Token::Name(name)) = self.peek() else {
            return Err(self.expected("a name"));
        };
        self.skip(1);
        Ok(name)
    }

    pub(super) fn end(&self) -> Result<()> {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        Error::new(match self.peek() {
            Some(token) => format!("expected {what}, found {token}"),
            None => format!("expected {what}, found the end of the line"),
        })
    }
}
