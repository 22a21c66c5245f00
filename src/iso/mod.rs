//! The further block ciphers of ISO/IEC 18033-3 and 29192-2.

mod script;
mod steps;
