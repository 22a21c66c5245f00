/* The two ioctls that the driver makes. No system header declares them; they are defined by
 * drivers/char/broadcom/vcio.c and include/linux/broadcom/vc_sm_cma_ioctl.h of raspberrypi/linux.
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

/* The number holds the size of a pointer, although the argument is the message itself. */
static const unsigned int VCIO_PROPERTY = REQUEST(READS | WRITES, 100, 0, char *);
/* Declared as read-only, although the kernel reads the argument too. */
static const unsigned int VCSM_ALLOCATE = REQUEST(READS, 'J', 0x5A, struct VcsmAllocation);
