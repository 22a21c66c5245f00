//! Fragment shaders on the bare GPU, and the render node that runs them for a process.

mod client;
mod draws;
mod refusals;
mod shaders;
mod sharing;
