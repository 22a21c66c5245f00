//! The pack and unpack fields.

use super::{Destination, Operation, Source};
use crate::error::{Result, bail};
use crate::isa::{self, Word, input};
use crate::register::{Operand, Packing, Register};

/// A field value, and whether it belongs to r4 and the mul pipe instead of regfile A.
type Mode = (u8, bool);

pub(super) fn pack_load(word: &mut Word, destinations: [Option<Destination>; 2]) -> Result<()> {
    for destination in destinations.iter().flatten() {
        if let Some((code, _)) = pack_mode(destination, "ldi")? {
            word.set(isa::PACK, code);
        }
    }
    Ok(())
}

pub(super) fn pack_alu(word: &mut Word, operations: &[Option<Operation>; 2]) -> Result<()> {
    let mut pack = None;
    for operation in operations.iter().flatten() {
        if let Some(mode) = pack_mode(&operation.destination, operation.mnemonic)?
            && pack.replace(mode).is_some()
        {
            bail!("a word can pack only one result");
        }
    }
    let unpack = shared_unpack(*word, operations)?;
    if let (Some((_, a)), Some((_, b))) = (pack, unpack)
        && a != b
    {
        bail!("one word cannot pack or unpack both regfile A, and r4 or a colour");
    }
    word.set(isa::PACK, pack.unwrap_or_default().0);
    word.set(isa::UNPACK, unpack.unwrap_or_default().0);
    word.set(isa::PACK_MUL, pack.or(unpack).unwrap_or_default().1);
    Ok(())
}

fn pack_mode(destination: &Destination, mnemonic: &str) -> Result<Option<Mode>> {
    let Some(packing) = destination.packing else {
        return Ok(None);
    };
    if mnemonic == "fmul" && packing.is_byte() && packing.saturate && packing.float == Some(true) {
        return Ok(Some((packing.part, true)));
    }
    if !destination.register.is_regfile_a() {
        bail!("only ra0 to ra31 can be packed, or the result of `fmul` with `.8asf` to `.8dsf`");
    }
    let float = isa::gives_float(mnemonic);
    let suits = !packing.replicate
        && packing.float.is_none_or(|wanted| wanted == float)
        && (!float || packing.is_half() && !packing.saturate)
        && (packing.part != 0 || matches!(mnemonic, "add" | "sub"));
    if !suits {
        bail!("this pack mode does not suit the result of `{mnemonic}`");
    }
    let saturate = if packing.saturate {
        Packing::SATURATE
    } else {
        0
    };
    Ok(Some((packing.part + saturate, false)))
}

/// The word's unpack mode. The hardware applies it to every input that selects its register.
fn shared_unpack(word: Word, operations: &[Option<Operation>; 2]) -> Result<Option<Mode>> {
    let mut inputs = Vec::new();
    for (pipe, operation) in isa::Pipe::BOTH.into_iter().zip(operations) {
        let Some(operation) = operation else { continue };
        for (field, source) in pipe.inputs().into_iter().zip(operation.sources) {
            if let Source::Register(operand) = source {
                let mode = unpack_mode(operand, operation.mnemonic)?;
                inputs.push((word.get(field), mode, isa::takes_floats(operation.mnemonic)));
            }
        }
    }
    let has_float = operations
        .iter()
        .flatten()
        .any(|operation| isa::takes_floats(operation.mnemonic));
    let Some(&(selector, mode, _)) = inputs.iter().find(|input| input.1.is_some()) else {
        return Ok(None);
    };
    for other in &inputs {
        if other.0 == selector && other.1 != mode {
            bail!("an unpack applies to every use of its register in the word; write it on each");
        } else if other.0 != selector && other.1.is_some() {
            bail!("a word can unpack only one register");
        } else if selector == input::PORT_A && !other.2 && other.0 == selector && has_float {
            bail!("an integer unpack cannot share a word with a float operation");
        }
    }
    Ok(mode)
}

fn unpack_mode(operand: Operand, mnemonic: &str) -> Result<Option<Mode>> {
    let Some(packing) = operand.packing else {
        return Ok(None);
    };
    let from_r4 = match operand.register {
        Register::Accumulator(4) => true,
        register if register.is_regfile_a() => false,
        register => bail!(
            "only ra0 to ra31 and r4 can be unpacked, not {}",
            register.name()
        ),
    };
    let float = isa::takes_floats(mnemonic);
    let suits = packing.replicate
        || (packing.is_half() || packing.is_byte())
            && !packing.saturate
            && packing.float.is_none_or(|wanted| wanted == float)
            && (float || !from_r4);
    if !suits {
        bail!(
            "this unpack mode does not suit `{mnemonic}` of {}",
            operand.register.name()
        );
    }
    Ok(Some((packing.part, from_r4)))
}
