//! The binner's control list, after section 9 of Broadcom's guide.

use super::arguments::{Fields, Served, assume, invalid, require, unmodelled};

const NOP: u8 = 1;
const FLUSH: u8 = 4;
const START_BINNING: u8 = 6;
const INCREMENT_SEMAPHORE: u8 = 7;
const VERTEX_ARRAY: u8 = 33;
const LIST_FORMAT: u8 = 56;
const SHADER_STATE: u8 = 64;
const CONFIGURATION: u8 = 96;
const CLIP_WINDOW: u8 = 102;
const VIEWPORT_OFFSET: u8 = 103;
const BINNING_MODE: u8 = 112;

const TRIANGLES: u8 = 4;
const TRIANGLES_WITH_SHORT_INDICES: u8 = 0x12;
/// Both faces, four samples, and a depth test that always passes and writes nothing.
const PLAIN_CONFIGURATION: [u8; 3] = [0x43, 0x70, 0];
const MULTISAMPLE: u8 = 1;
/// 64-bit colour and double buffering.
const REFUSED_MODES: u8 = 0x82;
/// Linux sets these itself.
const ALLOCATION_MODES: u8 = 0x7C;
/// Mesa stays below this, since the binner's count of state changes wraps (erratum HW-2116).
const DRAW_LIMIT: usize = 7920;

/// One triangle, with the state in force at its packet.
pub(super) struct Triangle {
    /// Which of the job's shader records it uses.
    pub(super) record: usize,
    pub(super) first_vertex: u32,
    pub(super) window: [u16; 4],
    /// In sixteenths of a pixel.
    pub(super) offset: [i16; 2],
}

#[derive(Default)]
pub(super) struct ControlList {
    /// Across and down.
    pub(super) tiles: [u8; 2],
    pub(super) records: usize,
    pub(super) triangles: Vec<Triangle>,
    has_started: bool,
    has_format: bool,
    is_configured: bool,
    window: Option<[u16; 4]>,
    offset: Option<[i16; 2]>,
}

/// The length of what follows a packet's code, if Linux allows the packet.
fn payload_len(code: u8) -> Option<usize> {
    Some(match code {
        0 | NOP | FLUSH | 5 | START_BINNING | INCREMENT_SEMAPHORE => 0,
        LIST_FORMAT => 1,
        100 => 2,
        CONFIGURATION => 3,
        SHADER_STATE | 97..=99 | 101 | VIEWPORT_OFFSET => 4,
        CLIP_WINDOW | 105 | 106 | 254 => 8,
        VERTEX_ARRAY => 9,
        32 => 13,
        BINNING_MODE => 15,
        _ => return None,
    })
}

impl ControlList {
    pub(super) fn parse(bytes: &[u8]) -> Served<Self> {
        let ending = bytes.strip_suffix(&[INCREMENT_SEMAPHORE, FLUSH]);
        let mut rest = ending.ok_or_else(|| invalid("a list that does not end in 7 and 4"))?;
        let mut list = Self::default();
        while let [code, tail @ ..] = rest {
            let len = payload_len(*code).ok_or_else(|| invalid(format!("the packet {code}")))?;
            let parts = tail.split_at_checked(len);
            let (payload, tail) = parts.ok_or_else(|| invalid("a packet that is cut short"))?;
            list.take(*code, payload)?;
            rest = tail;
        }
        require(list.has_started, "a list that never starts binning")?;
        assume(list.triangles.len() < DRAW_LIMIT, "so many draws")?;
        Ok(list)
    }

    fn take(&mut self, code: u8, payload: &[u8]) -> Served {
        match code {
            BINNING_MODE => self.set_mode([payload[12], payload[13]], payload[14])?,
            START_BINNING => {
                require(self.tiles != [0; 2], "a start of binning without a mode")?;
                require(!self.has_started, "a second start of binning")?;
                self.has_started = true;
            }
            FLUSH | INCREMENT_SEMAPHORE => return Err(invalid("7 or 4 before the list's end")),
            NOP => {}
            _ if !self.has_started => return Err(unmodelled("state before binning starts")),
            LIST_FORMAT => self.has_format = payload == [TRIANGLES_WITH_SHORT_INDICES],
            CONFIGURATION => self.is_configured = payload == PLAIN_CONFIGURATION,
            CLIP_WINDOW => self.window = Some([0, 2, 4, 6].map(|at| payload.half(at))),
            VIEWPORT_OFFSET => self.offset = Some([0, 2].map(|at| payload.half(at) as i16)),
            SHADER_STATE => {
                require(payload.word(0) < 16, "an address in a shader state")?;
                assume(payload[0] == 1, "a record with other than one attribute")?;
                self.records += 1;
            }
            VERTEX_ARRAY => self.add_triangle(payload)?,
            // Flat shading, points, lines, depth offset and the clipper, none of which is used.
            97..=101 | 105 | 106 => {}
            _ => return Err(unmodelled(format!("the packet {code}"))),
        }
        Ok(())
    }

    fn set_mode(&mut self, tiles: [u8; 2], flags: u8) -> Served {
        require(self.tiles == [0; 2], "a second binning mode")?;
        require(!tiles.contains(&0), "a binning mode without tiles")?;
        require(flags & REFUSED_MODES == 0, "64-bit or double buffering")?;
        let is_multisampled = flags & !ALLOCATION_MODES == MULTISAMPLE;
        assume(is_multisampled, "binning without multisampling")?;
        self.tiles = tiles;
        Ok(())
    }

    fn add_triangle(&mut self, payload: &[u8]) -> Served {
        require(self.records > 0, "a draw before any shader state")?;
        let is_one_triangle = payload[0] == TRIANGLES && payload.word(1) == 3;
        assume(is_one_triangle, "a draw that is not one triangle")?;
        assume(self.has_format, "a draw without the list format 0x12")?;
        assume(self.is_configured, "a draw without the plain configuration")?;
        let (Some(window), Some(offset)) = (self.window, self.offset) else {
            return Err(unmodelled("a draw without a clip window or a viewport"));
        };
        self.triangles.push(Triangle {
            record: self.records - 1,
            first_vertex: payload.word(5),
            window,
            offset,
        });
        Ok(())
    }
}
