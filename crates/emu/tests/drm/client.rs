//! A process that draws through the render node.

use std::io;

use vc4_emu::os::{File, Mapping, Process};
use vc4_emu::{Board, Model, Setup};

use crate::shaders::{TILE_WORDS, assemble, labeller};

pub(crate) const NODE: &str = "/dev/dri/renderD128";
pub(crate) const TILES: usize = 3;
pub(crate) const CLEAR_COLOUR: u32 = 0xC1EA;

// Positions among a job's handles.
pub(crate) const FRAGMENT: usize = 0;
pub(crate) const VERTEX: usize = 1;
pub(crate) const VERTICES: usize = 3;
pub(crate) const OUTPUT: usize = 4;

pub(crate) fn stock_board() -> Board {
    Board::new(Model::Pi3, Setup::StockUser)
}

/// Reads seven rows, and writes the last `outputs` of them.
pub(crate) fn vertex_shader(outputs: usize) -> String {
    format!(
        "ldi vr_setup, 0x701a00\nldi vw_setup, 0x1a00\nnop\nnop
        .rep i, 7\nmov ra0 + i, vpm\n.endr\nnop
        .rep i, {outputs}\nmov vpm, ra0 + 7 - {outputs} + i\n.endr\nthrend\nnop\nnop"
    )
}

pub(crate) fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pointer(bytes: &[u8]) -> [u32; 2] {
    let address = bytes.as_ptr().addr() as u64;
    [address as u32, (address >> 32) as u32]
}

#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) arguments: [u32; 44],
    pub(crate) packets: Vec<Vec<u8>>,
    pub(crate) record: Vec<u8>,
    pub(crate) uniforms: Vec<u32>,
    pub(crate) handles: Vec<u32>,
}

impl Job {
    /// One draw over a column of tiles.
    fn new(handles: Vec<u32>) -> Self {
        let mut arguments = [0; 44];
        (arguments[10], arguments[13], arguments[14]) = (1, 96 << 16 | 32, 2 << 24);
        for surface in [15, 18, 21, 24, 30] {
            arguments[surface] = u32::MAX;
        }
        (arguments[20], arguments[27], arguments[37]) = (0x15, OUTPUT as u32, 15);
        arguments[33..35].fill(CLEAR_COLOUR);
        let mut record = [bytes(&[0, 1, 2, 3]), vec![0; 44]].concat();
        for (at, value) in [
            (0, 1),
            (14, 1),
            (15, 28),
            (26, 1),
            (27, 28),
            (40, 27),
            (41, 28),
        ] {
            record[16 + at] = value;
        }
        let packets = [
            &[112, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 3, 1][..],
            &[6],
            &[56, 0x12],
            &[102, 0, 0, 0, 0, 32, 0, 96, 0],
            &[96, 0x43, 0x70, 0],
            &[103, 0, 0, 0, 0],
            &[64, 1, 0, 0, 0],
            &[33, 4, 3, 0, 0, 0, 0, 0, 0, 0],
            &[7],
            &[4],
        ];
        Self {
            arguments,
            packets: packets.map(<[u8]>::to_vec).into(),
            record,
            uniforms: vec![0],
            handles,
        }
    }

    pub(crate) fn packet(&mut self, code: u8) -> &mut Vec<u8> {
        self.packets
            .iter_mut()
            .find(|packet| packet[0] == code)
            .unwrap()
    }
}

pub(crate) struct Client {
    pub(crate) process: Process,
    pub(crate) node: File,
    pub(crate) job: Job,
}

impl Client {
    /// With a job that labels every sample.
    pub(crate) fn new(board: &Board) -> Self {
        let process = board.start_process();
        let mut client = Self {
            node: process.open(NODE).unwrap(),
            process,
            job: Job::new(Vec::new()),
        };
        let shaders = [labeller(), vertex_shader(3), vertex_shader(7)];
        let shaders = shaders.map(|source| client.shader(&source).unwrap());
        let buffers = [84, 4 * TILES * TILE_WORDS].map(|len| client.buffer(len).unwrap());
        client.job.handles = [&shaders[..], &buffers].concat();
        client.set_triangle([[0, 0], [64, 0], [0, 192]]);
        client
    }

    pub(crate) fn set_triangle(&self, corners: [[u32; 2]; 3]) {
        let one = 1f32.to_bits();
        let vertices = corners.map(|[x, y]| [0, 0, 0, one, y << 20 | x << 4, 0, one]);
        self.map(VERTICES, 84).store(0, vertices.as_flattened());
    }

    pub(crate) fn buffer(&self, len: usize) -> io::Result<u32> {
        let mut request = [len as u32, 0, 0, 0];
        self.node.ioctl(0xC010_6443, &mut request)?;
        Ok(request[2])
    }

    pub(crate) fn shader(&self, source: &str) -> io::Result<u32> {
        let code = Vec::from_iter(assemble(source).into_iter().flat_map(u64::to_le_bytes));
        let [low, high] = pointer(&code);
        let mut request = [code.len() as u32, 0, low, high, 0, 0];
        self.node.ioctl_with(0xC018_6445, &mut request, &[&code])?;
        Ok(request[4])
    }

    pub(crate) fn map(&self, position: usize, len: usize) -> Mapping {
        let mut request = [self.job.handles[position], 0, 0, 0];
        self.node.ioctl(0xC010_6444, &mut request).unwrap();
        let offset = u64::from(request[3]) << 32 | u64::from(request[2]);
        self.node.map(offset, len).unwrap()
    }

    /// Returns the sequence number.
    pub(crate) fn submit(&self) -> io::Result<u32> {
        let job = &self.job;
        let (list, record) = (job.packets.concat(), &job.record);
        let parts = [&list, record, &bytes(&job.uniforms), &bytes(&job.handles)];
        let (parts, mut arguments) = (parts.map(|part| &part[..]), job.arguments);
        arguments[..8].copy_from_slice(parts.map(pointer).as_flattened());
        let lens = parts.map(|part| part.len() as u32);
        (arguments[8], arguments[9]) = (lens[0], lens[1]);
        (arguments[11], arguments[12]) = (lens[2], lens[3] / 4);
        self.process.barrier();
        self.process.announce_job(false);
        self.node.ioctl_with(0xC0B0_6440, &mut arguments, &parts)?;
        Ok(arguments[38])
    }

    pub(crate) fn wait(&self, number: u32, nanoseconds: u32) -> io::Result<()> {
        self.node
            .ioctl(0xC010_6441, &mut [number, 0, nanoseconds, 0])?;
        self.process.barrier();
        Ok(())
    }

    pub(crate) fn run(&self) -> io::Result<()> {
        self.wait(self.submit()?, u32::MAX)
    }

    pub(crate) fn output(&self) -> Vec<u32> {
        let mut words = vec![0; TILES * TILE_WORDS];
        self.map(OUTPUT, 4 * words.len()).load(0, &mut words);
        words
    }
}
