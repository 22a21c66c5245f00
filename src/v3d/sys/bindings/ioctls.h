/* The ioctls that the driver makes. They are defined by drivers/char/broadcom/vcio.c,
 * include/linux/broadcom/vc_sm_cma_ioctl.h and include/uapi/linux/dma-{heap,buf}.h of
 * raspberrypi/linux, and no system header declares the first two.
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
