// Generated from src/v3d/sys/bindings/ioctls.h by `cargo xtask bindings`. Do not edit.

#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct VcsmAllocation {
    pub size: ::std::os::raw::c_uint,
    pub count: ::std::os::raw::c_uint,
    pub cached: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
    pub name: [::std::os::raw::c_uchar; 32usize],
    pub descriptor: ::std::os::raw::c_int,
    pub firmware_handle: ::std::os::raw::c_uint,
    pub bus_address: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of VcsmAllocation"][::std::mem::size_of::<VcsmAllocation>() - 64usize];
    ["Alignment of VcsmAllocation"][::std::mem::align_of::<VcsmAllocation>() - 8usize];
    ["Offset of field: VcsmAllocation::size"]
        [::std::mem::offset_of!(VcsmAllocation, size) - 0usize];
    ["Offset of field: VcsmAllocation::count"]
        [::std::mem::offset_of!(VcsmAllocation, count) - 4usize];
    ["Offset of field: VcsmAllocation::cached"]
        [::std::mem::offset_of!(VcsmAllocation, cached) - 8usize];
    ["Offset of field: VcsmAllocation::padding"]
        [::std::mem::offset_of!(VcsmAllocation, padding) - 12usize];
    ["Offset of field: VcsmAllocation::name"]
        [::std::mem::offset_of!(VcsmAllocation, name) - 16usize];
    ["Offset of field: VcsmAllocation::descriptor"]
        [::std::mem::offset_of!(VcsmAllocation, descriptor) - 48usize];
    ["Offset of field: VcsmAllocation::firmware_handle"]
        [::std::mem::offset_of!(VcsmAllocation, firmware_handle) - 52usize];
    ["Offset of field: VcsmAllocation::bus_address"]
        [::std::mem::offset_of!(VcsmAllocation, bus_address) - 56usize];
};
pub const VCIO_PROPERTY: ::std::os::raw::c_uint = 3221775360;
pub const VCSM_ALLOCATE: ::std::os::raw::c_uint = 2151696986;
