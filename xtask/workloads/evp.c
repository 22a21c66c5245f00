// Makes the same EVP calls through the default provider and through ours, for `cargo xtask provider`.
//
// Usage: evp time|count LONGEST
// For each call of up to LONGEST bytes it prints "call", its name and its bytes, and then two costs:
// the default provider's and ours. With `time` those are nanoseconds, the best of many rounds taken
// in turns. With `count` the plugin count.c prints them, after one line that means nothing.

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 300, ROUND_NANOSECONDS = 100000, SIGNATURE = 256, HASH = 32 };
static const char *const QUERIES[] = {"provider=default", "?provider=vc4"};

static unsigned char data[(1 << 20) + 16], signature[SIGNATURE];

typedef struct {
    EVP_CIPHER_CTX *cipher;
    EVP_PKEY *key;
    const char *query;
    int len;
} Call;

static void require(bool has_succeeded) {
    if (has_succeeded) return;
    ERR_print_errors_fp(stderr);
    exit(1);
}

// The plugin knows this function by its name.
__attribute__((noinline)) void instruction_lap(void) { __asm__ volatile(""); }

static void update(const Call *call) {
    int len;
    require(EVP_CipherUpdate(call->cipher, data, &len, data, call->len));
}

static void message(const Call *call) {
    require(EVP_CipherInit_ex2(call->cipher, NULL, NULL, data, -1, NULL));
    update(call);
}

// As TLS 1.3 seals it.
static void record(const Call *call) {
    int len;
    require(EVP_CipherInit_ex2(call->cipher, NULL, NULL, data, -1, NULL));
    require(EVP_CipherUpdate(call->cipher, NULL, &len, data, 5));
    update(call);
    require(EVP_CipherFinal_ex(call->cipher, data, &len));
    require(EVP_CIPHER_CTX_ctrl(call->cipher, EVP_CTRL_AEAD_GET_TAG, 16, data) > 0);
}

static void use_rsa(const Call *call, bool signs) {
    static const unsigned char text[HASH];
    size_t len = SIGNATURE;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require((signs ? EVP_DigestSignInit_ex : EVP_DigestVerifyInit_ex)(
        context, NULL, "SHA256", NULL, call->query, call->key, NULL));
    require((signs ? EVP_DigestSign(context, signature, &len, text, HASH)
                   : EVP_DigestVerify(context, signature, len, text, HASH)) == 1);
    EVP_MD_CTX_free(context);
}

static void sign(const Call *call) { use_rsa(call, true); }
static void verify(const Call *call) { use_rsa(call, false); }

static double nanoseconds(void (*make)(const Call *), const Call *call, int times) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < times; i++) make(call);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / times;
}

static void compare(const char *name, void (*make)(const Call *), Call calls[2], bool counts) {
    printf("call %s %d\n", name, calls[0].len);
    fflush(stdout);
    for (int i = 0; i < 4; i++) make(&calls[i % 2]);
    if (counts) {
        instruction_lap();
        for (int side = 0; side < 2; side++) make(&calls[side]), instruction_lap();
        return;
    }
    int times = 1 + ROUND_NANOSECONDS / nanoseconds(make, &calls[0], 8);
    double best[2] = {1e18, 1e18};
    for (int i = 0; i < 2 * ROUNDS; i++) {
        double time = nanoseconds(make, &calls[i % 2], times);
        if (time < best[i % 2]) best[i % 2] = time;
    }
    printf("lap %.2f\nlap %.2f\n", best[0], best[1]);
}

static void compare_cipher(const char *name, bool encrypts, void (*make)(const Call *), int longest,
                           bool counts) {
    static const unsigned char key[32] = {1};
    static const int lens[] = {16, 64, 256, 1 << 10, 4 << 10, 16 << 10, 1 << 20};
    Call calls[2] = {0};
    for (int side = 0; side < 2; side++) {
        EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, name, side ? "provider=vc4" : QUERIES[0]);
        calls[side].cipher = EVP_CIPHER_CTX_new();
        require(cipher && EVP_CipherInit_ex2(calls[side].cipher, cipher, key, key, encrypts, NULL));
        EVP_CIPHER_free(cipher);
    }
    char title[32];
    snprintf(title, sizeof title, "%s-%s", name + strlen("AES-128-"), encrypts ? "enc" : "dec");
    for (size_t i = 0; i < sizeof lens / sizeof *lens && lens[i] <= longest; i++) {
        calls[0].len = calls[1].len = lens[i];
        compare(title, make, calls, counts);
    }
    for (int side = 0; side < 2; side++) EVP_CIPHER_CTX_free(calls[side].cipher);
}

int main(int count, char **words) {
    require(count == 3 && OSSL_PROVIDER_load(NULL, "default") && OSSL_PROVIDER_load(NULL, "vc4"));
    bool counts = strcmp(words[1], "count") == 0;
    int longest = atoi(words[2]);
    compare_cipher("AES-128-ECB", true, update, longest, counts);
    compare_cipher("AES-128-CBC", true, update, longest, counts);
    compare_cipher("AES-128-CBC", false, update, longest, counts);
    compare_cipher("AES-128-CTR", true, update, longest, counts);
    compare_cipher("AES-128-XTS", true, message, longest, counts);
    compare_cipher("AES-128-GCM", true, record, longest, counts);

    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, QUERIES[0], "RSA", (size_t)(8 * SIGNATURE));
    Call calls[2] = {{NULL, key, QUERIES[0], SIGNATURE}, {NULL, key, QUERIES[1], SIGNATURE}};
    sign(&calls[0]);
    // Beside a GPU, that would have the work.
    if (longest >= 1 << 20) compare("RSA-sign", sign, calls, counts);
    compare("RSA-verify", verify, calls, counts);
    EVP_PKEY_free(key);
    return 0;
}
