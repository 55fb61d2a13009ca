// SPDX-License-Identifier: GPL-2.0-only

#ifndef RL_VECTOR_H
#define RL_VECTOR_H

#include <cstdint>

namespace ns3::innet
{

/// Words that the compiler keeps in vector registers where the processor has them.
using FourWords = uint32_t __attribute__((vector_size(16)));
using EightWords = uint32_t __attribute__((vector_size(32))); ///< Likewise.

#ifdef __x86_64__
/// Call @p work, compiled for AVX2 with all that it calls. Use RunVectorised.
template <typename Work>
[[gnu::target("avx2"), gnu::flatten]] void
RunWithAvx2(Work work)
{
    work();
}
#endif

/// Call @p wide, compiled for AVX2, if this processor has that; or else @p portable.
template <typename Wide, typename Portable>
void
RunVectorised([[maybe_unused]] Wide wide, Portable portable)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
    {
        RunWithAvx2(wide);
        return;
    }
#endif
    portable();
}

} // namespace ns3::innet

#endif // RL_VECTOR_H
