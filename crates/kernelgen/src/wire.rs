//! Values that record what is done to them, so that plain Rust can describe a block.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops;

use crate::block::{Block, Id};
use crate::op::{Load, Op};

/// The share of both pipes, in percent, that balancing may fill. Copies need the rest.
const BALANCED_FILL: usize = 88;

/// A value of the circuit that [`Block::circuit`] is recording on this thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Input(Id),
    Constant(u32),
    Gate(Op, Wire, Wire),
    /// An XOR with a mask of whole bytes, for whichever pipe turns out to have room.
    XorBytes(Wire, Wire),
}

#[derive(Default)]
struct Recording {
    nodes: Vec<Node>,
    known: HashMap<Node, Wire>,
}

thread_local! {
    static RECORDING: RefCell<Recording> = RefCell::default();
}

impl Wire {
    /// A number that is known now.
    pub fn constant(value: u32) -> Self {
        Self::record(Node::Constant(value))
    }

    /// Records an operation, unless its result is known or has been recorded.
    pub fn apply(mut self, mut op: Op, mut other: Self) -> Self {
        use Op::*;
        let commutes = !matches!(op, SaturatingSubBytes | Sub | Ror | Shl | Shr | Asr);
        if commutes && self.known().is_some() {
            (self, other) = (other, self);
        }
        let folded = self.known().zip(other.known());
        if let Some(result) = folded.and_then(|(a, b)| op.evaluate(a, b)) {
            return Self::constant(result);
        }
        let whole_bytes = |mask: u32| {
            mask.to_le_bytes()
                .iter()
                .all(|byte| matches!(byte, 0 | 0xff))
        };
        match (op, other.known()) {
            (And | AndBytes | Mul24, Some(0)) | (Or | OrBytes, Some(u32::MAX)) => return other,
            (_, Some(0)) | (And | AndBytes, Some(u32::MAX)) => return self,
            (Xor, Some(u32::MAX)) => return !self,
            (SaturatingSubBytes, Some(u32::MAX)) => return Self::constant(0),
            (Xor | Sub | SaturatingSubBytes, None) if self == other => return Self::constant(0),
            (And | Or, None) if self == other => return self,
            (And, Some(mask)) if whole_bytes(mask) => op = AndBytes,
            (Or, Some(mask)) if whole_bytes(mask) => op = OrBytes,
            // Five bits count, so each distance has its equal among the small immediates.
            (Ror | Shl | Shr | Asr, Some(distance)) => {
                other = Self::constant(((distance << 27).cast_signed() >> 27).cast_unsigned());
            }
            _ => {}
        }
        let commuted =
            RECORDING.with_borrow(|r| r.known.get(&Node::Gate(op, other, self)).copied());
        (commuted.filter(|_| commutes)).unwrap_or_else(|| Self::record(Node::Gate(op, self, other)))
    }

    /// `self ^ mask`, where each byte of `mask` is 0 or 0xff.
    pub fn xor_bytes(self, mask: Self) -> Self {
        match (self.known(), mask.known()) {
            (Some(_), _) | (_, Some(0 | u32::MAX)) => self ^ mask,
            _ => Self::record(Node::XorBytes(self, mask)),
        }
    }

    fn node(self) -> Node {
        RECORDING.with_borrow(|recording| recording.nodes[self.0])
    }

    fn known(self) -> Option<u32> {
        match self.node() {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    fn record(node: Node) -> Self {
        RECORDING.with_borrow_mut(|Recording { nodes, known }| {
            *known.entry(node).or_insert_with(|| {
                nodes.push(node);
                Self(nodes.len() - 1)
            })
        })
    }
}

impl ops::Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        let ones = Self::constant(u32::MAX);
        match self.node() {
            Node::Gate(Op::SaturatingSubBytes, from, inverted) if from == ones => inverted,
            _ => ones.apply(Op::SaturatingSubBytes, self),
        }
    }
}

macro_rules! operators {
    ($($op:ident: $trait:ident::$method:ident($other:ty) $(, $assign:ident::$in_place:ident)?;)*) => {$(
        impl ops::$trait<$other> for Wire {
            type Output = Self;

            fn $method(self, other: $other) -> Self {
                self.apply(Op::$op, other.into())
            }
        }

        $(impl ops::$assign for Wire {
            fn $in_place(&mut self, other: Self) {
                *self = ops::$trait::$method(*self, other);
            }
        })?
    )*};
}

operators! {
    And: BitAnd::bitand(Wire), BitAndAssign::bitand_assign;
    Or: BitOr::bitor(Wire), BitOrAssign::bitor_assign;
    Xor: BitXor::bitxor(Wire), BitXorAssign::bitxor_assign;
    Shl: Shl::shl(u32);
    Shr: Shr::shr(u32);
}

impl From<u32> for Wire {
    fn from(value: u32) -> Self {
        Self::constant(value)
    }
}

impl Block {
    /// Adds what `circuit` does to `inputs`, as far as its results need it, and returns those.
    pub fn circuit<R: IntoIterator<Item = Wire>>(
        &mut self,
        inputs: &[Id],
        circuit: impl FnOnce(&[Wire]) -> R,
    ) -> Vec<Id> {
        RECORDING.take();
        let inputs = Vec::from_iter(inputs.iter().map(|&id| Wire::record(Node::Input(id))));
        let results = Vec::from_iter(circuit(&inputs));
        let nodes = needed(RECORDING.take().nodes, &results);

        let mut on_mul_pipe = balance(&nodes).into_iter();
        let mut ids = HashMap::new();
        let mut names = (0..).map(|gate| format!("g{gate}"));
        for (wire, node) in nodes {
            let mut name = || names.next().unwrap_or_default();
            let id = match node {
                Node::Input(id) => id,
                Node::Constant(value) => self.constant(value),
                Node::Gate(op, a, b) => self.op(name(), op, &[ids[&a], ids[&b]]),
                Node::XorBytes(a, mask) if on_mul_pipe.next() == Some(true) => {
                    self.xor_bytes(&name(), ids[&a], ids[&mask])
                }
                Node::XorBytes(a, mask) => self.op(name(), Op::Xor, &[ids[&a], ids[&mask]]),
            };
            ids.insert(wire, id);
        }
        results.iter().map(|wire| ids[wire]).collect()
    }

    /// An XOR without the add pipe. If each byte of k is 0 or 0xff, then
    /// x ^ k = max(x - k, 0) + max(k - x, 0).
    pub fn xor_bytes(&mut self, name: &str, value: Id, mask: Id) -> Id {
        let kept = self.op(name, Op::SaturatingSubBytes, &[value, mask]);
        let inverted = self.op(name, Op::SaturatingSubBytes, &[mask, value]);
        self.op(name, Op::AddBytes, &[kept, inverted])
    }
}

/// The nodes on which `results` depend, in their order.
fn needed(nodes: Vec<Node>, results: &[Wire]) -> Vec<(Wire, Node)> {
    let mut is_needed = vec![false; nodes.len()];
    for result in results {
        is_needed[result.0] = true;
    }
    for (n, node) in nodes.iter().enumerate().rev() {
        if let (true, Node::Gate(_, a, b) | Node::XorBytes(a, b)) = (is_needed[n], node) {
            (is_needed[a.0], is_needed[b.0]) = (true, true);
        }
    }
    let wires = (0..).map(Wire).zip(nodes);
    wires.filter(|(wire, _)| is_needed[wire.0]).collect()
}

/// Whether each XOR with a mask should leave the add pipe: as many as the mul pipe has room for.
fn balance(nodes: &[(Wire, Node)]) -> Vec<bool> {
    let is_movable = |(_, node): &&(Wire, Node)| matches!(node, Node::XorBytes(..));
    let movable = nodes.iter().filter(is_movable).count();
    let load = Load::from_iter(nodes.iter().filter_map(|&(_, node)| match node {
        Node::Gate(op, ..) => Some(op),
        Node::XorBytes(..) => Some(Op::Xor),
        _ => None,
    }));
    // One operation becomes three, and a copy of the mask.
    let fits = |&n: &usize| 100 * (load.total() + 3 * n) <= BALANCED_FILL * 2 * (load.add - n);
    let moved = (1..=movable).take_while(fits).count();
    let evenly = |n| (n + 1) * moved / movable > n * moved / movable;
    (0..movable).map(evenly).collect()
}
