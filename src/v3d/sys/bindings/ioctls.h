/* The ioctls that the driver makes. They are defined by drivers/char/broadcom/vcio.c,
 * include/linux/broadcom/vc_sm_cma_ioctl.h, include/uapi/linux/dma-{heap,buf}.h and
 * include/uapi/drm/{drm,vc4_drm}.h of raspberrypi/linux. No system header declares the first two.
 * `cargo xtask bindings` turns this file into arm32.rs and arm64.rs. */

/* Linux's encoding of a request number on ARM. */
#define REQUEST(direction, group, number, argument) \
    ((direction) << 30 | sizeof(argument) << 16 | (group) << 8 | (number))
#define WRITES 1u
#define READS 2u

struct VcsmAllocation {
    /* Set by the caller. */
    unsigned int size;
    unsigned int count;
    unsigned int cached;
    unsigned int padding;
    unsigned char name[32];
    /* Set by the kernel. */
    int descriptor;
    unsigned int firmware_handle;
    unsigned long long bus_address;
};

struct VcsmImport {
    /* Set by the caller. */
    int source;
    unsigned int cached;
    unsigned char name[32];
    /* Set by the kernel. */
    int descriptor;
    unsigned int firmware_handle;
    unsigned int size;
    unsigned int padding;
    unsigned long long bus_address;
};

struct HeapAllocation {
    unsigned long long len;
    /* Zero, until the kernel sets it. */
    int descriptor;
    unsigned int descriptor_flags;
    unsigned long long heap_flags;
};

struct BufferSync {
    unsigned long long flags;
};

/* The render node's structures. Each names all of its padding. */

struct DrmClosing {
    unsigned int handle;
    unsigned int padding;
};

struct DrmImport {
    unsigned int handle;
    unsigned int flags;
    int descriptor;
};

struct Vc4Surface {
    /* In the job's list of handles. All ones means no surface. */
    unsigned int index;
    unsigned int offset;
    unsigned short bits;
    unsigned short flags;
};

struct Vc4Submission {
    /* Pointers. */
    unsigned long long list;
    unsigned long long records;
    unsigned long long uniforms;
    unsigned long long handles;
    unsigned int list_bytes;
    unsigned int record_bytes;
    unsigned int record_count;
    unsigned int uniform_bytes;
    unsigned int handle_count;
    unsigned short width;
    unsigned short height;
    unsigned char first_column;
    unsigned char first_row;
    unsigned char last_column;
    unsigned char last_row;
    struct Vc4Surface colour_read;
    struct Vc4Surface colour_write;
    struct Vc4Surface depth_read;
    struct Vc4Surface depth_write;
    struct Vc4Surface sample_write;
    struct Vc4Surface depth_sample_write;
    unsigned int clear_colour[2];
    unsigned int clear_depth;
    /* Its low byte. */
    unsigned int clear_stencil;
    unsigned int flags;
    /* Set by the kernel. */
    unsigned long long sequence_number;
    unsigned int monitor;
    unsigned int sync_before;
    unsigned int sync_after;
    unsigned int padding;
};

struct Vc4Wait {
    unsigned long long sequence_number;
    /* A signal leaves here what remains. */
    unsigned long long nanoseconds;
};

struct Vc4Creation {
    unsigned int size;
    unsigned int flags;
    unsigned int handle;
    unsigned int padding;
};

struct Vc4MapOffset {
    unsigned int handle;
    unsigned int flags;
    unsigned long long offset;
};

struct Vc4ShaderCreation {
    unsigned int size;
    unsigned int flags;
    /* A pointer. */
    unsigned long long code;
    unsigned int handle;
    unsigned int padding;
};

struct Vc4Parameter {
    unsigned int parameter;
    unsigned int padding;
    unsigned long long value;
};

/* O_RDWR | O_CLOEXEC */
static const unsigned int READ_WRITE_CLOSE_ON_EXEC = 02 | 02000000;
/* Without SYNC_END, a sync starts an access. */
static const unsigned int SYNC_READ = 1;
static const unsigned int SYNC_WRITE = 2;
static const unsigned int SYNC_END = 4;

/* The number holds the size of a pointer, although the argument is the message itself. */
static const unsigned int VCIO_PROPERTY = REQUEST(READS | WRITES, 100, 0, char *);
/* Both are declared as read-only, although the kernel reads the argument too. */
static const unsigned int VCSM_ALLOCATE = REQUEST(READS, 'J', 0x5A, struct VcsmAllocation);
static const unsigned int VCSM_IMPORT = REQUEST(READS, 'J', 0x5B, struct VcsmImport);
static const unsigned int HEAP_ALLOCATE = REQUEST(READS | WRITES, 'H', 0, struct HeapAllocation);
static const unsigned int BUFFER_SYNC = REQUEST(WRITES, 'b', 0, struct BufferSync);

static const unsigned int DRM_CLOSE = REQUEST(WRITES, 'd', 0x09, struct DrmClosing);
static const unsigned int DRM_IMPORT = REQUEST(READS | WRITES, 'd', 0x2E, struct DrmImport);
static const unsigned int VC4_SUBMIT = REQUEST(READS | WRITES, 'd', 0x40, struct Vc4Submission);
static const unsigned int VC4_WAIT = REQUEST(READS | WRITES, 'd', 0x41, struct Vc4Wait);
static const unsigned int VC4_CREATE = REQUEST(READS | WRITES, 'd', 0x43, struct Vc4Creation);
static const unsigned int VC4_MAP_OFFSET = REQUEST(READS | WRITES, 'd', 0x44, struct Vc4MapOffset);
static const unsigned int VC4_CREATE_SHADER =
    REQUEST(READS | WRITES, 'd', 0x45, struct Vc4ShaderCreation);
static const unsigned int VC4_PARAMETER = REQUEST(READS | WRITES, 'd', 0x47, struct Vc4Parameter);
