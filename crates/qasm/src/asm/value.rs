//! The values of expressions, and the operators on them.

use std::cmp::Ordering;

use crate::error::{Result, bail};
use crate::register::{Operand, Register, Rotation, numbered};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Integer(i64),
    Float(f64),
    /// A byte offset from the start of the program.
    Label(i64),
    /// A constant for each of the 16 elements.
    Elements([i8; 16]),
    Register(Operand),
    Semaphore {
        acquire: bool,
        number: u8,
    },
}

use Value::{Float, Integer, Label};

pub(super) const SEMAPHORES: u8 = 16;

impl Value {
    pub(super) fn from_number(text: &str) -> Result<Self> {
        let value = if let Some(digits) = text.strip_prefix("0x") {
            let bits = u64::from_str_radix(digits, 16).ok();
            bits.map(|bits| Integer(bits as i64))
        } else if text.contains('.') {
            text.parse().ok().filter(|x: &f64| x.is_finite()).map(Float)
        } else if text.len() > 1 && text.starts_with('0') {
            // vc4asm misreads binary and octal numbers.
            bail!("`{text}`: write numbers in decimal without a leading 0, or with 0x")
        } else {
            text.parse().ok().map(Integer)
        };
        match value {
            Some(value) => Ok(value),
            None => bail!("`{text}` is not a number of at most 64 bits"),
        }
    }

    /// The register or semaphore of this name.
    pub(super) fn built_in(name: &str) -> Option<Self> {
        let semaphore = |prefix, acquire| {
            numbered(name, prefix, SEMAPHORES).map(|number| Self::Semaphore { acquire, number })
        };
        Register::from_name(name)
            .map(|register| Self::Register(register.into()))
            .or_else(|| semaphore("sacq", true))
            .or_else(|| semaphore("srel", false))
    }

    pub(super) fn kind(self) -> &'static str {
        match self {
            Integer(_) => "an integer",
            Float(_) => "a float",
            Label(_) => "a label",
            Self::Elements(_) => "a per-element list",
            Self::Register(_) => "a register",
            Self::Semaphore { .. } => "a semaphore",
        }
    }

    pub(super) fn integer(self) -> Result<i64> {
        match self {
            Integer(value) => Ok(value),
            _ => bail!("expected an integer, found {}", self.kind()),
        }
    }

    /// The 32 bits of a constant.
    pub(super) fn bits(self) -> Result<u32> {
        match self {
            Integer(value @ -0x8000_0000..=0xffff_ffff) => Ok(value as u32),
            Integer(value) => bail!("{value} does not fit in 32 bits"),
            Float(value) if value == 0.0 || (value as f32).is_normal() => {
                Ok((value as f32).to_bits())
            }
            Float(value) => bail!("{value:e} does not fit in a 32-bit float"),
            Label(_) => bail!("a label is not a constant; subtract another label from it"),
            _ => bail!("expected a constant, found {}", self.kind()),
        }
    }

    fn float(self) -> Option<f64> {
        match self {
            Integer(value) => Some(value as f64),
            Float(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn unary(self, operator: &str) -> Result<Self> {
        Ok(match (operator, self) {
            ("+", Integer(_) | Float(_)) => self,
            ("-", Integer(value)) => Integer(integer_operation(0, "-", value)?),
            ("-", Float(value)) => Float(-value),
            ("~", Integer(value)) => Integer(!value),
            ("!", Integer(value)) => Integer((value == 0).into()),
            _ => bail!("`{operator}` does not apply to {}", self.kind()),
        })
    }

    pub(super) fn binary(self, operator: &str, right: Self) -> Result<Self> {
        if let Some(truth) = self.compare(operator, right) {
            return Ok(Integer(truth.into()));
        }
        let signed = |steps: i64| integer_operation(0, operator, steps);
        Ok(match (self, operator, right) {
            (Integer(a), _, Integer(b)) => Integer(integer_operation(a, operator, b)?),
            (Label(a), "+" | "-", Integer(b)) => Label(integer_operation(a, operator, b)?),
            (Label(a), "-", Label(b)) => Integer(integer_operation(a, "-", b)?),
            (Integer(_), "+", Label(_) | Self::Register(_)) => right.binary("+", self)?,
            (Self::Register(operand), "+" | "-", Integer(steps)) => Self::Register(Operand {
                register: operand.register.offset(signed(steps)?)?,
                ..operand
            }),
            (Self::Register(operand), "<<" | ">>", _) => {
                Self::Register(rotate(operand, operator, right)?)
            }
            (Self::Semaphore { acquire, number }, "+" | "-", Integer(steps)) => {
                let number = semaphore_number(signed(steps)?.saturating_add(number.into()))?;
                Self::Semaphore { acquire, number }
            }
            _ => match self.float_operation(operator, right) {
                Some(value) if value.is_finite() => Float(value),
                Some(_) => bail!("the result of `{operator}` is not a finite number"),
                None => {
                    let (left, right) = (self.kind(), right.kind());
                    bail!("`{operator}` does not apply to {left} and {right}")
                }
            },
        })
    }

    fn float_operation(self, operator: &str, right: Self) -> Option<f64> {
        let (a, b) = (self.float()?, right.float()?);
        match operator {
            "+" => Some(a + b),
            "-" => Some(a - b),
            "*" => Some(a * b),
            "/" => Some(a / b),
            _ => None,
        }
    }

    /// The result, if `operator` is a comparison that applies to these values.
    fn compare(self, operator: &str, right: Self) -> Option<bool> {
        match operator {
            "==" => self.equals(right),
            "!=" => self.equals(right).map(|equal| !equal),
            "<" => self.order(right).map(Ordering::is_lt),
            "<=" => self.order(right).map(Ordering::is_le),
            ">" => self.order(right).map(Ordering::is_gt),
            ">=" => self.order(right).map(Ordering::is_ge),
            _ => None,
        }
    }

    fn equals(self, right: Self) -> Option<bool> {
        match (self, right) {
            (Self::Register(a), Self::Register(b)) => Some(a.plain()? == b.plain()?),
            (Self::Register(_), Integer(_)) | (Integer(_), Self::Register(_)) => Some(false),
            _ => self.order(right).map(Ordering::is_eq),
        }
    }

    fn order(self, right: Self) -> Option<Ordering> {
        match (self, right) {
            (Integer(a), Integer(b)) | (Label(a), Label(b)) => Some(a.cmp(&b)),
            (Self::Register(a), Self::Register(b)) => {
                let (a, b) = (a.plain()?.regfile()?, b.plain()?.regfile()?);
                (a.0 == b.0).then(|| a.1.cmp(&b.1))
            }
            _ => self.float()?.partial_cmp(&right.float()?),
        }
    }
}

pub(super) fn semaphore_number(number: i64) -> Result<u8> {
    match u8::try_from(number) {
        Ok(number) if number < SEMAPHORES => Ok(number),
        _ => bail!("there is no semaphore {number}: they are 0 to 15"),
    }
}

fn rotate(operand: Operand, operator: &str, amount: Value) -> Result<Operand> {
    if operand.rotation.is_some() {
        bail!("the register is already rotated");
    }
    let rotation = match (operator, amount) {
        (_, Integer(distance @ -16..=16)) => {
            let upward = if operator == ">>" {
                distance
            } else {
                -distance
            };
            let upward = upward.rem_euclid(16) as u8;
            (upward != 0).then_some(Rotation::By(upward))
        }
        ("<<", Value::Register(by)) if by.plain() == Some(Register::Accumulator(5)) => {
            Some(Rotation::ByR5)
        }
        _ => bail!("a rotation is `>> n` or `<< n` with n from -16 to 16, or `<< r5`"),
    };
    Ok(Operand {
        rotation,
        ..operand
    })
}

fn integer_operation(a: i64, operator: &str, b: i64) -> Result<i64> {
    let count = |limit: u32| match u32::try_from(b) {
        Ok(count) if count < limit => Ok(count),
        _ => bail!(
            "the right side of `{operator}` is {b}; it must be 0 to {}",
            limit - 1
        ),
    };
    let result = match operator {
        "/" | "%" if b == 0 => bail!("division by zero"),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        // vc4asm raises to a power in floating point, which is exact up to 2^53.
        "**" => a
            .checked_pow(count(64)?)
            .filter(|power| power.unsigned_abs() <= 1 << 53),
        "<<" | "<<<" => Some(a << count(64)?),
        ">>" => Some(a >> count(64)?),
        ">>>" => Some((a as u64 >> count(64)?) as i64),
        "><<" => Some(Integer(a).bits()?.rotate_left(count(33)?).into()),
        ">><" => Some(Integer(a).bits()?.rotate_right(count(33)?).into()),
        "&" => Some(a & b),
        "^" => Some(a ^ b),
        "|" => Some(a | b),
        "&&" => Some((a != 0 && b != 0).into()),
        "||" => Some((a != 0 || b != 0).into()),
        _ => bail!("the operator `{operator}` is not supported"),
    };
    match result {
        Some(result) => Ok(result),
        None => bail!("{a} {operator} {b} overflows"),
    }
}
