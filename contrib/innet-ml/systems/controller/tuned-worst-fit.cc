// SPDX-License-Identifier: GPL-2.0-only

#include "tuned-worst-fit.h"

#include <algorithm>

#if defined(__x86_64__) && defined(__GNUC__)
#define INNET_HAS_AVX2_SEARCH
#include <immintrin.h>
#endif

namespace ns3::innet
{
namespace
{

/// The two operations on a pair of rows that the search needs, for any processor.
struct PortableRows
{
    /// @return the greatest min(a[i], b[i]) for i below count
    static Capacity Widest(const Capacity* a, const Capacity* b, int32_t count)
    {
        Capacity widest = INT32_MIN;
        for (int32_t i = 0; i < count; ++i)
        {
            widest = std::max(widest, std::min(a[i], b[i]));
        }
        return widest;
    }

    /// @return the first i from start at which a[i] and b[i] both exceed floor, or count
    static int32_t FirstAbove(const Capacity* a,
                              const Capacity* b,
                              int32_t start,
                              int32_t count,
                              Capacity floor)
    {
        int32_t i = start;
        while (i < count && std::min(a[i], b[i]) <= floor)
        {
            ++i;
        }
        return i;
    }
};

/**
 * No path through an aggregation switch has more room than its two edge links, so a row of core
 * links is read only if those links could beat the best path so far. The row with the widest
 * edge links goes first, which rules out most of the others.
 */
template <typename Rows>
int32_t
PrunedWorstFit(const FlowLinks& links, Capacity demand)
{
    if (links.hops == 0)
    {
        return PlainWorstFit(links, demand);
    }
    const int32_t half = links.half;
    const auto nextRow = [&](int32_t start, Capacity floor) {
        return Rows::FirstAbove(links.edgeUp, links.edgeDown, start, half, floor);
    };
    const auto roomInRow = [&](int32_t row) {
        const int32_t first = row * half;
        return std::min(EdgeResidual(links, row),
                        Rows::Widest(links.coreUp + first, links.coreDown + first, half));
    };

    const Capacity widestEdges = Rows::Widest(links.edgeUp, links.edgeDown, half);
    if (widestEdges <= demand)
    {
        return NO_PATH;
    }
    const int32_t likeliest = nextRow(0, widestEdges - 1);
    if (links.hops == 2)
    {
        return likeliest * half;
    }

    // One less than its room: an earlier row that only equals it has the lower path ids.
    Capacity floor = std::max(demand, roomInRow(likeliest) - 1);
    int32_t bestRow = -1;
    for (int32_t row = nextRow(0, floor); row < half; row = nextRow(row + 1, floor))
    {
        const Capacity room = roomInRow(row);
        if (room > floor)
        {
            floor = room;
            bestRow = row;
        }
    }
    if (bestRow < 0)
    {
        return NO_PATH;
    }
    const int32_t first = bestRow * half;
    return Rows::FirstAbove(links.coreUp, links.coreDown, first, first + half, floor - 1);
}

#ifdef INNET_HAS_AVX2_SEARCH

/// PortableRows, eight links at a time.
struct Avx2Rows
{
    static constexpr int32_t LANES = 8;

    [[gnu::target("avx2")]] static __m256i Narrower(const Capacity* a, const Capacity* b)
    {
        return _mm256_min_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(a)),
                                _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b)));
    }

    [[gnu::target("avx2")]] static Capacity Widest(const Capacity* a,
                                                   const Capacity* b,
                                                   int32_t count)
    {
        __m256i widest = _mm256_set1_epi32(INT32_MIN);
        int32_t i = 0;
        for (; i + LANES <= count; i += LANES)
        {
            widest = _mm256_max_epi32(widest, Narrower(a + i, b + i));
        }
        __m128i folded =
            _mm_max_epi32(_mm256_castsi256_si128(widest), _mm256_extracti128_si256(widest, 1));
        folded = _mm_max_epi32(folded, _mm_srli_si128(folded, 8));
        folded = _mm_max_epi32(folded, _mm_srli_si128(folded, 4));
        return std::max(_mm_cvtsi128_si32(folded), PortableRows::Widest(a + i, b + i, count - i));
    }

    [[gnu::target("avx2")]] static int32_t FirstAbove(const Capacity* a,
                                                      const Capacity* b,
                                                      int32_t start,
                                                      int32_t count,
                                                      Capacity floor)
    {
        int32_t i = start;
        for (; i + LANES <= count; i += LANES)
        {
            const __m256i above =
                _mm256_cmpgt_epi32(Narrower(a + i, b + i), _mm256_set1_epi32(floor));
            const int lanes = _mm256_movemask_ps(_mm256_castsi256_ps(above));
            if (lanes != 0)
            {
                return i + __builtin_ctz(lanes);
            }
        }
        return PortableRows::FirstAbove(a, b, i, count, floor);
    }
};

// Flattened, since the row operations can be inlined only into a function with their target.
[[gnu::target("avx2"), gnu::flatten]] int32_t
Avx2WorstFit(const FlowLinks& links, Capacity demand)
{
    return PrunedWorstFit<Avx2Rows>(links, demand);
}

#endif

std::vector<WorstFitSearch>
FindSearches()
{
    std::vector<WorstFitSearch> searches = {{"plain", PlainWorstFit},
                                            {"pruned", PrunedWorstFit<PortableRows>}};
#ifdef INNET_HAS_AVX2_SEARCH
    if (__builtin_cpu_supports("avx2"))
    {
        searches.push_back({"avx2", Avx2WorstFit});
    }
#endif
    return searches;
}

} // namespace

const std::vector<WorstFitSearch>&
WorstFitSearches()
{
    static const std::vector<WorstFitSearch> searches = FindSearches();
    return searches;
}

} // namespace ns3::innet
