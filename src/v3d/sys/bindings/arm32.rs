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
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct VcsmImport {
    pub source: ::std::os::raw::c_int,
    pub cached: ::std::os::raw::c_uint,
    pub name: [::std::os::raw::c_uchar; 32usize],
    pub descriptor: ::std::os::raw::c_int,
    pub firmware_handle: ::std::os::raw::c_uint,
    pub size: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
    pub bus_address: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of VcsmImport"][::std::mem::size_of::<VcsmImport>() - 64usize];
    ["Alignment of VcsmImport"][::std::mem::align_of::<VcsmImport>() - 8usize];
    ["Offset of field: VcsmImport::source"][::std::mem::offset_of!(VcsmImport, source) - 0usize];
    ["Offset of field: VcsmImport::cached"][::std::mem::offset_of!(VcsmImport, cached) - 4usize];
    ["Offset of field: VcsmImport::name"][::std::mem::offset_of!(VcsmImport, name) - 8usize];
    ["Offset of field: VcsmImport::descriptor"]
        [::std::mem::offset_of!(VcsmImport, descriptor) - 40usize];
    ["Offset of field: VcsmImport::firmware_handle"]
        [::std::mem::offset_of!(VcsmImport, firmware_handle) - 44usize];
    ["Offset of field: VcsmImport::size"][::std::mem::offset_of!(VcsmImport, size) - 48usize];
    ["Offset of field: VcsmImport::padding"][::std::mem::offset_of!(VcsmImport, padding) - 52usize];
    ["Offset of field: VcsmImport::bus_address"]
        [::std::mem::offset_of!(VcsmImport, bus_address) - 56usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct HeapAllocation {
    pub len: ::std::os::raw::c_ulonglong,
    pub descriptor: ::std::os::raw::c_int,
    pub descriptor_flags: ::std::os::raw::c_uint,
    pub heap_flags: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of HeapAllocation"][::std::mem::size_of::<HeapAllocation>() - 24usize];
    ["Alignment of HeapAllocation"][::std::mem::align_of::<HeapAllocation>() - 8usize];
    ["Offset of field: HeapAllocation::len"][::std::mem::offset_of!(HeapAllocation, len) - 0usize];
    ["Offset of field: HeapAllocation::descriptor"]
        [::std::mem::offset_of!(HeapAllocation, descriptor) - 8usize];
    ["Offset of field: HeapAllocation::descriptor_flags"]
        [::std::mem::offset_of!(HeapAllocation, descriptor_flags) - 12usize];
    ["Offset of field: HeapAllocation::heap_flags"]
        [::std::mem::offset_of!(HeapAllocation, heap_flags) - 16usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct BufferSync {
    pub flags: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of BufferSync"][::std::mem::size_of::<BufferSync>() - 8usize];
    ["Alignment of BufferSync"][::std::mem::align_of::<BufferSync>() - 8usize];
    ["Offset of field: BufferSync::flags"][::std::mem::offset_of!(BufferSync, flags) - 0usize];
};
pub const READ_WRITE_CLOSE_ON_EXEC: ::std::os::raw::c_uint = 524290;
pub const SYNC_READ: ::std::os::raw::c_uint = 1;
pub const SYNC_WRITE: ::std::os::raw::c_uint = 2;
pub const SYNC_END: ::std::os::raw::c_uint = 4;
pub const VCIO_PROPERTY: ::std::os::raw::c_uint = 3221513216;
pub const VCSM_ALLOCATE: ::std::os::raw::c_uint = 2151696986;
pub const VCSM_IMPORT: ::std::os::raw::c_uint = 2151696987;
pub const HEAP_ALLOCATE: ::std::os::raw::c_uint = 3222816768;
pub const BUFFER_SYNC: ::std::os::raw::c_uint = 1074291200;
