//! The instruction set. A word is decoded and checked once, and its arithmetic becomes a few
//! micro-operations on whole vectors.

mod alu;
mod decode;
mod float;
mod line;
mod lower;
mod micro;
mod pack;
mod registers;
mod rules;
mod word;

pub(super) use float::special_function;
pub(super) use line::{CodeId, CodeLine, CodeStore, WORDS_PER_LINE};
pub(super) use micro::execute;
pub(super) use pack::operand;
pub(super) use registers::{RegisterFile, RegisterSet, reg};
pub(super) use word::{Branch, Condition, Input, Output, Pipe, Signal, Target, Word};
