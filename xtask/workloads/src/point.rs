//! One call of a row, made in the same way on this machine and under qemu.

use std::{fmt, mem};

use vc4_crypto::v3d::{Options, PathChoice};
use vc4_crypto::{Device, Result};
use vc4_emu::{Board, Model, Setup};

use super::rows::{GCM_MESSAGE, Operation, Row};
use super::zero_copy::Buffered;

/// How a call's data reaches the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Copies through uncached memory, and launches through the registers.
    Registers,
    /// Copies through cached memory if the call is long, and launches through the mailbox.
    RootFree,
    /// The same device, with the data in a `Vc4Buffer` that is filled before the call.
    ZeroCopy,
    /// Fragment shaders, as a stock user beside a desktop. Long calls copy through cached memory.
    Drm,
}

impl Route {
    /// Every route, in the order of their discriminants.
    pub const ALL: [Self; 4] = [Self::Registers, Self::RootFree, Self::ZeroCopy, Self::Drm];

    /// A strict device whose self-tests have run, or they would count for the first call.
    pub fn open(self) -> Result<(Board, Device)> {
        let (board, device) = self.open_untested()?;
        for (_, outcome) in device.test_kernels() {
            outcome?;
        }
        Ok((board, device))
    }

    /// The same for one row. A further cipher has only its own kernels tested, since all together
    /// do not fit the code's memory.
    pub fn open_for(self, row: Row) -> Result<(Board, Device)> {
        if row.iso.is_none() {
            return self.open();
        }
        let (board, device) = self.open_untested()?;
        row.call(&device)?(&mut row.input(16)?)?;
        Ok((board, device))
    }

    fn open_untested(self) -> Result<(Board, Device)> {
        let setup = match self {
            Self::RootFree | Self::ZeroCopy => Setup::RootFree,
            Self::Registers => Setup::Stock,
            Self::Drm => Setup::StockUser,
        };
        let board = Board::new(Model::Pi3, setup);
        let mut options = Options::default();
        options.path = PathChoice::Direct;
        if self == Self::Drm {
            board.set_desktop(true);
            options.path = PathChoice::Drm;
        }
        let device = Device::emulated_with(&board, options)?;
        Ok((board, device))
    }
}

/// One call of a row. It prints as `ROW:AMOUNT:first|later:ROUTE`.
#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    /// What it does.
    pub row: Row,
    /// Bytes or operations.
    pub amount: usize,
    /// Whether it includes setting up its key, and dropping it.
    pub new_key: bool,
    /// The device that it needs.
    pub route: Route,
}

/// Is given the part of a point that is to be measured, and calls it once.
pub type Meter<'a> = &'a mut dyn FnMut(&mut dyn FnMut() -> Result<()>) -> Result<()>;

impl Point {
    /// The call at which the row's speed is quoted.
    pub fn quoted(row: Row) -> Self {
        Self::first(row, row.amount())
    }

    /// A key's first call.
    pub fn first(row: Row, amount: usize) -> Self {
        Self {
            new_key: true,
            ..Self::later(row, amount)
        }
    }

    /// A call with a key that has been used.
    pub fn later(row: Row, amount: usize) -> Self {
        Self {
            row,
            amount,
            new_key: false,
            route: Route::Registers,
        }
    }

    /// The same call on another route.
    #[must_use]
    pub fn by(self, route: Route) -> Self {
        Self { route, ..self }
    }

    /// The point that prints as `name`.
    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.split(':');
        let (row, amount) = (Row::named(parts.next()?)?, parts.next()?.parse().ok()?);
        let points = [Self::first(row, amount), Self::later(row, amount)].into_iter();
        points
            .flat_map(|point| Route::ALL.map(|route| point.by(route)))
            .find(|point| point.to_string() == name)
    }

    /// MB/s for a block cipher, and operations a second for RSA.
    pub fn speed(self, seconds: f64) -> f64 {
        self.amount as f64 / seconds / if self.row.is_rsa() { 1.0 } else { 1e6 }
    }

    /// Makes the call, which turns the row's input into its output.
    pub fn run(self, device: &Device, data: &mut Vec<u8>, meter: Meter<'_>) -> Result<()> {
        if self.route != Route::ZeroCopy {
            return self.measure(|| self.row.call(device), |input| input, data, meter);
        }
        let set_up = || self.row.buffer_call(device);
        let buffered = |input: Vec<u8>| Buffered::new(self.row, device, &input);
        let mut buffer = buffered(mem::take(data));
        self.measure(set_up, buffered, &mut buffer, meter)?;
        *data = buffer.to_vec();
        Ok(())
    }

    fn measure<D, C: FnMut(&mut D) -> Result<()>>(
        self,
        set_up: impl Fn() -> Result<C>,
        data_of: impl Fn(Vec<u8>) -> D,
        data: &mut D,
        meter: Meter<'_>,
    ) -> Result<()> {
        if self.new_key {
            return meter(&mut || set_up()?(data));
        }
        let mut call = set_up()?;
        if let Some(input) = self.warm_up_input()? {
            call(&mut data_of(input))?;
        }
        meter(&mut || call(data))
    }

    /// For a call that does what a key needs once, such as its schedule or its powers of H.
    fn warm_up_input(self) -> Result<Option<Vec<u8>>> {
        let amount = match self.row.operation {
            Operation::GcmEncrypt | Operation::GcmDecrypt => self.amount.min(GCM_MESSAGE),
            Operation::CtrManyKeys | Operation::CbcEncryptManyKeys => return Ok(None),
            Operation::RsaPrivate | Operation::RsaSignOne => return Ok(None),
            // The amount decides the layout, and each has its own constants.
            Operation::RsaPublic => self.amount,
            _ => 16,
        };
        self.row.input(amount).map(Some)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = if self.new_key { "first" } else { "later" };
        write!(f, "{}:{}:{key}:{:?}", self.row, self.amount, self.route)
    }
}
