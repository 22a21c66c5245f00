// A qemu plugin that counts the instructions of vc4-crypto, and not those of the emulator below it.
//
// It tells them apart by symbol, so the program needs `-Csymbol-mangling-version=v0`, whose names
// include every crate that a generic function was made for. Counting stops at a call through the
// driver's seam, and resumes in the next function of the library. Shared code, such as memcpy and
// malloc, counts for whoever called it. Waiting for a job is left out too.
//
// At each call of `instruction_lap` it prints the counts of all threads since the last one: "lap",
// the instructions of each phase, the system calls, and the batches that were filled.

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// The part of qemu 7.2's plugin interface that is used here. Debian ships no header for it.
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id,
                                              void (*)(uint64_t, unsigned, int64_t, int64_t));
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
const char *qemu_plugin_insn_symbol(const void *instruction);

int qemu_plugin_version = 1;

// The library announces the three in the middle. The rest lies before the first fill, or after it.
enum { BEFORE, FILL, LAUNCH, DRAIN, AFTER, SYSTEM_CALLS, BATCHES, COUNTS };
#define UNANNOUNCED BEFORE

static _Atomic uint64_t counts[COUNTS];
static __thread struct {
    bool in_emulator, in_job, in_lap;
    int phase;
} thread;

static bool is_counting(void) { return !thread.in_emulator && !thread.in_job; }

static void on_shared_code(unsigned cpu, void *length) {
    thread.in_lap = false;
    if (!is_counting()) return;
    bool is_after = thread.phase == UNANNOUNCED && counts[BATCHES] > 0;
    counts[is_after ? AFTER : thread.phase] += (uintptr_t)length;
}

static void on_library(unsigned cpu, void *length) {
    thread.in_emulator = false;
    on_shared_code(cpu, length);
}

static void on_seam(unsigned cpu, void *length) { thread.in_emulator = true; }

static void on_job_start(unsigned cpu, void *length) { thread.in_emulator = thread.in_job = true; }

static void on_job_end(unsigned cpu, void *length) {
    thread.in_emulator = true;
    thread.in_job = false;
}

// An announcement can have several blocks, so this must bear repeating.
static void on_announcement(unsigned cpu, void *phase) {
    if ((intptr_t)phase == FILL && thread.phase != FILL) counts[BATCHES]++;
    thread.phase = (intptr_t)phase;
    thread.in_emulator = true;
}

// A function that crosses the end of a page has two blocks.
static void on_lap(unsigned cpu, void *length) {
    if (thread.in_lap) return;
    thread.in_lap = true;
    printf("lap");
    for (int i = 0; i < COUNTS; i++) printf(" %" PRIu64, atomic_exchange(&counts[i], 0));
    printf("\n");
    fflush(stdout);
    thread.in_emulator = false;
}

static void on_system_call(uint64_t id, unsigned cpu, int64_t number, int64_t result) {
    if (is_counting()) counts[SYSTEM_CALLS]++;
}

static void on_translation(uint64_t id, void *block) {
    const char *symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(block, 0));
    if (!symbol) symbol = "";
    static const char *const announcements[] = {
        [UNANNOUNCED] = "14announce_other",
        [FILL] = "13announce_fill",
        [LAUNCH] = "15announce_launch",
        [DRAIN] = "14announce_drain",
    };
    for (intptr_t phase = UNANNOUNCED; phase <= DRAIN; phase++) {
        if (strstr(symbol, announcements[phase])) {
            qemu_plugin_register_vcpu_tb_exec_cb(block, on_announcement, 0, (void *)phase);
            return;
        }
    }
    bool is_library = strstr(symbol, "10vc4_crypto"), is_emulator = strstr(symbol, "7vc4_emu");

    void (*callback)(unsigned, void *) = is_library ? on_library : on_shared_code;
    if (is_emulator) {
        // The emulator's own code is reached through the seam alone, and so can run at full speed.
        if (!is_library) return;
        callback = strstr(symbol, "announce_job")        ? on_job_start
                   : strstr(symbol, "modelled_job_time") ? on_job_end
                                                         : on_seam;
    }
    if (strstr(symbol, "instruction_lap")) callback = on_lap;
    qemu_plugin_register_vcpu_tb_exec_cb(block, callback, 0, (void *)qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_system_call);
    return 0;
}
