//! The bare GPU, driven by small assembled programs.

mod alu;
mod caches;
mod command;
mod control;
mod dma;
mod hazards;
mod memory;
mod observe;
mod races;
mod rig;
mod timing;
mod transfers;
mod unwritten;
