// SPDX-License-Identifier: GPL-2.0-only

/**
 * @file
 * As much of CUDA as the exported programs use, on a CPU. The threads of a block are coroutines
 * that change at barriers and shuffles. Between barriers the warps run one after another, last
 * first, so a kernel that lacks a barrier reads stale values here as it might on a GPU.
 */

#ifndef INNET_EMULATED_CUDA_RUNTIME_H
#define INNET_EMULATED_CUDA_RUNTIME_H

#include <cstdlib>
#include <cstring>
#include <functional>
#include <ucontext.h>
#include <vector>

// NOLINTBEGIN: the names are CUDA's.
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)
#define INNET_LAUNCH(kernel, blocks, threads, ...)                                                 \
    emulated::Launch(blocks, threads, [&] { kernel(__VA_ARGS__); })

struct
{
    unsigned x;
} threadIdx, blockIdx, blockDim;

namespace emulated
{

constexpr unsigned WARP = 32;
constexpr size_t STACK_BYTES = 32 * 1024;

enum class Stop
{
    SHUFFLE,
    BARRIER,
    END
};

struct Thread
{
    ucontext_t context;
    Stop stop;
    int offered;
    std::vector<char> stack = std::vector<char>(STACK_BYTES);
};

inline ucontext_t g_scheduler;
inline std::vector<Thread> g_threads;
inline std::function<void()> g_kernel;
inline int g_exchange[WARP];

inline void
Yield(Stop stop)
{
    g_threads[threadIdx.x].stop = stop;
    swapcontext(&g_threads[threadIdx.x].context, &g_scheduler);
}

inline void
RunThread()
{
    g_kernel();
    Yield(Stop::END);
}

/// Runs the warp that starts at thread @p first to its next barrier, or to its end.
inline Stop
RunWarp(unsigned first)
{
    do
    {
        for (threadIdx.x = first; threadIdx.x < first + WARP; ++threadIdx.x)
        {
            swapcontext(&g_scheduler, &g_threads[threadIdx.x].context);
        }
        for (unsigned lane = 0; lane < WARP; ++lane)
        {
            g_exchange[lane] = g_threads[first + lane].offered;
            if (g_threads[first + lane].stop != g_threads[first].stop)
            {
                std::abort(); // The warp has diverged, which CUDA leaves undefined.
            }
        }
    } while (g_threads[first].stop == Stop::SHUFFLE);
    return g_threads[first].stop;
}

inline void
Launch(unsigned blocks, unsigned threads, const std::function<void()>& kernel)
{
    g_kernel = kernel;
    g_threads.resize(threads > g_threads.size() ? threads : g_threads.size());
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x)
    {
        for (unsigned i = 0; i < threads; ++i)
        {
            getcontext(&g_threads[i].context);
            g_threads[i].context.uc_stack = {g_threads[i].stack.data(), 0, STACK_BYTES};
            makecontext(&g_threads[i].context, RunThread, 0);
        }
        for (Stop stop = Stop::BARRIER; stop != Stop::END;)
        {
            for (unsigned warp = threads / WARP; warp-- > 0;)
            {
                stop = RunWarp(warp * WARP);
            }
        }
    }
}

} // namespace emulated

inline void
__syncthreads()
{
    emulated::Yield(emulated::Stop::BARRIER);
}

inline int
__shfl_down_sync(unsigned /* mask */, int value, unsigned distance)
{
    emulated::g_threads[threadIdx.x].offered = value;
    emulated::Yield(emulated::Stop::SHUFFLE);
    const unsigned lane = threadIdx.x % emulated::WARP + distance;
    return lane < emulated::WARP ? emulated::g_exchange[lane] : value;
}

/// Threads change only at barriers and shuffles, so any addition is atomic.
inline void
atomicAdd(int* word, int value)
{
    *word = static_cast<int>(static_cast<unsigned>(*word) + static_cast<unsigned>(value));
}

enum cudaError_t
{
    cudaSuccess
};

enum cudaMemcpyKind
{
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost
};

/// Each has the value that the imaginary device reports for it.
enum cudaDeviceAttr
{
    cudaDevAttrComputeCapabilityMinor = 0,
    cudaDevAttrComputeCapabilityMajor = 9,
    cudaDevAttrMultiProcessorCount = 7,
    cudaDevAttrMaxThreadsPerMultiProcessor = 1536,
    cudaDevAttrClockRate = 1234000
};

inline cudaError_t
cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int /* device */)
{
    *value = which;
    return cudaSuccess;
}

template <typename T>
cudaError_t
cudaMalloc(T** memory, size_t bytes)
{
    *memory = static_cast<T*>(std::malloc(bytes));
    return cudaSuccess;
}

inline cudaError_t
cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /* kind */)
{
    std::memcpy(to, from, bytes);
    return cudaSuccess;
}

#define cudaFree std::free
#define cudaGetLastError() cudaSuccess
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetErrorString(error) "no error"
// NOLINTEND

#endif
