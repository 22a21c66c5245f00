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
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct DrmClosing {
    pub handle: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of DrmClosing"][::std::mem::size_of::<DrmClosing>() - 8usize];
    ["Alignment of DrmClosing"][::std::mem::align_of::<DrmClosing>() - 4usize];
    ["Offset of field: DrmClosing::handle"][::std::mem::offset_of!(DrmClosing, handle) - 0usize];
    ["Offset of field: DrmClosing::padding"][::std::mem::offset_of!(DrmClosing, padding) - 4usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct DrmImport {
    pub handle: ::std::os::raw::c_uint,
    pub flags: ::std::os::raw::c_uint,
    pub descriptor: ::std::os::raw::c_int,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of DrmImport"][::std::mem::size_of::<DrmImport>() - 12usize];
    ["Alignment of DrmImport"][::std::mem::align_of::<DrmImport>() - 4usize];
    ["Offset of field: DrmImport::handle"][::std::mem::offset_of!(DrmImport, handle) - 0usize];
    ["Offset of field: DrmImport::flags"][::std::mem::offset_of!(DrmImport, flags) - 4usize];
    ["Offset of field: DrmImport::descriptor"]
        [::std::mem::offset_of!(DrmImport, descriptor) - 8usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct Vc4Surface {
    pub index: ::std::os::raw::c_uint,
    pub offset: ::std::os::raw::c_uint,
    pub bits: ::std::os::raw::c_ushort,
    pub flags: ::std::os::raw::c_ushort,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4Surface"][::std::mem::size_of::<Vc4Surface>() - 12usize];
    ["Alignment of Vc4Surface"][::std::mem::align_of::<Vc4Surface>() - 4usize];
    ["Offset of field: Vc4Surface::index"][::std::mem::offset_of!(Vc4Surface, index) - 0usize];
    ["Offset of field: Vc4Surface::offset"][::std::mem::offset_of!(Vc4Surface, offset) - 4usize];
    ["Offset of field: Vc4Surface::bits"][::std::mem::offset_of!(Vc4Surface, bits) - 8usize];
    ["Offset of field: Vc4Surface::flags"][::std::mem::offset_of!(Vc4Surface, flags) - 10usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct Vc4Submission {
    pub list: ::std::os::raw::c_ulonglong,
    pub records: ::std::os::raw::c_ulonglong,
    pub uniforms: ::std::os::raw::c_ulonglong,
    pub handles: ::std::os::raw::c_ulonglong,
    pub list_bytes: ::std::os::raw::c_uint,
    pub record_bytes: ::std::os::raw::c_uint,
    pub record_count: ::std::os::raw::c_uint,
    pub uniform_bytes: ::std::os::raw::c_uint,
    pub handle_count: ::std::os::raw::c_uint,
    pub width: ::std::os::raw::c_ushort,
    pub height: ::std::os::raw::c_ushort,
    pub first_column: ::std::os::raw::c_uchar,
    pub first_row: ::std::os::raw::c_uchar,
    pub last_column: ::std::os::raw::c_uchar,
    pub last_row: ::std::os::raw::c_uchar,
    pub colour_read: Vc4Surface,
    pub colour_write: Vc4Surface,
    pub depth_read: Vc4Surface,
    pub depth_write: Vc4Surface,
    pub sample_write: Vc4Surface,
    pub depth_sample_write: Vc4Surface,
    pub clear_colour: [::std::os::raw::c_uint; 2usize],
    pub clear_depth: ::std::os::raw::c_uint,
    pub clear_stencil: ::std::os::raw::c_uint,
    pub flags: ::std::os::raw::c_uint,
    pub sequence_number: ::std::os::raw::c_ulonglong,
    pub monitor: ::std::os::raw::c_uint,
    pub sync_before: ::std::os::raw::c_uint,
    pub sync_after: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4Submission"][::std::mem::size_of::<Vc4Submission>() - 176usize];
    ["Alignment of Vc4Submission"][::std::mem::align_of::<Vc4Submission>() - 8usize];
    ["Offset of field: Vc4Submission::list"][::std::mem::offset_of!(Vc4Submission, list) - 0usize];
    ["Offset of field: Vc4Submission::records"]
        [::std::mem::offset_of!(Vc4Submission, records) - 8usize];
    ["Offset of field: Vc4Submission::uniforms"]
        [::std::mem::offset_of!(Vc4Submission, uniforms) - 16usize];
    ["Offset of field: Vc4Submission::handles"]
        [::std::mem::offset_of!(Vc4Submission, handles) - 24usize];
    ["Offset of field: Vc4Submission::list_bytes"]
        [::std::mem::offset_of!(Vc4Submission, list_bytes) - 32usize];
    ["Offset of field: Vc4Submission::record_bytes"]
        [::std::mem::offset_of!(Vc4Submission, record_bytes) - 36usize];
    ["Offset of field: Vc4Submission::record_count"]
        [::std::mem::offset_of!(Vc4Submission, record_count) - 40usize];
    ["Offset of field: Vc4Submission::uniform_bytes"]
        [::std::mem::offset_of!(Vc4Submission, uniform_bytes) - 44usize];
    ["Offset of field: Vc4Submission::handle_count"]
        [::std::mem::offset_of!(Vc4Submission, handle_count) - 48usize];
    ["Offset of field: Vc4Submission::width"]
        [::std::mem::offset_of!(Vc4Submission, width) - 52usize];
    ["Offset of field: Vc4Submission::height"]
        [::std::mem::offset_of!(Vc4Submission, height) - 54usize];
    ["Offset of field: Vc4Submission::first_column"]
        [::std::mem::offset_of!(Vc4Submission, first_column) - 56usize];
    ["Offset of field: Vc4Submission::first_row"]
        [::std::mem::offset_of!(Vc4Submission, first_row) - 57usize];
    ["Offset of field: Vc4Submission::last_column"]
        [::std::mem::offset_of!(Vc4Submission, last_column) - 58usize];
    ["Offset of field: Vc4Submission::last_row"]
        [::std::mem::offset_of!(Vc4Submission, last_row) - 59usize];
    ["Offset of field: Vc4Submission::colour_read"]
        [::std::mem::offset_of!(Vc4Submission, colour_read) - 60usize];
    ["Offset of field: Vc4Submission::colour_write"]
        [::std::mem::offset_of!(Vc4Submission, colour_write) - 72usize];
    ["Offset of field: Vc4Submission::depth_read"]
        [::std::mem::offset_of!(Vc4Submission, depth_read) - 84usize];
    ["Offset of field: Vc4Submission::depth_write"]
        [::std::mem::offset_of!(Vc4Submission, depth_write) - 96usize];
    ["Offset of field: Vc4Submission::sample_write"]
        [::std::mem::offset_of!(Vc4Submission, sample_write) - 108usize];
    ["Offset of field: Vc4Submission::depth_sample_write"]
        [::std::mem::offset_of!(Vc4Submission, depth_sample_write) - 120usize];
    ["Offset of field: Vc4Submission::clear_colour"]
        [::std::mem::offset_of!(Vc4Submission, clear_colour) - 132usize];
    ["Offset of field: Vc4Submission::clear_depth"]
        [::std::mem::offset_of!(Vc4Submission, clear_depth) - 140usize];
    ["Offset of field: Vc4Submission::clear_stencil"]
        [::std::mem::offset_of!(Vc4Submission, clear_stencil) - 144usize];
    ["Offset of field: Vc4Submission::flags"]
        [::std::mem::offset_of!(Vc4Submission, flags) - 148usize];
    ["Offset of field: Vc4Submission::sequence_number"]
        [::std::mem::offset_of!(Vc4Submission, sequence_number) - 152usize];
    ["Offset of field: Vc4Submission::monitor"]
        [::std::mem::offset_of!(Vc4Submission, monitor) - 160usize];
    ["Offset of field: Vc4Submission::sync_before"]
        [::std::mem::offset_of!(Vc4Submission, sync_before) - 164usize];
    ["Offset of field: Vc4Submission::sync_after"]
        [::std::mem::offset_of!(Vc4Submission, sync_after) - 168usize];
    ["Offset of field: Vc4Submission::padding"]
        [::std::mem::offset_of!(Vc4Submission, padding) - 172usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct Vc4Wait {
    pub sequence_number: ::std::os::raw::c_ulonglong,
    pub nanoseconds: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4Wait"][::std::mem::size_of::<Vc4Wait>() - 16usize];
    ["Alignment of Vc4Wait"][::std::mem::align_of::<Vc4Wait>() - 8usize];
    ["Offset of field: Vc4Wait::sequence_number"]
        [::std::mem::offset_of!(Vc4Wait, sequence_number) - 0usize];
    ["Offset of field: Vc4Wait::nanoseconds"]
        [::std::mem::offset_of!(Vc4Wait, nanoseconds) - 8usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct Vc4Creation {
    pub size: ::std::os::raw::c_uint,
    pub flags: ::std::os::raw::c_uint,
    pub handle: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4Creation"][::std::mem::size_of::<Vc4Creation>() - 16usize];
    ["Alignment of Vc4Creation"][::std::mem::align_of::<Vc4Creation>() - 4usize];
    ["Offset of field: Vc4Creation::size"][::std::mem::offset_of!(Vc4Creation, size) - 0usize];
    ["Offset of field: Vc4Creation::flags"][::std::mem::offset_of!(Vc4Creation, flags) - 4usize];
    ["Offset of field: Vc4Creation::handle"][::std::mem::offset_of!(Vc4Creation, handle) - 8usize];
    ["Offset of field: Vc4Creation::padding"]
        [::std::mem::offset_of!(Vc4Creation, padding) - 12usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct Vc4MapOffset {
    pub handle: ::std::os::raw::c_uint,
    pub flags: ::std::os::raw::c_uint,
    pub offset: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4MapOffset"][::std::mem::size_of::<Vc4MapOffset>() - 16usize];
    ["Alignment of Vc4MapOffset"][::std::mem::align_of::<Vc4MapOffset>() - 8usize];
    ["Offset of field: Vc4MapOffset::handle"]
        [::std::mem::offset_of!(Vc4MapOffset, handle) - 0usize];
    ["Offset of field: Vc4MapOffset::flags"][::std::mem::offset_of!(Vc4MapOffset, flags) - 4usize];
    ["Offset of field: Vc4MapOffset::offset"]
        [::std::mem::offset_of!(Vc4MapOffset, offset) - 8usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct Vc4ShaderCreation {
    pub size: ::std::os::raw::c_uint,
    pub flags: ::std::os::raw::c_uint,
    pub code: ::std::os::raw::c_ulonglong,
    pub handle: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4ShaderCreation"][::std::mem::size_of::<Vc4ShaderCreation>() - 24usize];
    ["Alignment of Vc4ShaderCreation"][::std::mem::align_of::<Vc4ShaderCreation>() - 8usize];
    ["Offset of field: Vc4ShaderCreation::size"]
        [::std::mem::offset_of!(Vc4ShaderCreation, size) - 0usize];
    ["Offset of field: Vc4ShaderCreation::flags"]
        [::std::mem::offset_of!(Vc4ShaderCreation, flags) - 4usize];
    ["Offset of field: Vc4ShaderCreation::code"]
        [::std::mem::offset_of!(Vc4ShaderCreation, code) - 8usize];
    ["Offset of field: Vc4ShaderCreation::handle"]
        [::std::mem::offset_of!(Vc4ShaderCreation, handle) - 16usize];
    ["Offset of field: Vc4ShaderCreation::padding"]
        [::std::mem::offset_of!(Vc4ShaderCreation, padding) - 20usize];
};
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[repr(align(8))]
pub struct Vc4Parameter {
    pub parameter: ::std::os::raw::c_uint,
    pub padding: ::std::os::raw::c_uint,
    pub value: ::std::os::raw::c_ulonglong,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of Vc4Parameter"][::std::mem::size_of::<Vc4Parameter>() - 16usize];
    ["Alignment of Vc4Parameter"][::std::mem::align_of::<Vc4Parameter>() - 8usize];
    ["Offset of field: Vc4Parameter::parameter"]
        [::std::mem::offset_of!(Vc4Parameter, parameter) - 0usize];
    ["Offset of field: Vc4Parameter::padding"]
        [::std::mem::offset_of!(Vc4Parameter, padding) - 4usize];
    ["Offset of field: Vc4Parameter::value"][::std::mem::offset_of!(Vc4Parameter, value) - 8usize];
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
pub const DRM_CLOSE: ::std::os::raw::c_uint = 1074291721;
pub const DRM_IMPORT: ::std::os::raw::c_uint = 3222037550;
pub const VC4_SUBMIT: ::std::os::raw::c_uint = 3232785472;
pub const VC4_WAIT: ::std::os::raw::c_uint = 3222299713;
pub const VC4_CREATE: ::std::os::raw::c_uint = 3222299715;
pub const VC4_MAP_OFFSET: ::std::os::raw::c_uint = 3222299716;
pub const VC4_CREATE_SHADER: ::std::os::raw::c_uint = 3222824005;
pub const VC4_PARAMETER: ::std::os::raw::c_uint = 3222299719;
