/* Lists where two stretches of bytes differ, without branching at each difference: no such branch could be predicted. */
#include <stddef.h>
#include <stdint.h>

enum { CHUNK = 64 };

/* Bit n is set where byte n of the two chunks differs. */
#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h> /* every x86-64 processor has SSE2 */
static inline uint64_t chunk_differences(const uint8_t *a, const uint8_t *b) {
    uint64_t equal = 0;
    for (int n = 0; n < CHUNK; n += 16) {
        __m128i ours = _mm_loadu_si128((const __m128i *)(a + n)), theirs = _mm_loadu_si128((const __m128i *)(b + n));
        equal |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(ours, theirs)) << n;
    }
    return ~equal;
}
#else
static inline uint64_t chunk_differences(const uint8_t *a, const uint8_t *b) {
    uint8_t differs[CHUNK];
    uint64_t bits = 0;
    for (int n = 0; n < CHUNK; n++) differs[n] = a[n] != b[n];
    for (int n = 0; n < CHUNK; n += 8) {
        uint64_t word = 0;
        for (int k = 0; k < 8; k++) word |= (uint64_t)differs[n + k] << 8 * k;
        bits |= (word * 0x0102040810204080u >> 56) << n; /* gathers the eight low bits in the top byte */
    }
    return bits;
}
#endif

#ifdef _MSC_VER
#include <intrin.h>
static inline uint32_t lowest_bit(uint64_t bits) { unsigned long at; _BitScanForward64(&at, bits); return at; }
#else
#define lowest_bit(bits) ((uint32_t)__builtin_ctzll(bits))
#endif

typedef struct { uint64_t bits; uint32_t start; } Marked;

/* Appends a chunk's bits to a list unless they are all zero, and returns the list's new end. */
static inline Marked *keep_marked(Marked *end, uint64_t bits, ptrdiff_t start) {
    end->bits = bits, end->start = (uint32_t)start;
    return end + (bits != 0);
}

/* Writes the list's set bits as rising positions and returns their number, or -1 if there are more than `most`.
   The list needs room for one entry past its end. */
static inline ptrdiff_t list_positions(Marked *chunk, Marked *end, uint32_t *positions, ptrdiff_t most) {
    ptrdiff_t count = 0;
    end->bits = 0;
    for (uint64_t bits = chunk->bits; bits; count++) {
        if (count == most) return -1;
        positions[count] = chunk->start + lowest_bit(bits);
        bits &= bits - 1;
        uint64_t used_up = bits == 0;
        bits |= chunk[1].bits & (0 - used_up);
        chunk += used_up;
    }
    return count;
}
